/* Results that a runner prints. */
#include <limits.h>
#include <string.h>

#include "lib/text.h"
#include "scorer/checks/results.h"
#include "scorer/source/scan.h"

/* Explains a failure by what was printed from `text` up to the next match of `until`. */
static void explain_until(sv_test *test, const char *text, const char *until)
{
    SV_AUTO_FREE char *story = sv_scan_until(until, text);
    sv_test_explain(test, story, strlen(story));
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
    /* Without -v only failures are named, and one that is mended is named no more. */
    bool verbose = sv_scan_finds(" \\.\\.\\. ", output);
    SV_AUTO(sv_scan) failures = sv_scan_start(
        "^={70}\\n(?:FAIL|ERROR|UNEXPECTED SUCCESS): " UNITTEST_NAME ".*", output, size);
    while (sv_scan_next(&failures)) {
        SV_AUTO_FREE char *name = unittest_name(&failures);
        sv_test *test = sv_tests_add(tests, name, SV_TEST_FAILED);
        explain_until(test, output + failures.end, "^={70}$|^Ran \\d+ test");
        test->stand_in =
            !verbose || sv_scan_finds("\\._FailedTest\\.|\\.(?:setUp|tearDown)\\w+$", name);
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

/* A format with one line for each test. Group 1 of its pattern is the name. */
typedef struct {
    const char *lines[SV_TEST_STATES];
    const char *opening; /* of each program's tests, or NULL */
    const char *closing; /* or NULL */
    const char *detail;  /* the line before a failure's story, with %s for the name; or NULL */
} line_format;

#define LIBTEST                                                                                    \
    "^test (.+?)(?: \\(line \\d+\\))?(?: - (?:should panic|compile(?: fail)?))? \\.\\.\\. "
#define CTEST "^ *\\d+/\\d+ Test +#\\d+: (.+?) \\.+ *"
#define NO_COUNT "(?! *\\d+ *$)"
#define CTEST_SKIPPED "(?:Skipped|Not Run \\(Disabled)"

static const line_format libtest = {
    {LIBTEST "ok", LIBTEST "FAILED", LIBTEST "ignored"},
    .opening = "^running \\d+ tests?$",
    .closing = "^test result: ",
    .detail = "---- %s stdout ----",
};
static const line_format ctest = {
    {CTEST "Passed", CTEST "(?:\\*\\*\\*(?!" CTEST_SKIPPED ")|[A-Z][\\w ]+\\*\\*\\*)",
     CTEST "\\*\\*\\*" CTEST_SKIPPED},
    .closing = "^\\d+% tests passed",
    .detail = ": %s .",
};
static const line_format go_verbose = {
    .lines = {"^ *--- PASS: (\\S+)", "^ *--- FAIL: (\\S+)", "^ *--- SKIP: (\\S+)"},
};
/* automake, and the many home-made runners that print alike */
static const line_format pass_fail = {
    .lines = {"^PASS(?:ED)?:? +" NO_COUNT "(.*\\S)",
              "^(?|(?:FAIL(?:ED)?:?|XPASS:|ERROR:(?= \\S+(?:$| - ))) +" NO_COUNT
              "(.*\\S)|(FAIL(?:ED)?)$)",
              "^(?:SKIP|XFAIL): +" NO_COUNT "(.*\\S)"},
};

static void explain_by_heading(sv_test *test, const char *output, const char *format)
{
    SV_AUTO_FREE char *heading = sv_format(format, test->name);
    const char *found = strstr(output, heading);
    if (found)
        explain_until(test, found + strlen(heading),
                      "^---- |^failures:|^ +Start +\\d+: |^\\d+% tests");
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
    size_t begun = format->opening ? sv_scan_count(format->opening, output) : 1;
    tests->unfinished = tests->count > 0 && format->closing &&
                        sv_scan_count(format->closing, output) < SV_MAX(begun, 1U);
}

/* Some runners print only totals, and not all of them exit with a failure. */
static void read_totals(sv_tests *tests, const char *output)
{
    SV_AUTO(sv_scan) scan = sv_scan_start("(?i)^(?:tests? )?(?:(passed)|failed): +(\\d{1,6}) *$",
                                          output, strlen(output));
    while (sv_scan_next(&scan)) {
        SV_AUTO_FREE char *number = sv_scan_group(&scan, 2);
        sv_test_state state = sv_scan_has(&scan, 1) ? SV_TEST_PASSED : SV_TEST_FAILED;
        int count = (int)strtol(number, NULL, 10);
        if (count == 0 || tests->totals[state] > INT_MAX / 2)
            continue;
        sv_tests_add(tests, SV_TEST_UNNAMED, state)->counts[state] += count - 1;
        tests->totals[state] += count - 1;
    }
}

/* Tests may print anything, and some runners show that. So a runner is known by its frame, and
 * those that wrap others come first. Rows without a frame are tried only if none of these fit. */
static const struct {
    const char *frame;
    void (*read)(sv_tests *tests, const char *output);
    const line_format *lines;
} formats[] = {
    {"^Test project .*\\R +Start +\\d+: ", .lines = &ctest},
    {"^Testsuite summary for ", .lines = &pass_fail},
    {"^\\{.*\"Action\":.*\"Package\":", .read = sv_tests_read_go},
    {"^running \\d+ tests?$", .lines = &libtest},
    {"^-{70}\\RRan \\d+ tests? in ", .read = read_unittest},
    {"^TAP version \\d+$", .read = sv_tests_read_tap},
    {.read = read_unittest},
    {.read = sv_tests_read_tap},
    {.lines = &libtest},
    {.lines = &go_verbose},
    {.lines = &ctest},
    {.lines = &pass_fail},
    {.read = read_totals},
};

void sv_tests_read_output(sv_tests *tests, const char *output)
{
    for (size_t i = 0; i < SV_COUNT(formats) && tests->count == 0; i++) {
        if (formats[i].frame && !sv_scan_finds(formats[i].frame, output))
            continue;
        if (formats[i].lines)
            read_lines(tests, output, formats[i].lines);
        else
            formats[i].read(tests, output);
    }
}
