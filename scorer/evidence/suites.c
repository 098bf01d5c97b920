/* Unit and integration tests: the candidate against the base, charging only what is new. */
#include "lib/path.h"
#include "scorer/evidence/catalog.h"
#include "scorer/steps.h"

#define MAX_NAMED 12
#define FAILURE_COST 2
/* Without a configured limit, the candidate gets this long, plus ten times what the base took. */
#define GRACE_MS (60 * 1000)

static sv_finding *add_for_test(sv_exam *exam, const sv_rule *rule, const sv_outcome *outcome,
                                const sv_test *test, const char *what)
{
    const char *detail = sv_outcome_detail(outcome, test);
    bool own_story = test->detail || test->stand_in || outcome->tests.totals[SV_TEST_FAILED] == 1;
    SV_AUTO_FREE char *gist = own_story ? sv_outcome_gist(detail) : sv_strdup("");
    int line = test->line;
    SV_AUTO_FREE char *path = test->path && sv_path_valid(test->path)
                                  ? sv_strdup(test->path)
                                  : sv_exam_locate(exam, own_story ? detail : "", &line);
    return sv_report_add(exam->report, rule, path, line, "%.200s %s%s%s", test->name, what,
                         *gist ? ": " : "", gist);
}

/* Reports each test that newly failed on the first run: as flaky if it passed on the retry. */
static void report_tests(sv_exam *exam, const sv_suite *suite, const sv_outcome *retry)
{
    const sv_outcome *first = &suite->candidate;
    int points = sv_exam_share(exam, suite->check->kind);
    size_t failed = 0;
    size_t unsteady = 0;
    for (size_t i = 0; i < first->tests.count; i++) {
        const sv_test *test = first->tests.items[i];
        if (!sv_test_newly_fails(test, &suite->base.tests))
            continue;
        const sv_test *again = sv_tests_find(&retry->tests, test->name);
        bool recovered = again ? again->counts[SV_TEST_PASSED] > 0 &&
                                     !sv_test_newly_fails(again, &suite->base.tests)
                               : sv_outcome_passed(retry);
        if (recovered && unsteady++ < MAX_NAMED) {
            add_for_test(exam, &sv_evidence[SV_EVIDENCE_FLAKY_TEST], first, test,
                         "passed only on a second run");
        } else if (!recovered && failed++ < MAX_NAMED) {
            int cost = SV_MIN(points, FAILURE_COST);
            add_for_test(exam, &sv_evidence[SV_EVIDENCE_TEST_FAILED], first, test, "fails")
                ->deduction = cost;
            points -= cost;
        }
    }
    if (failed > MAX_NAMED)
        sv_report_add(exam->report, &sv_evidence[SV_EVIDENCE_TEST_FAILED], NULL, 0,
                      "%zu more tests fail", failed - MAX_NAMED)
            ->deduction = SV_MIN(points, (int)SV_MIN(failed - MAX_NAMED, 100U) * FAILURE_COST);
}

static const sv_rule *rule_for_run(const sv_outcome *outcome, const sv_outcome *base)
{
    if (outcome->job.ending == SV_JOB_TIMED_OUT)
        return &sv_evidence[SV_EVIDENCE_TESTS_TIMED_OUT];
    if (outcome->job.exit_code == 0 && !outcome->missed_pattern)
        return &sv_evidence[SV_EVIDENCE_NO_TEST_RESULT];
    if (!sv_outcome_finished(outcome))
        return &sv_evidence[SV_EVIDENCE_TESTS_CRASHED];
    return outcome->tests.count == 0 && base->tests.count > 0
               ? &sv_evidence[SV_EVIDENCE_NO_TEST_RESULT]
               : &sv_evidence[SV_EVIDENCE_TEST_FAILED];
}

static void report_run(sv_exam *exam, const sv_suite *suite, const sv_outcome *outcome)
{
    const sv_rule *rule = rule_for_run(outcome, &suite->base);
    int line;
    SV_AUTO_FREE char *path = sv_exam_locate(exam, outcome->text, &line);
    SV_AUTO_FREE char *ending = sv_outcome_describe(outcome);
    sv_finding *finding =
        sv_report_add(exam->report, rule, path, line, "`%s` %s", suite->check->command, ending);
    finding->deduction = rule == &sv_evidence[SV_EVIDENCE_TEST_FAILED]
                             ? FAILURE_COST
                             : sv_exam_share(exam, suite->check->kind);
}

static int run_candidate(sv_exam *exam, const sv_suite *suite, sv_outcome *outcome, sv_error *err)
{
    sv_variant variant = {.side = SV_SIDE_CANDIDATE};
    if (!suite->check->timeout_ms && sv_outcome_finished(&suite->base))
        variant.timeout_ms = GRACE_MS + 10 * (int)suite->base.job.wall_ms;
    sv_exam_announce(exam, "%s on the candidate: %s", sv_check_names[suite->check->kind],
                     suite->check->command);
    return sv_exam_run(exam, suite->check, &variant, outcome, err);
}

static int judge_regression(sv_exam *exam, sv_suite *suite, sv_result *result, sv_error *err)
{
    const sv_outcome *first = &suite->candidate;
    *result = sv_outcome_failure(first);
    if (first->job.ending == SV_JOB_TIMED_OUT || first->job.ending == SV_JOB_FLOODED) {
        report_run(exam, suite, first);
        return 0;
    }
    if (sv_setup_excuses(exam, first, &suite->base)) {
        *result = SV_RESULT_UNMEASURED;
        return 0;
    }

    SV_AUTO(sv_outcome) retry = {0};
    if (run_candidate(exam, suite, &retry, err) < 0)
        return -1;
    bool named = sv_outcome_count_new_failures(first, &suite->base) > 0;
    bool steady = sv_outcome_worse(&retry, &suite->base);
    if (named) {
        report_tests(exam, suite, &retry);
    } else if (steady) {
        report_run(exam, suite, first);
    } else {
        SV_AUTO_FREE char *ending = sv_outcome_describe(first);
        sv_report_add(exam->report, &sv_evidence[SV_EVIDENCE_FLAKY_TEST], NULL, 0,
                      "`%s` passed only on a second run; first it %s", suite->check->command,
                      ending);
    }
    return 0;
}

static void report_old_failures(sv_exam *exam, const sv_outcome *outcome)
{
    const sv_tests *tests = &outcome->tests;
    const sv_test *first = NULL;
    size_t count = 0;
    for (size_t i = 0; i < tests->count; i++)
        if (tests->items[i]->counts[SV_TEST_FAILED] > 0 && count++ == 0)
            first = tests->items[i];
    if (!first)
        return;
    SV_AUTO_FREE char *what = count == 1
                                  ? sv_strdup("fails on the base too")
                                  : sv_format("and %zu more fail on the base too", count - 1);
    add_for_test(exam, &sv_evidence[SV_EVIDENCE_ALREADY_FAILING], outcome, first, what);
}

/* For a run that is no worse than the base's. */
static sv_result judge_steady(sv_exam *exam, sv_suite *suite)
{
    const sv_outcome *outcome = &suite->candidate;
    int passed = outcome->tests.totals[SV_TEST_PASSED];
    bool silent = outcome->tests.count == 0 && !suite->check->names_tests;
    if (sv_outcome_passed(outcome) && (passed > 0 || silent)) {
        suite->measured = true;
        if (silent)
            sv_report_praise(exam->report, "`%s` passes.", suite->check->command);
        else
            sv_report_praise(exam->report, "`%s` passes, with %d test%s.", suite->check->command,
                             passed, passed == 1 ? "" : "s");
        return SV_RESULT_PASSED;
    }
    report_old_failures(exam, outcome);
    if (sv_outcome_finished(outcome) && passed > 0 && outcome->tests.totals[SV_TEST_FAILED] > 0) {
        suite->measured = true;
        return SV_RESULT_ALREADY_FAILING;
    }
    return SV_RESULT_UNMEASURED;
}

static bool behaviour_changed(const sv_exam *exam)
{
    for (size_t i = 0; i < exam->subjects.count; i++)
        if (!exam->subjects.items[i].inert)
            return true;
    return false;
}

static int run_suite(sv_exam *exam, sv_suite *suite, sv_error *err)
{
    if (sv_exam_run_side(exam, suite->check, SV_SIDE_BASE, &suite->base, err) < 0 ||
        run_candidate(exam, suite, &suite->candidate, err) < 0)
        return -1;

    sv_result result;
    if (sv_outcome_worse(&suite->candidate, &suite->base)) {
        if (judge_regression(exam, suite, &result, err) < 0)
            return -1;
    } else {
        result = judge_steady(exam, suite);
        if (result == SV_RESULT_UNMEASURED && suite->check->related && behaviour_changed(exam))
            sv_exam_note_unmeasured(exam, suite->check, &suite->candidate);
    }
    sv_exam_record(exam, suite->check, &suite->candidate, result);
    return 0;
}

int sv_suites_run(sv_exam *exam, sv_error *err)
{
    bool covered = false;
    for (size_t i = 0; i < exam->plan.count; i++) {
        const sv_check *check = &exam->plan.checks[i];
        if (!sv_check_runs_tests(check))
            continue;
        sv_suite *suite = SV_APPEND(exam->suites, exam->suite_count);
        suite->check = check;
        if (run_suite(exam, suite, err) < 0)
            return -1;
        covered = covered || suite->measured || check->related;
    }
    if (!covered && behaviour_changed(exam))
        sv_report_add(exam->report, &sv_evidence[SV_EVIDENCE_NO_TESTS], NULL, 0,
                      "there is no test to run on this change");
    return 0;
}
