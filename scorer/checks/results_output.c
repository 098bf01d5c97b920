/* Results that a runner prints. */
#include <string.h>

#include "lib/json.h"
#include "lib/text.h"
#include "scorer/checks/results.h"
#include "scorer/checks/scan.h"

/* Explains a failure by what was printed from `text` up to the next match of `until`. */
static void explain_until(sv_test *test, const char *text, const char *until)
{
    SV_AUTO(sv_scan) scan = sv_scan_start(until, text, strnlen(text, 8192));
    sv_test_explain(test, text, sv_scan_next(&scan) ? scan.start : scan.size);
}

/* tape numbers assertions, not tests, and names each test in a comment before them. */
static bool is_tape(const char *output)
{
    return sv_scan_finds("^TAP version 13\\r?\\n(?:(?!(?:not )?ok ).*\\n)*?# ", output) &&
           !sv_scan_finds("^# Subtest|^(?:not )?ok \\d+ - ", output);
}

static void read_tap(sv_tests *tests, const char *output)
{
    if (!sv_scan_finds("^(?:TAP version \\d+|1\\.\\.\\d+|(?:not )?ok 1\\b)", output))
        return;
    bool tape = is_tape(output);
    SV_AUTO_FREE char *heading = NULL;
    SV_AUTO(sv_scan) scan = sv_scan_start("^# (.*)|^ *(not )?ok(?: \\d+)?(?: -)?(?: (.*?))?\?(?: # "
                                          "(?:((?i:skip|todo))|time=).*)?\\r?$",
                                          output, strlen(output));
    while (sv_scan_next(&scan)) {
        if (sv_scan_has(&scan, 1)) {
            free(heading);
            heading = sv_scan_group(&scan, 1);
            continue;
        }
        SV_AUTO_FREE char *name = sv_scan_group(&scan, 3);
        sv_test_state state = sv_scan_has(&scan, 4)   ? SV_TEST_SKIPPED
                              : sv_scan_has(&scan, 2) ? SV_TEST_FAILED
                                                      : SV_TEST_PASSED;
        sv_test *test = sv_tests_add(tests, tape && heading ? heading : name, state);
        if (state == SV_TEST_FAILED) {
            explain_until(test, output + scan.end, "^ *(?:(?:not )?ok |# Subtest|1\\.\\.)");
            test->stand_in = sv_scan_finds("^ +exitCode: ", test->detail);
        }
    }
    tests->unfinished = tests->count > 0 && (!sv_scan_finds("^1\\.\\.\\d+", output) ||
                                             sv_scan_finds("^Bail out!", output));
}

/* Python 3.11 began to repeat the method's name inside the brackets. */
static char *unittest_name(const sv_scan *scan)
{
    SV_AUTO_FREE char *method = sv_scan_group(scan, 1);
    SV_AUTO_FREE char *place = sv_scan_group(scan, 2);
    SV_AUTO_FREE char *suffix = sv_format(".%s", method);
    return sv_format("%s%s", place, sv_text_ends(place, suffix) ? "" : suffix);
}

#define UNITTEST_NAME "([\\w.]+) \\(([\\w.]+)\\)"

/* A test's own output can come between its name and its "ok", so failures are taken from the
 * summary, and a test that started and is not named there has passed. */
static void read_unittest(sv_tests *tests, const char *output)
{
    size_t size = strlen(output);
    SV_AUTO(sv_scan) failures = sv_scan_start(
        "^={70}\\n(?:FAIL|ERROR|UNEXPECTED SUCCESS): " UNITTEST_NAME ".*", output, size);
    while (sv_scan_next(&failures)) {
        SV_AUTO_FREE char *name = unittest_name(&failures);
        sv_test *test = sv_tests_add(tests, name, SV_TEST_FAILED);
        explain_until(test, output + failures.end, "^={70}$|^Ran \\d+ test");
        test->stand_in = sv_scan_finds("\\._FailedTest\\.|\\.(?:setUp|tearDown)\\w+$", name);
    }

    SV_AUTO(sv_scan) starts = sv_scan_start("(?:^|(?<= \\.\\.\\. ))" UNITTEST_NAME
                                            "(?:\\n.*?)?? \\.\\.\\. (skipped|expected failure)?",
                                            output, size);
    while (sv_scan_next(&starts)) {
        SV_AUTO_FREE char *name = unittest_name(&starts);
        const sv_test *known = sv_tests_find(tests, name);
        if (!known || known->counts[SV_TEST_FAILED] == 0)
            sv_tests_add(tests, name, sv_scan_has(&starts, 3) ? SV_TEST_SKIPPED : SV_TEST_PASSED);
    }
    tests->unfinished = tests->count > 0 && !sv_scan_finds("^Ran \\d+ tests? in ", output);
}

static bool go_package_has_failure(const sv_tests *tests, const char *package)
{
    for (size_t i = 0; i < tests->count; i++)
        if (tests->items[i]->counts[SV_TEST_FAILED] &&
            sv_text_starts(tests->items[i]->name, package))
            return true;
    return false;
}

static void read_go_event(sv_tests *tests, const cJSON *event, sv_buf *printed)
{
    static const char *const actions[SV_TEST_STATES] = {"pass", "fail", "skip"};
    const char *action = sv_json_get_text(event, "Action");
    const char *package = sv_json_get_text(event, "Package");
    const char *function = sv_json_get_text(event, "Test");
    const char *text = sv_json_get_text(event, "Output");
    if (text)
        sv_buf_add_text(printed, text);

    for (size_t state = 0; action && package && state < SV_TEST_STATES; state++) {
        if (strcmp(action, actions[state]) != 0)
            continue;
        SV_AUTO_FREE char *name = sv_format("%s.%s", package, function ? function : "");
        if (function || (state == SV_TEST_FAILED && !go_package_has_failure(tests, name))) {
            sv_test *test = sv_tests_add(tests, function ? name : package, (sv_test_state)state);
            test->stand_in = !function;
            if (state == SV_TEST_FAILED)
                sv_test_explain(test, printed->data, printed->size);
        }
        sv_buf_free(printed);
    }
}

static void read_go_json(sv_tests *tests, const char *output)
{
    SV_AUTO(sv_buf) printed = {0};
    SV_AUTO(sv_scan) scan = sv_scan_start("^\\{.*\"Action\":.*", output, strlen(output));
    while (sv_scan_next(&scan)) {
        SV_AUTO_JSON cJSON *event =
            cJSON_ParseWithLength(output + scan.start, scan.end - scan.start);
        read_go_event(tests, event, &printed);
    }
}

/* A format with one line for each test. Group 1 of its pattern is the name. */
typedef struct {
    const char *lines[SV_TEST_STATES];
    const char *closing; /* or NULL */
    const char *detail;  /* the line before a failure's story, with %s for the name; or NULL */
} line_format;

#define LIBTEST "^test (.+?)(?: \\(line \\d+\\))?(?: - should panic)? \\.\\.\\. "
#define CTEST "^ *\\d+/\\d+ Test +#\\d+: (.+?) \\.+ *"

static const line_format line_formats[] = {
    {{LIBTEST "ok", LIBTEST "FAILED", LIBTEST "ignored"}, "^test result: ", "---- %s stdout ----"},
    {{"^ *--- PASS: (\\S+)", "^ *--- FAIL: (\\S+)", "^ *--- SKIP: (\\S+)"}, NULL, NULL},
    {{CTEST "Passed", CTEST "\\*\\*\\*(?!Skipped|Not Run \\(Disabled)",
      CTEST "\\*\\*\\*(?:Skipped|Not Run \\(Disabled)"},
     "tests passed",
     NULL},
    /* automake, and the many home-made runners that print alike */
    {{"^PASS(?:ED)?:? +(.*\\S)",
      "^(?|(?:FAIL(?:ED)?:?|XPASS:|ERROR:(?= \\S+$)) +(.*\\S)|(FAIL(?:ED)?)$)",
      "^(?:SKIP|XFAIL): +(.*\\S)"},
     NULL,
     NULL},
};

static void explain_by_heading(sv_test *test, const char *output, const char *format)
{
    SV_AUTO_FREE char *heading = sv_format(format, test->name);
    const char *found = strstr(output, heading);
    if (found)
        explain_until(test, found + strlen(heading), "^---- |^failures:");
}

static void read_lines(sv_tests *tests, const char *output, const line_format *format)
{
    for (size_t state = 0; state < SV_TEST_STATES; state++) {
        SV_AUTO(sv_scan) scan = sv_scan_start(format->lines[state], output, strlen(output));
        while (sv_scan_next(&scan)) {
            SV_AUTO_FREE char *name = sv_scan_group(&scan, 1);
            sv_test *test = sv_tests_add(tests, name, (sv_test_state)state);
            if (state == SV_TEST_FAILED && format->detail)
                explain_by_heading(test, output, format->detail);
            /* A runner that names only its failures stops naming one that was mended. */
            test->stand_in = tests->totals[SV_TEST_PASSED] == 0;
        }
    }
    tests->unfinished =
        tests->count > 0 && format->closing && !sv_scan_finds(format->closing, output);
}

void sv_tests_read_output(sv_tests *tests, const char *output)
{
    static void (*const readers[])(sv_tests *, const char *) = {
        read_go_json,
        read_unittest,
        read_tap,
    };
    for (size_t i = 0; i < SV_COUNT(readers) && tests->count == 0; i++)
        readers[i](tests, output);
    for (size_t i = 0; i < SV_COUNT(line_formats) && tests->count == 0; i++)
        read_lines(tests, output, &line_formats[i]);
}
