#include "scorer/evidence/steady.h"

bool sv_steady_passes(const sv_outcome *outcome, const char *name)
{
    const sv_test *test = sv_tests_find(&outcome->tests, name);
    return test && test->counts[SV_TEST_PASSED] > 0 && test->counts[SV_TEST_FAILED] == 0;
}

bool sv_steady_newly_fails(const sv_map *unsteady, const sv_test *test, const sv_outcome *before)
{
    return sv_test_newly_fails(test, &before->tests) && !sv_map_find(unsteady, test->name);
}

bool sv_steady_worse(const sv_map *unsteady, const sv_outcome *now, const sv_outcome *before)
{
    for (size_t i = 0; i < now->tests.count; i++)
        if (sv_steady_newly_fails(unsteady, now->tests.items[i], before))
            return true;
    bool explained = sv_outcome_finished(now) && sv_outcome_count_new_failures(now, before) > 0;
    return !explained && sv_outcome_worse(now, before);
}

static void add_recovered(sv_map *unsteady, const sv_outcome *failing, const sv_outcome *passing)
{
    for (size_t i = 0; i < failing->tests.count; i++) {
        const sv_test *test = failing->tests.items[i];
        if (test->counts[SV_TEST_FAILED] > 0 && sv_steady_passes(passing, test->name))
            sv_map_insert(unsteady, test->name);
    }
}

void sv_steady_compare(sv_map *unsteady, const sv_outcome *one, const sv_outcome *other)
{
    add_recovered(unsteady, one, other);
    add_recovered(unsteady, other, one);
}

int sv_steady_rerun_base(sv_exam *exam, const sv_suite *suite, sv_map *unsteady, sv_error *err)
{
    SV_AUTO(sv_outcome) again = {0};
    sv_variant variant = {
        .side = SV_SIDE_BASE, .timeout_ms = sv_suite_patience(suite), .fresh = true};
    sv_exam_announce(exam, "the base's tests once more: %s", suite->check->command);
    if (sv_exam_run(exam, suite->check, &variant, &again, err) < 0)
        return -1;
    sv_steady_compare(unsteady, &suite->base, &again);
    return 0;
}
