/* The events of `go test -json`. */
#include <string.h>

#include "lib/json.h"
#include "lib/text.h"
#include "scorer/checks/results.h"
#include "scorer/source/scan.h"

typedef struct {
    sv_tests *tests;
    sv_map running; /* by name, an sv_buf of what it printed: parallel tests interleave */
    sv_map failing; /* packages with a test that failed */
} go_reader;

static void finish(go_reader *reader, const char *name, sv_test_state state, bool stand_in)
{
    SV_AUTO_FREE sv_buf *printed = sv_map_get(&reader->running, name);
    if (!stand_in || state == SV_TEST_FAILED) {
        sv_test *test = sv_tests_add(reader->tests, name, state);
        test->stand_in = stand_in;
        if (printed && state == SV_TEST_FAILED)
            sv_test_explain(test, printed->data, printed->size);
    }
    if (printed) {
        sv_buf_free(printed);
        sv_map_remove(&reader->running, name);
    }
}

static void read_event(go_reader *reader, const cJSON *event)
{
    static const char *const actions[SV_TEST_STATES] = {"pass", "fail", "skip"};
    const char *action = sv_json_get_text(event, "Action");
    const char *package = sv_json_get_text(event, "Package");
    const char *function = sv_json_get_text(event, "Test");
    const char *text = sv_json_get_text(event, "Output");
    if (!action || !package)
        return;
    SV_AUTO_FREE char *name = function ? sv_format("%s.%s", package, function) : sv_strdup(package);
    if (function && strcmp(action, "run") == 0 && !sv_map_find(&reader->running, name))
        sv_map_insert(&reader->running, name)->value = sv_alloc(sizeof(sv_buf));
    sv_buf *printed = sv_map_get(&reader->running, name);
    if (printed && text && !sv_text_starts(text, "=== ") &&
        !sv_text_starts(text + strspn(text, " "), "--- "))
        sv_buf_add_text(printed, text);

    for (size_t state = 0; state < SV_TEST_STATES; state++) {
        if (strcmp(action, actions[state]) != 0 ||
            (!function && sv_map_find(&reader->failing, package)))
            continue;
        finish(reader, name, (sv_test_state)state, !function);
        if (state == SV_TEST_FAILED)
            sv_map_insert(&reader->failing, package);
    }
}

/* A test that began and never ended took its program down, perhaps with status 0. */
static void fail_unended(go_reader *reader)
{
    SV_AUTO(sv_strings) names = {0};
    size_t cursor = 0;
    for (const sv_map_entry *entry; (entry = sv_map_next(&reader->running, &cursor));)
        sv_strings_add(&names, entry->key);
    sv_strings_sort(&names);
    for (size_t i = 0; i < names.count; i++)
        finish(reader, names.items[i],
               strstr(names.items[i], ".Benchmark") ? SV_TEST_PASSED : SV_TEST_FAILED, false);
}

void sv_tests_read_go(sv_tests *tests, const char *output)
{
    go_reader reader = {.tests = tests};
    /* Before Go 1.24, a package that does not compile has no event. */
    SV_AUTO(sv_scan) scan = sv_scan_start(
        "^\\{.*\"Action\":.*|^FAIL\\t(\\S+) \\[(?:build|setup) failed\\]", output, strlen(output));
    while (sv_scan_next(&scan)) {
        SV_AUTO_FREE char *unbuilt = sv_scan_group(&scan, 1);
        SV_AUTO_JSON cJSON *event =
            cJSON_ParseWithLength(output + scan.start, scan.end - scan.start);
        if (*unbuilt)
            finish(&reader, unbuilt, SV_TEST_FAILED, true);
        else
            read_event(&reader, event);
    }
    fail_unended(&reader);
    sv_map_free(&reader.running);
    sv_map_free(&reader.failing);
}
