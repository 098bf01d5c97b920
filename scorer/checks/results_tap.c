/* TAP, as node, tape, AVA, bats and many home-made runners print it. */
#include <string.h>

#include "lib/buf.h"
#include "scorer/checks/results.h"
#include "scorer/source/scan.h"

#define INDENT 4

enum {
    DEPTH = 1,
    SUBTEST,
    COMMENT,
    NOT,
    NAME,
    DIRECTIVE
};

/* The last branch passes over a block of YAML, whose text may look like results. */
static const char tap_line[] =
    "^( *)(?:# Subtest: (.*)|# (.*)|(not )?ok(?: \\d+)?(?: -)?(?: (.*?))?\?"
    "(?: # (?:((?i:skip|todo))|time=).*)?$|---\\R(?:(?!\\1\\.\\.\\.$)(?: .*)?\\R)*+\\1\\.\\.\\.$)";

typedef struct {
    sv_tests *tests;
    bool tape;
    char *heading;      /* tape's current test, or NULL */
    sv_strings parents; /* the open subtests, the outermost first */
} tap_reader;

static void tap_reader_free(tap_reader *reader)
{
    free(reader->heading);
    sv_strings_free(&reader->parents);
}

/* tape numbers assertions, not tests, and names each test in a comment before them. */
static bool is_tape(const char *output)
{
    return sv_scan_finds("^TAP version 13\\R(?:(?!(?:not )?ok |# ).*\\R)*+# ", output) &&
           !sv_scan_finds("^# Subtest|^(?:not )?ok \\d+ - ", output);
}

static void close_subtests(tap_reader *reader, size_t depth)
{
    while (reader->parents.count > depth)
        free(reader->parents.items[--reader->parents.count]);
}

/* Tests of one name in different suites must not be taken for each other. */
static char *full_name(const tap_reader *reader, const sv_scan *line)
{
    if (reader->tape && reader->heading)
        return sv_strdup(reader->heading);
    sv_buf name = {0};
    for (size_t i = 0; i < reader->parents.count; i++)
        sv_buf_printf(&name, "%s > ", reader->parents.items[i]);
    SV_AUTO_FREE char *own = sv_scan_group(line, NAME);
    sv_buf_add_text(&name, own);
    return sv_buf_steal(&name);
}

static void read_result(tap_reader *reader, const sv_scan *line)
{
    sv_test_state state = sv_scan_has(line, DIRECTIVE) ? SV_TEST_SKIPPED
                          : sv_scan_has(line, NOT)     ? SV_TEST_FAILED
                                                       : SV_TEST_PASSED;
    SV_AUTO_FREE char *name = full_name(reader, line);
    SV_AUTO_FREE char *story =
        sv_scan_until("^ *(?:(?:not )?ok \\d|# Subtest|1\\.\\.)", line->text + line->end);
    /* A suite is no test, unless it failed by itself. */
    if (sv_scan_finds("^ +type: 'suite'", story) &&
        (state != SV_TEST_FAILED || strstr(story, "'subtestsFailed'")))
        return;
    sv_test *test = sv_tests_add(reader->tests, name, state);
    if (state == SV_TEST_FAILED) {
        sv_test_explain(test, story, strlen(story));
        test->stand_in = sv_scan_finds("^ +(?:exitCode: |type: 'suite')", story);
    }
}

void sv_tests_read_tap(sv_tests *tests, const char *output)
{
    if (!sv_scan_finds("^(?:TAP version \\d+|1\\.\\.\\d+|(?:not )?ok 1\\b)", output))
        return;
    SV_AUTO(tap_reader) reader = {.tests = tests, .tape = is_tape(output)};
    /* prove ends each file's numbered results with a bare "ok" of its own. */
    bool numbered = sv_scan_finds("^ok 1\\b", output);
    SV_AUTO(sv_scan) line = sv_scan_start(tap_line, output, strlen(output));
    while (sv_scan_next(&line)) {
        size_t depth = strspn(output + line.start, " ") / INDENT;
        if (sv_scan_has(&line, SUBTEST)) {
            close_subtests(&reader, depth);
            sv_strings_take(&reader.parents, sv_scan_group(&line, SUBTEST));
        } else if (sv_scan_has(&line, COMMENT)) {
            free(reader.heading);
            reader.heading = sv_scan_group(&line, COMMENT);
        } else if (output[line.start + strspn(output + line.start, " ")] != '-' &&
                   !(numbered && line.end - line.start == strlen("ok"))) {
            close_subtests(&reader, depth);
            read_result(&reader, &line);
        }
    }
    tests->unfinished =
        tests->count > 0 && (sv_scan_count("^1\\.\\.\\d+", output) <
                                 SV_MAX(sv_scan_count("^TAP version \\d+$", output), 1U) ||
                             sv_scan_finds("^Bail out!", output));
}
