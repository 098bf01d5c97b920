/* Unit and integration tests: the candidate against the base, charging only what is new. */
#include "lib/path.h"
#include "scorer/evidence/catalog.h"
#include "scorer/evidence/judge.h"
#include "scorer/evidence/steady.h"
#include "scorer/source/scan.h"
#include "scorer/steps.h"

#define MAX_NAMED 12
#define FAILURE_COST 2
/* More tests than this do not fail twice by chance. */
#define MAX_UNLUCKY 3
#define BASE_RERUNS 2
/* How often the candidate may try a test that is flaky on the base too. */
#define EXTRA_CHANCES 4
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
    SV_AUTO_FREE char *name = sv_format("%.200s", test->name);
    sv_finding *finding = sv_report_add(exam->report, rule, path, line, "%s %s%s%s", name, what,
                                        *gist ? ": " : "", gist);
    finding->test = SV_STEAL(name);
    return finding;
}

/* One suite's runs beyond the first on each side. */
typedef struct {
    sv_exam *exam;
    sv_suite *suite;
    sv_map *unsteady; /* seen to pass and to fail on the base */
    sv_map recovered; /* failed on the candidate's first run, and passed on a later one */
} hearing;

static void hearing_free(hearing *h)
{
    sv_map_free(&h->recovered);
}

/* Whether the candidate must answer for a failure: it is new, or the base failed only by chance. */
static bool is_charged(const hearing *h, const sv_test *test)
{
    if (test->counts[SV_TEST_FAILED] > 0 && sv_map_find(h->unsteady, test->name))
        return !sv_map_find(&h->recovered, test->name);
    return sv_test_newly_fails(test, &h->suite->base.tests) && !sv_judge_moved_red(h->suite, test);
}

static size_t count_charged(const hearing *h, bool unsteady)
{
    const sv_tests *tests = &h->suite->candidate.tests;
    size_t count = 0;
    for (size_t i = 0; i < tests->count; i++)
        count += is_charged(h, tests->items[i]) &&
                 (sv_map_find(h->unsteady, tests->items[i]->name) != NULL) == unsteady;
    return count;
}

static void report_tests(const hearing *h)
{
    sv_exam *exam = h->exam;
    const sv_rule *test_failed = &sv_evidence[SV_EVIDENCE_TEST_FAILED];
    const sv_outcome *first = &h->suite->candidate;
    int points = sv_exam_share(exam, h->suite->check->kind);
    size_t failed = 0;
    size_t flaky = 0;
    for (size_t i = 0; i < first->tests.count; i++) {
        const sv_test *test = first->tests.items[i];
        if (!is_charged(h, test))
            continue;
        bool recovered = sv_map_find(&h->recovered, test->name);
        if (recovered || sv_map_find(h->unsteady, test->name)) {
            if (flaky++ < MAX_NAMED)
                add_for_test(exam, &sv_evidence[SV_EVIDENCE_FLAKY_TEST], first, test,
                             recovered ? "passed only on a second run"
                                       : "fails at times on the base, and now every time");
        } else if (failed++ < MAX_NAMED) {
            int cost = SV_MIN(points, FAILURE_COST);
            add_for_test(exam, test_failed, first, test, "fails")->deduction = cost;
            points -= cost;
        }
    }
    if (failed <= MAX_NAMED)
        return;
    int more = (int)SV_MIN(failed - MAX_NAMED, (size_t)INT_MAX);
    sv_finding *rest =
        sv_report_add(exam->report, test_failed, NULL, 0, "%d more tests fail", more);
    rest->deduction = SV_MIN(points, SV_MIN(more, 100) * FAILURE_COST);
    rest->more = more;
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
    finding->test = sv_strdup(suite->check->command);
    finding->deduction = rule == &sv_evidence[SV_EVIDENCE_TEST_FAILED]
                             ? FAILURE_COST
                             : sv_exam_share(exam, suite->check->kind);
}

static int run_candidate(sv_exam *exam, const sv_suite *suite, sv_outcome *outcome, sv_error *err)
{
    sv_variant variant = {.side = SV_SIDE_CANDIDATE, .fresh = outcome != &suite->candidate};
    if (!suite->check->timeout_ms && sv_outcome_finished(&suite->base))
        variant.timeout_ms = GRACE_MS + 10 * (int)suite->base.job.wall_ms;
    sv_exam_announce(exam, "%s on the candidate: %s", sv_check_names[suite->check->kind],
                     suite->check->command);
    return sv_exam_run(exam, suite->check, &variant, outcome, err);
}

static int retry(hearing *h, sv_outcome *again, sv_error *err)
{
    sv_outcome_free(again);
    if (run_candidate(h->exam, h->suite, again, err) < 0)
        return -1;
    const sv_tests *first = &h->suite->candidate.tests;
    for (size_t i = 0; i < first->count; i++) {
        const sv_test *test = first->items[i];
        const sv_test *later = sv_tests_find(&again->tests, test->name);
        bool passes = later ? sv_steady_passes(again, test->name) : sv_outcome_passed(again);
        if (test->counts[SV_TEST_FAILED] > 0 && passes)
            sv_map_insert(&h->recovered, test->name);
    }
    return 0;
}

/* A test that is flaky on the base costs nothing, once the candidate is seen to pass it. */
static int give_chances(hearing *h, sv_error *err)
{
    SV_AUTO(sv_outcome) again = {0};
    for (int i = 0; i < EXTRA_CHANCES && count_charged(h, true) > 0; i++)
        if (retry(h, &again, err) < 0)
            return -1;
    return 0;
}

/* Only tests that the base has can be flaky there, and the answer matters only if all are. */
static bool may_be_unlucky(const hearing *h)
{
    const sv_tests *tests = &h->suite->candidate.tests;
    size_t steady = 0;
    for (size_t i = 0; i < tests->count; i++) {
        const sv_test *test = tests->items[i];
        if (!sv_test_newly_fails(test, &h->suite->base.tests))
            continue;
        steady += !sv_map_find(&h->recovered, test->name);
        if (!sv_tests_find(&h->suite->base.tests, test->name))
            return false;
    }
    return steady <= MAX_UNLUCKY;
}

static int hear_tests(hearing *h, sv_error *err)
{
    int reruns = !may_be_unlucky(h) ? 0 : h->recovered.table.count > 0 ? BASE_RERUNS : 1;
    for (int i = 0; i < reruns && count_charged(h, false) > 0; i++)
        if (sv_steady_rerun_base(h->exam, h->suite, h->unsteady, err) < 0)
            return -1;
    return count_charged(h, false) > 0 ? 0 : give_chances(h, err);
}

/* A run that names no failure cannot be excused test by test, so it always waits. */
static void report_unnamed(const hearing *h, const sv_outcome *again)
{
    const sv_suite *suite = h->suite;
    if (sv_outcome_worse(again, &suite->base)) {
        report_run(h->exam, suite, &suite->candidate);
        return;
    }
    SV_AUTO_FREE char *ending = sv_outcome_describe(&suite->candidate);
    sv_report_add(h->exam->report, &sv_evidence[SV_EVIDENCE_FLAKY_TEST], NULL, 0,
                  "`%s` passed only on a second run; first it %s", suite->check->command, ending);
}

/* Leaves *result as it is if the run turns out to be no worse than the base's. */
static int judge_regression(hearing *h, sv_result *result, sv_error *err)
{
    const sv_suite *suite = h->suite;
    const sv_outcome *first = &suite->candidate;
    if (first->job.ending == SV_JOB_TIMED_OUT || first->job.ending == SV_JOB_FLOODED) {
        report_run(h->exam, suite, first);
        *result = sv_outcome_failure(first);
        return 0;
    }
    if (sv_setup_excuses(h->exam, first, &suite->base)) {
        *result = SV_RESULT_UNMEASURED;
        return 0;
    }

    SV_AUTO(sv_outcome) again = {0};
    bool named = sv_outcome_count_new_failures(first, &suite->base) > 0;
    bool decided = named && sv_report_ceiling(h->exam->report) <= SV_CAP_SANDBOX;
    if (!decided && (retry(h, &again, err) < 0 || (named && hear_tests(h, err) < 0)))
        return -1;
    if (count_charged(h, false) + count_charged(h, true) > 0)
        report_tests(h);
    else if (!named || !sv_outcome_finished(first))
        report_unnamed(h, &again);
    else
        return 0;
    *result = sv_outcome_failure(first);
    return 0;
}

/* The base's failure may have been chance, and the candidate's not. */
static int question_old_failures(hearing *h, sv_result *result, sv_error *err)
{
    const sv_suite *suite = h->suite;
    if (suite->candidate.tests.totals[SV_TEST_FAILED] == 0 ||
        !sv_subjects_alter_code(&h->exam->subjects) ||
        sv_report_ceiling(h->exam->report) <= SV_CAP_REVIEW)
        return 0;
    if (sv_steady_rerun_base(h->exam, suite, h->unsteady, err) < 0 || give_chances(h, err) < 0)
        return -1;
    if (count_charged(h, true) > 0) {
        report_tests(h);
        *result = SV_RESULT_FAILED;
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

/* Whether a red run shows all that fails: no failure is nameless, and none ended it early. */
static bool tells_all(const sv_suite *suite)
{
    const sv_outcome *outcome = &suite->candidate;
    const sv_test *unnamed = sv_tests_find(&outcome->tests, SV_TEST_UNNAMED);
    return !(unnamed && unnamed->counts[SV_TEST_FAILED] > 0) &&
           (suite->check->runners < 2 || outcome->reports >= suite->check->runners) &&
           !sv_scan_finds("\\s--?(?:bail|failfast)(?![\\w-]|[= ](?:0|false))",
                          suite->check->script) &&
           !sv_scan_finds("^!+ stopping after \\d+ failures", outcome->text);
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
    if (sv_outcome_finished(outcome) && passed > 0 && outcome->tests.totals[SV_TEST_FAILED] > 0 &&
        tells_all(suite)) {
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

static int run_suite(sv_exam *exam, sv_suite *suite, sv_map *unsteady, sv_error *err)
{
    if (sv_exam_run_side(exam, suite->check, SV_SIDE_BASE, &suite->base, err) < 0 ||
        run_candidate(exam, suite, &suite->candidate, err) < 0)
        return -1;

    SV_AUTO(hearing) h = {.exam = exam, .suite = suite, .unsteady = unsteady};
    sv_result result = SV_RESULT_PASSED;
    bool worse = sv_outcome_worse(&suite->candidate, &suite->base);
    if ((worse ? judge_regression : question_old_failures)(&h, &result, err) < 0)
        return -1;
    if (result == SV_RESULT_PASSED) {
        result = judge_steady(exam, suite);
        if (result == SV_RESULT_UNMEASURED && suite->check->related && behaviour_changed(exam))
            sv_exam_note_unmeasured(exam, suite->check, &suite->candidate);
    }
    sv_exam_record(exam, suite->check, &suite->candidate, result);
    return 0;
}

int sv_suites_run(sv_exam *exam, sv_map *unsteady, sv_error *err)
{
    bool covered = false;
    for (size_t i = 0; i < exam->plan.count; i++) {
        const sv_check *check = &exam->plan.checks[i];
        if (!sv_check_runs_tests(check))
            continue;
        sv_suite *suite = SV_APPEND(exam->suites, exam->suite_count);
        suite->check = check;
        if (run_suite(exam, suite, unsteady, err) < 0)
            return -1;
        covered = covered || suite->measured || check->related;
    }
    if (!covered && behaviour_changed(exam))
        sv_report_add(exam->report, &sv_evidence[SV_EVIDENCE_NO_TESTS], NULL, 0,
                      "there is no test to run on this change");
    return 0;
}
