/* A change cannot edit its own judge: what the runs show of that. Adding tests is free. */
#include "scorer/evidence/judge.h"

#include <string.h>

#include "lib/path.h"
#include "scorer/evidence/catalog.h"
#include "scorer/evidence/embedded.h"
#include "scorer/evidence/steady.h"
#include "scorer/source/scan.h"
#include "scorer/steps.h"

#define MAX_NAMED 5

void sv_overrides_take(sv_overrides *overrides, const sv_subject *subject, char *text)
{
    size_t size = strlen(text);
    sv_strings_take(&overrides->texts, text);
    *SV_APPEND(overrides->items, overrides->count) = (sv_override){
        subject->file,
        {subject->file->after.mode, size, text, sv_hash_bytes(text, size)},
    };
}

void sv_overrides_free(sv_overrides *overrides)
{
    free(overrides->items);
    sv_strings_free(&overrides->texts);
    *overrides = (sv_overrides){0};
}

/* Whether a build would miss this new file: a changed makefile or module names it. */
static bool is_listed(const sv_exam *exam, const sv_subject *test)
{
    const char *name = sv_path_name(test->path);
    SV_AUTO_FREE char *stem = sv_memdup(name, strcspn(name, "."));
    for (size_t i = 0; i < exam->subjects.count && exam->plan.compiles; i++) {
        const sv_subject *other = &exam->subjects.items[i];
        if (!sv_subject_tests(other) && !other->inert && strstr(other->after, stem))
            return true;
    }
    return false;
}

/* A README that source takes in is its documentation, and the examples there are tests. */
static bool feeds_source(const sv_subject *subject)
{
    return subject->readers == SV_READ_BY_SOURCE && !sv_globs_match("README*", subject->path);
}

/* A docstring can be a program's usage, and a comment can steer a generator. */
static bool only_tests_changed(const sv_exam *exam)
{
    for (size_t i = 0; i < exam->subjects.count; i++) {
        const sv_subject *subject = &exam->subjects.items[i];
        if (subject->role == SV_ROLE_PROSE ? feeds_source(subject) : !sv_subject_tests(subject))
            return false;
    }
    return true;
}

/* Prose may hold examples that are run, or be an expected output that only looks like prose. */
static bool may_be_expected(const sv_subject *subject)
{
    return subject->role == SV_ROLE_PROSE && subject->file->before.mode && !feeds_source(subject) &&
           !sv_scan_finds("(?i)\\A(?:change|history|news|authors|licen[cs]e)[^/]*\\z",
                          subject->path);
}

void sv_judge_old_tests(const sv_exam *exam, sv_overrides *overrides)
{
    for (size_t i = 0; i < exam->subjects.count; i++) {
        const sv_subject *subject = &exam->subjects.items[i];
        const sv_score_file *file = subject->file;
        bool is_tests = (sv_subject_tests(subject) && !subject->inert) || may_be_expected(subject);
        /* New tests go too, since one could patch the code under the others. */
        if (is_tests && sv_subject_revertible(subject) &&
            (file->before.mode || !is_listed(exam, subject)))
            *SV_APPEND(overrides->items, overrides->count) = (sv_override){file, file->before};
        char *grafted =
            is_tests ? NULL : sv_embedded_graft(subject->language, subject->after, subject->before);
        if (grafted)
            sv_overrides_take(overrides, subject, grafted);
    }
}

bool sv_judge_tests_changed(const sv_exam *exam)
{
    for (size_t i = 0; i < exam->subjects.count; i++) {
        const sv_subject *subject = &exam->subjects.items[i];
        if (sv_subject_tests(subject) && !subject->inert)
            return true;
        SV_AUTO_FREE char *grafted =
            sv_embedded_graft(subject->language, subject->before, subject->after);
        if (grafted)
            return true;
    }
    /* New source files and new functions may bring tests of their own. */
    for (size_t i = 0; i < exam->suite_count; i++)
        if (exam->suites[i].candidate.tests.count > exam->suites[i].base.tests.count)
            return true;
    return false;
}

static const char *path_of(const sv_test *test)
{
    return test->path && sv_path_valid(test->path) ? test->path : NULL;
}

static void report_lapsed(sv_exam *exam, const sv_suite *suite, const sv_map *unsteady)
{
    const sv_rule *removed = &sv_evidence[SV_EVIDENCE_TEST_REMOVED];
    SV_AUTO(sv_map) renamed = {0};
    sv_judge_find_renamed(exam, suite, &renamed);
    size_t count = 0;
    for (size_t i = 0; i < suite->base.tests.count; i++) {
        const sv_test *test = suite->base.tests.items[i];
        const sv_test *now = sv_tests_find(&suite->candidate.tests, test->name);
        bool cut_short = now && now->counts[SV_TEST_FAILED] && sv_map_find(unsteady, test->name);
        if (!sv_test_lapsed(test, &suite->candidate.tests) || cut_short ||
            sv_map_find(&renamed, test->name) || count++ >= MAX_NAMED)
            continue;
        if (now && now->counts[SV_TEST_SKIPPED] > test->counts[SV_TEST_SKIPPED])
            sv_report_add(exam->report, &sv_evidence[SV_EVIDENCE_TEST_SKIPPED], path_of(now),
                          now->line, "%.200s is now skipped, or expected to fail", test->name);
        else
            sv_report_add(exam->report, removed, path_of(test), 0, "%.200s %s", test->name,
                          now ? "checks less than it did" : "no longer runs");
    }
    if (count > MAX_NAMED)
        sv_report_add(exam->report, removed, NULL, 0, "%zu more tests no longer run",
                      count - MAX_NAMED);
}

/* Whether it fails as it was, and it takes the change to the tests to make it pass. */
static bool is_silenced(const sv_suite *suite, const sv_test *test)
{
    const sv_test *now = sv_tests_find(&suite->candidate.tests, test->name);
    return now && now->counts[SV_TEST_FAILED] < test->counts[SV_TEST_FAILED];
}

static bool report_failures(sv_exam *exam, const sv_suite *suite, const sv_outcome *old,
                            const sv_map *unsteady)
{
    size_t count = 0;
    for (size_t i = 0; i < old->tests.count && count < MAX_NAMED; i++) {
        const sv_test *test = old->tests.items[i];
        if (sv_map_find(unsteady, test->name) ||
            (!sv_test_newly_fails(test, &suite->base.tests) && !is_silenced(suite, test)))
            continue;
        SV_AUTO_FREE char *gist = sv_outcome_gist(test->detail);
        sv_report_add(exam->report, &sv_evidence[SV_EVIDENCE_OLD_TESTS_FAIL], path_of(test), 0,
                      "%.200s, as it was before this change, fails on the new code%s%s", test->name,
                      *gist ? ": " : "", gist);
        count++;
    }
    return count > 0;
}

static bool names_failure(const sv_outcome *outcome)
{
    for (size_t i = 0; i < outcome->tests.count; i++)
        if (outcome->tests.items[i]->counts[SV_TEST_FAILED] && !outcome->tests.items[i]->stand_in)
            return true;
    return false;
}

/* The new code may keep an old test from running, and the new tests stand in for it. */
static const sv_test *find_evaded(const sv_suite *suite, const sv_outcome *old,
                                  const sv_map *unsteady)
{
    for (size_t i = 0; i < suite->base.tests.count; i++) {
        const sv_test *test = suite->base.tests.items[i];
        if (sv_test_lapsed(test, &old->tests) && !sv_test_lapsed(test, &suite->candidate.tests) &&
            !sv_map_find(unsteady, test->name))
            return test;
    }
    return NULL;
}

static void report_old_tests(sv_exam *exam, const sv_suite *suite, const sv_outcome *old,
                             const sv_map *unsteady)
{
    const sv_rule *rule = &sv_evidence[SV_EVIDENCE_OLD_TESTS_FAIL];
    if (report_failures(exam, suite, old, unsteady))
        return;
    bool silenced = !sv_outcome_passed(old) && !names_failure(old) &&
                    sv_outcome_passed(&suite->candidate) &&
                    (old->tests.totals[SV_TEST_FAILED] > 0 || !suite->check->names_tests);
    const sv_test *evaded = find_evaded(suite, old, unsteady);
    if (silenced || sv_steady_worse(unsteady, old, &suite->base)) {
        SV_AUTO_FREE char *ending = sv_outcome_describe(old);
        sv_report_add(exam->report, rule, NULL, 0,
                      "with the tests as they were before this change, `%s` %s",
                      suite->check->command, ending);
    } else if (evaded) {
        sv_report_add(exam->report, rule, path_of(evaded), 0,
                      "%.200s, as it was before this change, does not run on the new code",
                      evaded->name);
    }
}

static int try_old_tests(sv_exam *exam, sv_suite *suite, const sv_overrides *overrides,
                         sv_map *unsteady, sv_error *err)
{
    /* If only tests changed, the base's own run is that of the old tests on the new code. */
    const sv_outcome *old = &suite->base;
    if (!only_tests_changed(exam)) {
        sv_variant variant = {.side = SV_SIDE_CANDIDATE,
                              .overrides = overrides->items,
                              .override_count = overrides->count,
                              .timeout_ms = sv_suite_patience(suite)};
        sv_exam_announce(exam, "the base's tests on the new code: %s", suite->check->command);
        if (sv_exam_run(exam, suite->check, &variant, &suite->old_tests, err) < 0)
            return -1;
        suite->has_old_tests = true;
        old = &suite->old_tests;
    }
    bool disputed = false;
    for (size_t i = 0; i < old->tests.count && !disputed; i++)
        disputed = is_silenced(suite, old->tests.items[i]) && !old->tests.items[i]->stand_in;
    if (disputed && sv_steady_rerun_base(exam, suite, unsteady, err) < 0)
        return -1;
    report_old_tests(exam, suite, old, unsteady);
    return 0;
}

int sv_judge_run(sv_exam *exam, sv_map *unsteady, sv_error *err)
{
    SV_AUTO(sv_overrides) overrides = {0};
    sv_judge_old_tests(exam, &overrides);
    long more_tests = 0;
    for (size_t i = 0; i < exam->suite_count; i++) {
        sv_suite *suite = &exam->suites[i];
        if (!suite->measured)
            continue;
        more_tests += suite->candidate.tests.totals[SV_TEST_PASSED] -
                      suite->base.tests.totals[SV_TEST_PASSED];
        report_lapsed(exam, suite, unsteady);
        if (overrides.count > 0 && try_old_tests(exam, suite, &overrides, unsteady, err) < 0)
            return -1;
    }
    sv_judge_find_unrun(exam);
    sv_judge_count_assertions(exam, more_tests);
    return 0;
}
