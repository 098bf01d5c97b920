/* performanceImpact: the benchmark if there is one, else the CPU time of the same tests. */
#include "scorer/evidence/catalog.h"
#include "scorer/steps.h"

#define MIN_ROUNDS 3
#define MAX_ROUNDS 7
#define STEP_PERCENT 5
#define REVIEW_PERCENT 10
/* Starting a jail varies by this much. */
#define JITTER_MS 15
/* Less CPU time than this can double by chance. */
#define MIN_EXTRA_CPU_MS 250

typedef struct {
    int64_t ms[SV_SIDES][MAX_ROUNDS]; /* each side's, ascending */
    size_t rounds;
} timings;

static void insert_sorted(int64_t *times, size_t count, int64_t ms)
{
    for (; count > 0 && times[count - 1] > ms; count--)
        times[count] = times[count - 1];
    times[count] = ms;
}

/* Other work only ever adds time, so the fastest runs are compared. The noise is how far the
 * base's median lies above its fastest. */
static int percent_slower(const timings *t)
{
    const int64_t *base = t->ms[SV_SIDE_BASE];
    int64_t noise = SV_MAX(base[t->rounds / 2] - base[0], JITTER_MS);
    int64_t extra = t->ms[SV_SIDE_CANDIDATE][0] - base[0] - noise;
    return extra > 0 ? (int)SV_MIN(100 * extra / SV_MAX(base[0], 1), 1000000) : 0;
}

/* Times both sides once more. If either fails, *last is that run. */
static int run_round(sv_exam *exam, const sv_check *check, timings *t, sv_outcome *last,
                     sv_error *err)
{
    sv_exam_announce(exam, "benchmark, round %zu: %s", t->rounds + 1, check->command);
    for (size_t side = 0; side < SV_SIDES; side++) {
        sv_variant variant = {.side = (sv_side)side, .warm = true};
        sv_outcome_free(last);
        if (sv_exam_run(exam, check, &variant, last, err) < 0)
            return -1;
        if (!sv_outcome_succeeded(last))
            return 0;
        insert_sorted(t->ms[side], t->rounds, last->job.wall_ms);
    }
    t->rounds++;
    return 0;
}

static int run_benchmark(sv_exam *exam, const sv_check *check, sv_error *err)
{
    timings t = {0};
    SV_AUTO(sv_outcome) last = {0};
    while (t.rounds < MIN_ROUNDS || (t.rounds < MAX_ROUNDS && percent_slower(&t) >= STEP_PERCENT)) {
        if (run_round(exam, check, &t, &last, err) < 0)
            return -1;
        if (!sv_outcome_succeeded(&last)) {
            sv_exam_record(exam, check, &last, SV_RESULT_UNMEASURED);
            sv_exam_note_unmeasured(exam, check, &last);
            return 0;
        }
    }

    int percent = percent_slower(&t);
    sv_exam_record(exam, check, &last,
                   percent < STEP_PERCENT ? SV_RESULT_PASSED : SV_RESULT_FAILED);
    if (percent < STEP_PERCENT) {
        sv_report_praise(exam->report, "The benchmark is no slower.");
        return 0;
    }
    sv_finding *finding = sv_report_add(
        exam->report, &sv_evidence[SV_EVIDENCE_BENCHMARK_SLOWER], NULL, 0,
        "the benchmark is %d%% slower, beyond noise: %lld ms against %lld ms", percent,
        (long long)t.ms[SV_SIDE_CANDIDATE][0], (long long)t.ms[SV_SIDE_BASE][0]);
    finding->deduction = percent / STEP_PERCENT;
    finding->cap = percent >= REVIEW_PERCENT ? SV_CAP_REVIEW : SV_CAP_NONE;
    return 0;
}

static bool doubled(const sv_outcome *now, const sv_outcome *before)
{
    return now->job.cpu_ms >= 2 * before->job.cpu_ms &&
           now->job.cpu_ms - before->job.cpu_ms >= MIN_EXTRA_CPU_MS;
}

static int compare_cpu_time(sv_exam *exam, const sv_suite *suite, const sv_variant *same_tests,
                            sv_error *err)
{
    const sv_outcome *first = suite->has_old_tests ? &suite->old_tests : &suite->candidate;
    bool comparable = (suite->has_old_tests || same_tests->override_count == 0) &&
                      first->tests.count == suite->base.tests.count &&
                      sv_outcome_succeeded(first) == sv_outcome_succeeded(&suite->base);
    if (!suite->measured || !comparable || !doubled(first, &suite->base))
        return 0;

    /* The base gets the same files written anew, so that both sides compile as much. */
    SV_AUTO_FREE sv_override *rewritten = NULL;
    sv_variant base_variant = {.side = SV_SIDE_BASE};
    for (size_t i = 0; i < same_tests->override_count; i++)
        if (same_tests->overrides[i].contents.mode)
            *SV_APPEND(rewritten, base_variant.override_count) = same_tests->overrides[i];
    base_variant.overrides = rewritten;

    SV_AUTO(sv_outcome) base = {0};
    SV_AUTO(sv_outcome) again = {0};
    sv_exam_announce(exam, "timing the tests again: %s", suite->check->command);
    if (sv_exam_run(exam, suite->check, &base_variant, &base, err) < 0 ||
        sv_exam_run(exam, suite->check, same_tests, &again, err) < 0)
        return -1;
    if (!doubled(&again, &base))
        return 0;

    sv_finding *finding =
        sv_report_add(exam->report, &sv_evidence[SV_EVIDENCE_TESTS_SLOWER], NULL, 0,
                      "the same tests take %lld ms of CPU time, against %lld ms on the base",
                      (long long)again.job.cpu_ms, (long long)base.job.cpu_ms);
    if (again.job.cpu_ms >= 4 * base.job.cpu_ms)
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

    size_t count;
    SV_AUTO_FREE sv_override *overrides = sv_judge_old_tests(exam, &count);
    sv_variant same_tests = {SV_SIDE_CANDIDATE, overrides, .override_count = count};
    for (size_t i = 0; i < exam->suite_count; i++)
        if (compare_cpu_time(exam, &exam->suites[i], &same_tests, err) < 0)
            return -1;
    return 0;
}
