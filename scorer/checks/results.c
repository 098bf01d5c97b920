#include "scorer/checks/results.h"

#define MAX_DETAIL 8192

sv_test *sv_tests_add(sv_tests *tests, const char *name, sv_test_state state)
{
    sv_map_entry *entry = sv_map_insert(&tests->by_name, name);
    sv_test *test = entry->value;
    if (!test) {
        test = entry->value = sv_alloc(sizeof(*test));
        test->name = sv_strdup(name);
        *SV_APPEND(tests->items, tests->count) = test;
    }
    test->counts[state]++;
    tests->totals[state]++;
    return test;
}

void sv_test_explain(sv_test *test, const char *text, size_t size)
{
    if (!test->detail && size > 0)
        test->detail = sv_memdup(text, SV_MIN(size, (size_t)MAX_DETAIL));
}

const sv_test *sv_tests_find(const sv_tests *tests, const char *name)
{
    return sv_map_get(&tests->by_name, name);
}

void sv_tests_free(sv_tests *tests)
{
    for (size_t i = 0; i < tests->count; i++) {
        free(tests->items[i]->name);
        free(tests->items[i]->detail);
        free(tests->items[i]->path);
        free(tests->items[i]);
    }
    free(tests->items);
    sv_map_free(&tests->by_name);
    *tests = (sv_tests){0};
}

bool sv_test_newly_fails(const sv_test *test, const sv_tests *before)
{
    const sv_test *old = sv_tests_find(before, test->name);
    return test->counts[SV_TEST_FAILED] > (old ? old->counts[SV_TEST_FAILED] : 0);
}

bool sv_test_lapsed(const sv_test *test, const sv_tests *now)
{
    /* One fault can be reported as several failures, so they count once. */
    int ran = test->counts[SV_TEST_PASSED];
    if (ran == 0 && test->counts[SV_TEST_FAILED] > 0 && !test->stand_in)
        ran = 1;
    const sv_test *later = sv_tests_find(now, test->name);
    return ran > (later ? later->counts[SV_TEST_PASSED] + later->counts[SV_TEST_FAILED] : 0);
}
