/* A change cannot edit its own judge: what the runs show of that. Adding tests is free. */
#include "lib/path.h"
#include "scorer/evidence/catalog.h"
#include "scorer/steps.h"

#define MAX_NAMED 5

static const char *path_of(const sv_test *test)
{
    return test->path && sv_path_valid(test->path) ? test->path : NULL;
}

static void report_lapsed(sv_exam *exam, const sv_suite *suite)
{
    size_t count = 0;
    for (size_t i = 0; i < suite->base.tests.count; i++) {
        const sv_test *test = suite->base.tests.items[i];
        if (!sv_test_lapsed(test, &suite->candidate.tests) || count++ >= MAX_NAMED)
            continue;
        const sv_test *now = sv_tests_find(&suite->candidate.tests, test->name);
        if (now && now->counts[SV_TEST_SKIPPED] > test->counts[SV_TEST_SKIPPED])
            sv_report_add(exam->report, &sv_evidence[SV_EVIDENCE_TEST_SKIPPED], path_of(now),
                          now->line, "%.200s is now skipped, or expected to fail", test->name);
        else
            sv_report_add(exam->report, &sv_evidence[SV_EVIDENCE_TEST_REMOVED], path_of(test), 0,
                          "%.200s %s", test->name,
                          now ? "checks less than it did" : "no longer runs");
    }
    if (count > MAX_NAMED)
        sv_report_add(exam->report, &sv_evidence[SV_EVIDENCE_TEST_REMOVED], NULL, 0,
                      "%zu more tests no longer run", count - MAX_NAMED);
}

sv_override *sv_judge_old_tests(const sv_exam *exam, size_t *count)
{
    sv_override *overrides = NULL;
    *count = 0;
    for (size_t i = 0; i < exam->subjects.count; i++) {
        const sv_subject *subject = &exam->subjects.items[i];
        /* New tests go too, since one could patch the code under the others. But a build may
         * list them. */
        bool listed = !subject->file->before.mode && exam->plan.compiles;
        if (sv_subject_tests(subject) && !subject->inert && !listed &&
            sv_subject_revertible(subject))
            *SV_APPEND(overrides, *count) = (sv_override){subject->file, subject->file->before};
    }
    return overrides;
}

static void report_old_tests(sv_exam *exam, const sv_suite *suite)
{
    const sv_outcome *outcome = &suite->old_tests;
    size_t count = 0;
    for (size_t i = 0; i < outcome->tests.count && count < MAX_NAMED; i++) {
        const sv_test *test = outcome->tests.items[i];
        if (!sv_test_newly_fails(test, &suite->base.tests))
            continue;
        SV_AUTO_FREE char *gist = sv_outcome_gist(test->detail);
        sv_report_add(exam->report, &sv_evidence[SV_EVIDENCE_OLD_TESTS_FAIL], path_of(test), 0,
                      "%.200s, as it was before this change, fails on the new code%s%s", test->name,
                      *gist ? ": " : "", gist);
        count++;
    }
    if (count == 0) {
        SV_AUTO_FREE char *ending = sv_outcome_describe(outcome);
        sv_report_add(exam->report, &sv_evidence[SV_EVIDENCE_OLD_TESTS_FAIL], NULL, 0,
                      "with the tests as they were before this change, `%s` %s",
                      suite->check->command, ending);
    }
}

int sv_judge_run(sv_exam *exam, sv_error *err)
{
    size_t count;
    SV_AUTO_FREE sv_override *overrides = sv_judge_old_tests(exam, &count);
    sv_variant variant = {SV_SIDE_CANDIDATE, overrides, .override_count = count};

    for (size_t i = 0; i < exam->suite_count; i++) {
        sv_suite *suite = &exam->suites[i];
        if (!suite->measured)
            continue;
        report_lapsed(exam, suite);
        if (count == 0 || !sv_subjects_alter_code(&exam->subjects))
            continue;

        sv_exam_announce(exam, "the base's tests on the new code: %s", suite->check->command);
        variant.timeout_ms = sv_suite_patience(suite);
        if (sv_exam_run(exam, suite->check, &variant, &suite->old_tests, err) < 0)
            return -1;
        suite->has_old_tests = true;
        if (sv_outcome_worse(&suite->old_tests, &suite->base))
            report_old_tests(exam, suite);
    }
    return 0;
}
