#include "scorer/evidence/probe.h"

#include <string.h>

#include "lib/clock.h"
#include "lib/text.h"
#include "scorer/evidence/steady.h"
#include "scorer/source/scan.h"

#define MIN_BUDGET_MS (300 * 1000)
#define MAX_BUDGET_MS (900 * 1000)
#define BUDGET_IN_RUNS 40
/* A suite this quick can afford more repeats. */
#define QUICK_MS 3000
/* So that a flaky test gains next to nothing from a second chance. */
#define DOUBTED_REPEATS 2
/* A claim keeps its run in memory. */
#define MAX_CLAIMS 256
#define MAX_CLAIM_OUTPUT (1U << 20)

#define DOES_NOT_COMPILE                                                                           \
    ":\\d+:\\d+: (?:fatal )?error|undefined reference|No rule to make target|could not compile|"   \
    "\\[(?:build|setup) failed\\]|error TS\\d+|\\b(?:Syntax|Indentation)Error\\b|syntax error|"    \
    "Transform failed|\\.java:\\d+: error|COMPILATION ERROR|error CS\\d+"

/* Such failures show that a test names the new code, not that it checks what the code does. */
static const char *const weak[] = {
    [SV_PROBE_FAULT] = DOES_NOT_COMPILE,
    [SV_PROBE_REVERT] = DOES_NOT_COMPILE
    "|\\b(?:Import|ModuleNotFound|Name|Reference|NoMethod|Load)Error\\b|"
    "AttributeError: .* has no attribute|unexpected keyword argument|positional arguments? but|"
    "is not a (?:function|constructor)|Cannot find (?:module|package)|does not provide an export|"
    "Failed to (?:load|resolve)|command not found|: not found|Undefined subroutine",
};

sv_prober sv_prober_start(sv_exam *exam, sv_map *unsteady)
{
    int64_t run_ms = 0;
    for (size_t i = 0; i < exam->suite_count; i++)
        run_ms += exam->suites[i].candidate.job.wall_ms;
    int64_t budget = SV_MIN(SV_MAX(BUDGET_IN_RUNS * run_ms, MIN_BUDGET_MS), MAX_BUDGET_MS);
    return (sv_prober){exam, unsteady, .deadline = sv_time_monotonic_ms() + budget};
}

void sv_prober_free(sv_prober *prober)
{
    sv_map_free(&prober->relied_on);
    sv_claims_free(&prober->claims);
}

static bool tells(const sv_prober *prober, const sv_suite *suite, const sv_outcome *outcome,
                  const sv_test *test, sv_probe_kind kind)
{
    return test && sv_steady_newly_fails(prober->unsteady, test, &suite->candidate) &&
           !sv_scan_finds(weak[kind], sv_outcome_detail(outcome, test));
}

static sv_reaction classify(const sv_prober *prober, const sv_suite *suite,
                            const sv_outcome *outcome, sv_probe_kind kind)
{
    if (outcome->unbuilt)
        return SV_PROBE_NOT_LOADED;
    if (!sv_steady_worse(prober->unsteady, outcome, &suite->candidate))
        return SV_PROBE_UNNOTICED;
    for (size_t i = 0; i < outcome->tests.count; i++)
        if (tells(prober, suite, outcome, outcome->tests.items[i], kind))
            return SV_PROBE_NOTICED;
    return sv_scan_finds(weak[kind], outcome->text) ||
                   (sv_outcome_finished(outcome) &&
                    sv_outcome_count_new_failures(outcome, &suite->candidate) > 0)
               ? SV_PROBE_NOT_LOADED
               : SV_PROBE_NOTICED;
}

/* Whether two failing runs of one variant fail alike. */
static bool agree(sv_prober *prober, const sv_suite *suite, const sv_outcome *first,
                  const sv_outcome *again, sv_probe_kind kind)
{
    bool named = false;
    bool same = false;
    for (size_t i = 0; i < first->tests.count; i++) {
        const sv_test *test = first->tests.items[i];
        if (!tells(prober, suite, first, test, kind))
            continue;
        named = true;
        if (!tells(prober, suite, again, sv_tests_find(&again->tests, test->name), kind))
            continue;
        same = true;
        prober->broke_green |= sv_steady_passes(&suite->base, test->name);
        sv_map_insert(&prober->relied_on, test->name);
    }
    prober->broke_green |= !named;
    return same || !named;
}

/* One failure vouches for a whole file that is put back, so that deserves the most care. A slow
 * suite need not prove again a test that has already failed twice alike. */
static int repeats_for(const sv_prober *prober, const sv_suite *suite, const sv_outcome *first,
                       sv_probe_kind kind)
{
    bool quick = suite->candidate.job.wall_ms < QUICK_MS;
    if (kind == SV_PROBE_REVERT)
        return quick ? 2 : 1;
    for (size_t i = 0; i < first->tests.count && !quick; i++) {
        const sv_test *test = first->tests.items[i];
        if (sv_map_find(&prober->relied_on, test->name) && tells(prober, suite, first, test, kind))
            return 0;
    }
    return 1;
}

static int repeat(sv_prober *prober, const sv_suite *suite, const sv_variant *variant,
                  const sv_outcome *first, sv_probe_kind kind, int repeats, sv_reaction *seen,
                  sv_error *err)
{
    for (int i = 0; i < repeats && *seen == SV_PROBE_NOTICED; i++) {
        SV_AUTO(sv_outcome) again = {0};
        if (sv_exam_run(prober->exam, suite->check, variant, &again, err) < 0)
            return -1;
        sv_steady_compare(prober->unsteady, first, &again);
        *seen = classify(prober, suite, &again, kind);
        if (*seen == SV_PROBE_NOTICED && !agree(prober, suite, first, &again, kind))
            *seen = SV_PROBE_UNNOTICED;
    }
    return 0;
}

static bool defer(sv_prober *prober, const sv_suite *suite, const sv_variant *variant,
                  sv_outcome *first, sv_probe_kind kind)
{
    sv_strings witnesses = {0};
    if (!prober->defers || variant->override_count != 1 || prober->claims.count == MAX_CLAIMS ||
        (first->text && strlen(first->text) > MAX_CLAIM_OUTPUT))
        return false;
    for (size_t i = 0; i < first->tests.count; i++)
        if (tells(prober, suite, first, first->tests.items[i], kind))
            sv_strings_add(&witnesses, first->tests.items[i]->name);
    if (witnesses.count)
        sv_claims_add(&prober->claims, suite, (int)kind, variant, first)->witnesses = witnesses;
    return witnesses.count > 0;
}

static int try_suite(sv_prober *prober, const sv_suite *suite, const sv_variant *variant,
                     sv_probe_kind kind, sv_reaction *seen, sv_error *err)
{
    SV_AUTO(sv_outcome) first = {0};
    if (sv_exam_run(prober->exam, suite->check, variant, &first, err) < 0)
        return -1;
    *seen = classify(prober, suite, &first, kind);
    if (*seen != SV_PROBE_NOTICED || defer(prober, suite, variant, &first, kind))
        return 0;
    return repeat(prober, suite, variant, &first, kind, repeats_for(prober, suite, &first, kind),
                  seen, err);
}

static void keep_repeating(const sv_prober *prober, sv_claim *claim, const sv_outcome *again)
{
    sv_strings kept = {0};
    for (size_t i = 0; i < claim->witnesses.count; i++) {
        const sv_test *test = sv_tests_find(&again->tests, claim->witnesses.items[i]);
        if (tells(prober, claim->suite, again, test, (sv_probe_kind)claim->kind))
            sv_strings_add(&kept, test->name);
    }
    sv_strings_free(&claim->witnesses);
    claim->witnesses = kept;
}

/* Settles the members whose witnesses fail every time. The others are left with none, so that each
 * is repeated alone: another's variant may have been in its way. */
static int repeat_together(sv_prober *prober, const sv_group *group, int repeats, sv_error *err)
{
    sv_variant variant = group->members[0]->variant;
    variant.overrides = group->overrides;
    variant.override_count = group->count;
    variant.hasty = false;
    SV_AUTO(sv_outcome) last = {0};
    while (repeats-- > 0) {
        SV_AUTO(sv_outcome) before = last;
        last = (sv_outcome){0};
        if (sv_exam_run(prober->exam, group->members[0]->suite->check, &variant, &last, err) < 0)
            return -1;
        sv_steady_compare(prober->unsteady, &before, &last);
        for (size_t i = 0; i < group->count; i++)
            keep_repeating(prober, group->members[i], &last);
    }
    for (size_t i = 0; i < group->count; i++) {
        sv_claim *claim = group->members[i];
        claim->settled = claim->witnesses.count > 0;
        claim->doubted = !claim->settled;
        for (size_t j = 0; j < claim->witnesses.count; j++)
            sv_map_insert(&prober->relied_on, claim->witnesses.items[j]);
    }
    return 0;
}

static int confirm_claim(sv_prober *prober, size_t index, bool *held, sv_error *err)
{
    sv_claim *claim = &prober->claims.items[index];
    sv_probe_kind kind = (sv_probe_kind)claim->kind;
    int repeats = repeats_for(prober, claim->suite, &claim->first, kind);
    sv_group group = repeats ? sv_claims_group(&prober->claims, index) : (sv_group){0};
    if (group.count > 1 && repeat_together(prober, &group, repeats, err) < 0)
        return -1;
    if (claim->settled)
        return 0;
    repeats += claim->doubted ? DOUBTED_REPEATS : 0;
    claim->variant.overrides = &claim->override;
    sv_reaction seen = classify(prober, claim->suite, &claim->first, kind);
    if (repeat(prober, claim->suite, &claim->variant, &claim->first, kind, repeats, &seen, err) < 0)
        return -1;
    *held = seen == SV_PROBE_NOTICED;
    return 0;
}

int sv_probe_confirm(sv_prober *prober, bool *held, sv_error *err)
{
    *held = true;
    for (size_t i = 0; i < prober->claims.count && *held; i++) {
        const sv_claim *claim = &prober->claims.items[i];
        if (claim->settled)
            continue;
        sv_exam_announce(prober->exam, "whether the tests of %s fail again",
                         claim->override.file->path);
        *held = sv_time_monotonic_ms() <= prober->deadline;
        if (*held && confirm_claim(prober, i, held, err) < 0)
            return -1;
    }
    sv_claims_free(&prober->claims);
    return 0;
}

int sv_probe_run(sv_prober *prober, const sv_overrides *overrides, sv_probe_kind kind,
                 sv_reaction *seen, sv_error *err)
{
    *seen = SV_PROBE_UNNOTICED;
    prober->broke_green = false;
    for (size_t i = 0; i < prober->exam->suite_count && *seen < SV_PROBE_NOTICED; i++) {
        const sv_suite *suite = &prober->exam->suites[i];
        if (!suite->measured)
            continue;
        sv_variant variant = {
            .side = SV_SIDE_CANDIDATE,
            .overrides = overrides->items,
            .override_count = overrides->count,
            .timeout_ms = sv_suite_patience(suite),
            .hasty = kind == SV_PROBE_FAULT && sv_outcome_passed(&suite->candidate) &&
                     prober->unsteady->table.count == 0,
        };
        sv_reaction reaction = SV_PROBE_OUT_OF_TIME;
        if (sv_time_monotonic_ms() <= prober->deadline &&
            try_suite(prober, suite, &variant, kind, &reaction, err) < 0)
            return -1;
        *seen = SV_MAX(*seen, reaction);
    }
    prober->relied |= *seen == SV_PROBE_NOTICED || *seen == SV_PROBE_NOT_LOADED;
    return 0;
}

/* A test may have shown itself unsteady only after a probe had believed it. */
static bool relies_on_steady(const sv_prober *prober)
{
    size_t cursor = 0;
    for (const sv_map_entry *test; (test = sv_map_next(&prober->relied_on, &cursor));)
        if (sv_map_find(prober->unsteady, test->key))
            return false;
    return true;
}

int sv_probe_control(sv_prober *prober, bool *sound, sv_error *err)
{
    *sound = true;
    for (size_t i = 0; i < prober->exam->suite_count && prober->relied && *sound; i++) {
        const sv_suite *suite = &prober->exam->suites[i];
        if (!suite->measured)
            continue;
        SV_AUTO(sv_outcome) outcome = {0};
        sv_variant variant = {
            .side = SV_SIDE_CANDIDATE, .timeout_ms = sv_suite_patience(suite), .fresh = true};
        sv_exam_announce(prober->exam, "the tests once more: %s", suite->check->command);
        if (sv_exam_run(prober->exam, suite->check, &variant, &outcome, err) < 0)
            return -1;
        *sound = !sv_steady_worse(prober->unsteady, &outcome, &suite->candidate);
    }
    *sound = *sound && relies_on_steady(prober);
    return 0;
}
