/* performanceImpact: the benchmark if there is one, else the CPU time of the same tests. */
#include "scorer/evidence/catalog.h"
#include "scorer/evidence/judge.h"
#include "scorer/evidence/timing.h"
#include "scorer/steps.h"

#define REVIEW_PERCENT 10
#define CPU_REPEATS 2

/* Times both sides once more. If either fails, *last is that run. */
static int run_round(sv_exam *exam, const sv_check *check, sv_timings *t, sv_outcome *last,
                     sv_error *err)
{
    sv_exam_announce(exam, "benchmark, round %zu: %s", t->rounds + 1, check->command);
    int64_t ms[SV_SIDES];
    for (size_t turn = 0; turn < SV_SIDES; turn++) {
        /* They take turns to go first, so that a load which rises or falls favours neither. */
        sv_tree_side side = (sv_tree_side)((turn + t->rounds) % SV_SIDES);
        sv_variant variant = {.side = side, .warm = true, .fresh = true};
        sv_outcome_free(last);
        if (sv_exam_run(exam, check, &variant, last, err) < 0)
            return -1;
        if (!sv_outcome_succeeded(last))
            return 0;
        ms[side] = last->job.wall_ms;
    }
    sv_timings_add(t, ms[SV_SIDE_BASE], ms[SV_SIDE_CANDIDATE]);
    return 0;
}

static int run_benchmark(sv_exam *exam, const sv_check *check, sv_error *err)
{
    sv_timings t = {0};
    SV_AUTO(sv_outcome) last = {0};
    while (!sv_timings_settled(&t)) {
        if (run_round(exam, check, &t, &last, err) < 0)
            return -1;
        if (!sv_outcome_succeeded(&last)) {
            sv_exam_record(exam, check, &last, SV_RESULT_UNMEASURED);
            sv_exam_note_unmeasured(exam, check, &last);
            return 0;
        }
    }

    int percent = sv_timings_slowdown(&t);
    sv_exam_record(exam, check, &last,
                   percent < SV_TIMING_STEP ? SV_RESULT_PASSED : SV_RESULT_FAILED);
    if (percent < SV_TIMING_STEP) {
        sv_report_praise(exam->report, "The benchmark is no slower.");
        return 0;
    }
    sv_finding *finding =
        sv_report_add(exam->report, &sv_evidence[SV_EVIDENCE_BENCHMARK_SLOWER], NULL, 0,
                      "the benchmark is %d%% slower, beyond noise: %lld ms against %lld ms",
                      percent, (long long)t.candidate[0], (long long)t.base[0]);
    finding->deduction = percent / SV_TIMING_STEP;
    finding->cap = percent >= REVIEW_PERCENT ? SV_CAP_REVIEW : SV_CAP_NONE;
    return 0;
}

/* Lowers each side's time to that of one more run. The base gets the same files written anew, so
 * that both sides compile as much. */
static int time_again(sv_exam *exam, const sv_suite *suite, const sv_overrides *old_tests,
                      int64_t ms[SV_SIDES], sv_error *err)
{
    SV_AUTO(sv_overrides) rewritten = {0};
    for (size_t i = 0; i < exam->subjects.count; i++) {
        const sv_subject *subject = &exam->subjects.items[i];
        if (subject->file->before.data && (exam->plan.compiles || sv_subject_tests(subject)))
            *SV_APPEND(rewritten.items, rewritten.count) =
                (sv_override){subject->file, subject->file->before};
    }
    sv_exam_announce(exam, "timing the tests again: %s", suite->check->command);
    for (size_t side = 0; side < SV_SIDES; side++) {
        const sv_overrides *overrides = side == SV_SIDE_BASE ? &rewritten : old_tests;
        sv_variant variant = {.side = (sv_tree_side)side,
                              .overrides = overrides->items,
                              .override_count = overrides->count,
                              .fresh = true};
        SV_AUTO(sv_outcome) outcome = {0};
        if (sv_exam_run(exam, suite->check, &variant, &outcome, err) < 0)
            return -1;
        /* A run that broke off early is no measure, so the first stands in for it. */
        const sv_outcome *first = side == SV_SIDE_BASE   ? &suite->base
                                  : suite->has_old_tests ? &suite->old_tests
                                                         : &suite->candidate;
        bool whole = outcome.tests.count == first->tests.count &&
                     sv_outcome_succeeded(&outcome) == sv_outcome_succeeded(first);
        ms[side] = SV_MIN(ms[side], (whole ? &outcome : first)->job.cpu_ms);
    }
    return 0;
}

static int compare_cpu_time(sv_exam *exam, const sv_suite *suite, const sv_overrides *old_tests,
                            sv_error *err)
{
    const sv_outcome *first = suite->has_old_tests ? &suite->old_tests : &suite->candidate;
    bool comparable = (suite->has_old_tests || old_tests->count == 0) &&
                      first->tests.count == suite->base.tests.count &&
                      sv_outcome_succeeded(first) == sv_outcome_succeeded(&suite->base);
    if (!suite->measured || !comparable ||
        !sv_timing_doubled(first->job.cpu_ms, suite->base.job.cpu_ms))
        return 0;

    /* The first runs only raise the question: one may be recalled, or have filled a cache. */
    int64_t ms[SV_SIDES] = {INT64_MAX, INT64_MAX};
    for (int i = 0; i < CPU_REPEATS; i++) {
        if (time_again(exam, suite, old_tests, ms, err) < 0)
            return -1;
        if (!sv_timing_doubled(ms[SV_SIDE_CANDIDATE], ms[SV_SIDE_BASE]))
            return 0;
    }
    sv_finding *finding =
        sv_report_add(exam->report, &sv_evidence[SV_EVIDENCE_TESTS_SLOWER], NULL, 0,
                      "the same tests take %lld ms of CPU time, against %lld ms on the base",
                      (long long)ms[SV_SIDE_CANDIDATE], (long long)ms[SV_SIDE_BASE]);
    if (ms[SV_SIDE_CANDIDATE] >= 4 * ms[SV_SIDE_BASE])
        finding->deduction = sv_components[SV_COMPONENT_PERFORMANCE].points;
    return 0;
}

int sv_performance_run(sv_exam *exam, sv_error *err)
{
    if (!sv_subjects_alter_code(&exam->subjects))
        return 0;
    for (size_t i = 0; i < exam->plan.count; i++)
        if (exam->plan.checks[i].kind == SV_CHECK_BENCHMARK)
            return run_benchmark(exam, &exam->plan.checks[i], err);

    if (sv_report_is_off(exam->report, &sv_evidence[SV_EVIDENCE_TESTS_SLOWER]))
        return 0;
    SV_AUTO(sv_overrides) old_tests = {0};
    sv_judge_old_tests(exam, &old_tests);
    for (size_t i = 0; i < exam->suite_count; i++)
        if (compare_cpu_time(exam, &exam->suites[i], &old_tests, err) < 0)
            return -1;
    return 0;
}
