/* What each test of a run did, read from whichever format its runner wrote. */
#pragma once

#include "lib/table.h"

/* The name under which totals are counted, where a runner prints no more. */
#define SV_TEST_UNNAMED "an unnamed test"

typedef enum {
    SV_TEST_PASSED,
    SV_TEST_FAILED,
    SV_TEST_SKIPPED, /* or expected to fail */
    SV_TEST_STATES,
} sv_test_state;

/* Results that share a name are counted together, as are the assertions of one tape test. */
typedef struct {
    char *name;
    int counts[SV_TEST_STATES];
    char *detail;  /* what the runner said of its first failure, or NULL */
    char *path;    /* where the runner says it is, or NULL */
    int line;      /* or 0 */
    bool stand_in; /* not a test, but the failure of a whole file; it goes away when mended */
} sv_test;

typedef struct {
    sv_test **items; /* in the order they ran */
    size_t count;
    sv_map by_name;
    int totals[SV_TEST_STATES];
    bool unfinished; /* the runner's closing line is missing */
} sv_tests;

sv_test *sv_tests_add(sv_tests *tests, const char *name, sv_test_state state);
/* Keeps the start of text as the test's detail, unless it has one. */
void sv_test_explain(sv_test *test, const char *text, size_t size);
const sv_test *sv_tests_find(const sv_tests *tests, const char *name);
void sv_tests_free(sv_tests *tests);

/* Whether a test fails more often than it did in `before`. */
bool sv_test_newly_fails(const sv_test *test, const sv_tests *before);
/* Whether a test of an earlier run no longer runs in `now`, or makes fewer assertions. */
bool sv_test_lapsed(const sv_test *test, const sv_tests *now);

/* Each adds to *tests, which starts as {0}. All input is untrusted; none is an error. */
void sv_tests_read_junit(sv_tests *tests, const char *data, size_t size);
void sv_tests_read_jest(sv_tests *tests, const char *data, size_t size);
void sv_tests_read_tap(sv_tests *tests, const char *output);
void sv_tests_read_go(sv_tests *tests, const char *output);
/* TAP, unittest, go test, libtest, ctest, or PASS and FAIL lines: whichever runner printed it. */
void sv_tests_read_output(sv_tests *tests, const char *output);
