/* The witness: green tests say nothing about lines that they do not check.
 *
 * Each changed file is put back as it was, and a test should fail. If none does, or only because
 * a name is gone, faults are planted in its changed lines for the tests to catch.
 *
 * When the tests are unchanged and pass on the base, they are known to pass without the change.
 * Putting one file back could then only show that it fits the others, so that run is left out.
 */
#include <string.h>

#include "scorer/evidence/catalog.h"
#include "scorer/evidence/embedded.h"
#include "scorer/evidence/hunks.h"
#include "scorer/evidence/mutate.h"
#include "scorer/evidence/probe.h"
#include "scorer/source/scan.h"
#include "scorer/steps.h"

#define FAULTS_PER_FILE 5
#define ATTEMPTS_PER_FILE 10 /* some faults do not compile */
#define TWEAKS_PER_FILE 4
/* New code that new tests name may let one fault through for this many that they catch. */
#define CAUGHT_PER_MISS 3
#define BLOCKS_PER_FILE 10
#define ATTEMPTS_PER_BLOCK 3
#define MAX_REPORTED 5

typedef struct {
    sv_prober prober;
    bool tests_differ; /* they changed, or some fail on the base */
    size_t needed;     /* files that need a witness */
    size_t objections;
    bool only_loaded; /* some file was only seen to load */
    sv_buf added;     /* every line that the change adds to them */
} search;

static void search_free(search *s)
{
    sv_prober_free(&s->prober);
    sv_buf_free(&s->added);
}

/* One file under examination. */
typedef struct {
    search *search;
    const sv_subject *subject;
    bool is_code;
    char *before; /* without the tests that are in it */
    char *after;
    sv_hunks hunks;
    sv_reaction reverted;
    int checked[FAULTS_PER_FILE]; /* the blocks in which the sample's faults were caught */
    size_t caught;
    bool objected;
} inquiry;

static void inquiry_free(inquiry *q)
{
    free(q->before);
    free(q->after);
    sv_hunks_free(&q->hunks);
}

/* The first line of the first edit that is more than a comment. */
static int edited_line(const inquiry *q)
{
    for (size_t i = 0; i < q->hunks.count; i++) {
        const sv_stretch *added = &q->hunks.items[i].added;
        int line = added->line;
        for (size_t j = 0; j < added->size; j++) {
            if (!strchr(" \t\r\n", added->text[j]))
                return line;
            line += added->text[j] == '\n';
        }
    }
    return 0;
}

static sv_finding *object(inquiry *q, int line, const char *message)
{
    q->objected = true;
    q->search->objections++;
    return sv_report_add(q->search->prober.exam->report, &sv_evidence[SV_EVIDENCE_NO_WITNESS],
                         q->subject->path, line ? line : edited_line(q), "%s", message);
}

static int probe(inquiry *q, const sv_overrides *overrides, sv_probe_kind kind, sv_reaction *seen,
                 sv_error *err)
{
    if (sv_probe_run(&q->search->prober, overrides, kind, seen, err) < 0)
        return -1;
    if (*seen == SV_PROBE_OUT_OF_TIME) {
        sv_finding_suggest(object(q, 0, "time ran out before a test noticed this change"),
                           "submit fewer files at a time");
        q->search->objections = MAX_REPORTED;
    }
    return 0;
}

/* Takes the text out of the buffer. */
static int probe_text(inquiry *q, sv_buf *text, sv_reaction *seen, sv_error *err)
{
    SV_AUTO(sv_overrides) overrides = {0};
    sv_overrides_take(&overrides, q->subject, sv_buf_steal(text));
    return probe(q, &overrides, SV_PROBE_FAULT, seen, err);
}

static int revert(inquiry *q, sv_error *err)
{
    const sv_subject *subject = q->subject;
    if (!sv_subject_revertible(subject))
        return 0;
    SV_AUTO(sv_overrides) old = {0};
    char *grafted = subject->file->from
                        ? NULL
                        : sv_embedded_graft(subject->language, subject->before, subject->after);
    if (grafted)
        sv_overrides_take(&old, subject, grafted);
    else
        *SV_APPEND(old.items, old.count) = (sv_override){subject->file, subject->file->before};
    sv_exam_announce(q->search->prober.exam, "the tests without the change to %s", subject->path);
    return probe(q, &old, SV_PROBE_REVERT, &q->reverted, err);
}

static bool repeats_earlier(const inquiry *q, size_t index)
{
    for (size_t i = 0; i < index; i++)
        if (sv_hunks_alike(&q->hunks.items[i], &q->hunks.items[index], q->subject->language))
            return true;
    return false;
}

/* The old form of a tweak is the best mutant that there could be, and a witness for one edit is
 * none for the next. With `known`, the tests are known to pass without the change. */
static int try_tweaks(inquiry *q, bool known, sv_error *err)
{
    /* An operand that is new code is left to the file's witness, if it has one. */
    const char *vouched = q->reverted == SV_PROBE_NOTICED ? q->before : NULL;
    size_t tried = 0;
    for (size_t i = 0; i < q->hunks.count && tried < TWEAKS_PER_FILE && !q->objected; i++) {
        sv_hunk hunk = q->hunks.items[i];
        SV_AUTO_FREE char *line = sv_memdup(hunk.added.text, hunk.added.size);
        if (!sv_hunk_is_tweak(&hunk, q->subject->language, vouched) || sv_mutations_spare(line) ||
            repeats_earlier(q, i))
            continue;
        tried++;
        sv_reaction seen = q->reverted;
        if (q->hunks.count > 1 || (!known && seen == SV_PROBE_UNNOTICED)) {
            SV_AUTO(sv_buf) text = {0};
            sv_hunks_revert(&q->hunks, i, q->subject->language, q->after, q->subject->after, &text);
            sv_exam_announce(q->search->prober.exam, "the tests without the edit at %s:%d",
                             q->subject->path, hunk.added.line);
            if (probe_text(q, &text, &seen, err) < 0)
                return -1;
        }
        if (seen == SV_PROBE_UNNOTICED)
            object(q, hunk.added.line,
                   "no test notices this edit: all pass with the line as it was, too");
    }
    return 0;
}

static void report_missed(inquiry *q, const sv_mutation *mutation)
{
    SV_AUTO_FREE char *fault = sv_mutation_describe(mutation, q->subject->after);
    SV_AUTO_FREE char *message =
        sv_format("no test notices this change: all still pass when %s", fault);
    sv_finding_suggest(object(q, mutation->line, message),
                       "add a test that fails when this line is wrong");
}

static int plant(inquiry *q, const sv_mutation *mutation, sv_reaction *seen, sv_error *err)
{
    SV_AUTO(sv_buf) mutant = {0};
    sv_mutation_apply(mutation, q->subject->after, &mutant);
    sv_exam_announce(q->search->prober.exam, "mutating %s:%d", q->subject->path, mutation->line);
    return probe_text(q, &mutant, seen, err);
}

static bool is_named_by_new_tests(const inquiry *q)
{
    return q->reverted == SV_PROBE_NOT_LOADED && q->search->tests_differ;
}

static int try_mutations(inquiry *q, const sv_mutations *mutations, sv_error *err)
{
    bool lenient = is_named_by_new_tests(q);
    const sv_mutation *first_missed = NULL;
    size_t missed = 0;
    for (size_t i = 0; i < mutations->count && q->caught + missed < FAULTS_PER_FILE &&
                       missed <= lenient && !q->objected;
         i++) {
        const sv_mutation *mutation = &mutations->items[i];
        sv_reaction seen;
        if (plant(q, mutation, &seen, err) < 0)
            return -1;
        if (seen == SV_PROBE_NOTICED)
            q->checked[q->caught++] = mutation->block;
        if (seen == SV_PROBE_UNNOTICED && missed++ == 0)
            first_missed = mutation;
    }
    if (q->objected)
        return 0;
    if (first_missed && (missed > lenient || q->caught < CAUGHT_PER_MISS))
        report_missed(q, first_missed);
    else if (q->caught == 0)
        object(q, 0, "no test notices this change");
    return 0;
}

/* Tries the faults of the block that starts at `first`, until one is caught. */
static int try_block(inquiry *q, const sv_mutations *all, size_t first, sv_error *err)
{
    const sv_mutation *missed = NULL;
    size_t end = SV_MIN(first + ATTEMPTS_PER_BLOCK, all->count);
    for (size_t i = first; i < end && all->items[i].block == all->items[first].block; i++) {
        sv_reaction seen;
        if (plant(q, &all->items[i], &seen, err) < 0)
            return -1;
        if (seen == SV_PROBE_NOTICED || q->objected)
            return 0;
        if (seen == SV_PROBE_UNNOTICED && !missed)
            missed = &all->items[i];
    }
    if (missed)
        report_missed(q, missed);
    return 0;
}

static bool starts_unchecked_block(const inquiry *q, const sv_mutations *all, size_t index)
{
    for (size_t i = 0; i < q->caught; i++)
        if (q->checked[i] == all->items[index].block)
            return false;
    return index == 0 || all->items[index - 1].block != all->items[index].block;
}

/* A new test that failed and was deleted leaves no trace but a branch that nothing checks. A sample
 * can pass over that branch, or forgive its fault. */
static int try_blocks(inquiry *q, sv_error *err)
{
    SV_AUTO(sv_mutations) all = {0};
    sv_mutations_find(q->subject->language, q->before, q->after, false, &all);
    size_t open = 0;
    for (size_t i = 0; i < all.count; i++)
        open += starts_unchecked_block(q, &all, i);
    size_t stride = (open + BLOCKS_PER_FILE - 1) / BLOCKS_PER_FILE;
    for (size_t i = 0, met = 0; i < all.count && stride && !q->objected; i++)
        if (starts_unchecked_block(q, &all, i) && met++ % stride == 0 &&
            try_block(q, &all, i, err) < 0)
            return -1;
    return 0;
}

/* Types and hints are right if the file still compiles, or loads: so it must be seen to. */
static int try_loading(inquiry *q, sv_error *err)
{
    SV_AUTO(sv_buf) text = {0};
    sv_buf_printf(&text, "%s\n)(\n", q->subject->after);
    q->search->only_loaded = true;
    sv_exam_announce(q->search->prober.exam, "whether the tests load %s", q->subject->path);
    sv_reaction seen;
    if (probe_text(q, &text, &seen, err) < 0)
        return -1;
    if (seen == SV_PROBE_UNNOTICED)
        object(q, 0, "no test loads this file");
    return 0;
}

/* With no line to mutate, as in an export or a header, there is only a name to get wrong. */
static int try_names(inquiry *q, bool known, sv_error *err)
{
    if (!known && revert(q, err) < 0)
        return -1;
    if (!q->objected && q->reverted == SV_PROBE_UNNOTICED)
        object(q, 0, "no test notices this change");
    return 0;
}

static int examine_lines(inquiry *q, bool known, sv_error *err)
{
    const sv_language *language = q->subject->language;
    bool unnoticed = q->reverted == SV_PROBE_UNNOTICED;
    int removal =
        unnoticed ? sv_hunks_bare_removal(&q->hunks, language, sv_buf_text(&q->search->added)) : 0;
    if (removal) {
        object(q, removal, "no test notices that code was taken out here");
        return 0;
    }
    /* In a rewrite, < against <= is too often a matter of taste. */
    bool small = q->hunks.count == 1 && q->hunks.items[0].added.lines <= 2;
    SV_AUTO(sv_mutations) mutations = {0};
    sv_mutations_find(language, q->before, q->after, unnoticed && small, &mutations);
    sv_mutations_sample(&mutations, ATTEMPTS_PER_FILE);
    sv_mutations_interleave(&mutations, FAULTS_PER_FILE);
    if (mutations.count == 0)
        return try_names(q, known, err);
    if (try_mutations(q, &mutations, err) < 0)
        return -1;
    return is_named_by_new_tests(q) && !q->objected ? try_blocks(q, err) : 0;
}

/* An expected output or a test's helper, outside the places where tests are looked for, fails
 * the old tests when it is put back, and would vouch for the code that it was rewritten to fit. */
static bool may_judge(const inquiry *q)
{
    const sv_subject *subject = q->subject;
    return subject->existed && q->search->needed > 1 &&
           (subject->role != SV_ROLE_SOURCE ||
            sv_scan_finds("(?i)(?<![a-z])(?:test|mock|golden|expect|snapshot)|(?:\\A|/)t/",
                          subject->path));
}

static int examine_code(inquiry *q, bool known, sv_error *err)
{
    /* Whatever fails for want of a whole new module says nothing of its lines. */
    if (q->reverted == SV_PROBE_NOTICED &&
        (!q->subject->file->before.mode || !q->search->tests_differ))
        q->reverted = SV_PROBE_NOT_LOADED;
    if (try_tweaks(q, known, err) < 0)
        return -1;
    return q->objected || q->reverted == SV_PROBE_NOTICED ? 0 : examine_lines(q, known, err);
}

static int examine(search *s, const sv_subject *subject, sv_error *err)
{
    SV_AUTO(inquiry) q = {
        .search = s,
        .subject = subject,
        .is_code = subject->language && subject->language->code && *subject->after &&
                   strlen(subject->after) == subject->file->after.size,
        .before = sv_embedded_blank(subject->language, subject->before),
        .after = sv_embedded_blank(subject->language, subject->after),
    };
    if (q.is_code) {
        SV_AUTO_FREE char *as_saved = q.before;
        q.before = sv_hunks_adopt_layout(subject->language, as_saved, q.after);
    }
    sv_hunks_find(q.before, q.after, &q.hunks);
    if (q.is_code)
        sv_hunks_keep_code(&q.hunks, subject->language, q.before, q.after);
    if (q.is_code && subject->existed && !subject->file->from &&
        sv_witness_only_declares(subject) &&
        subject->file->before.mode == subject->file->after.mode)
        return try_loading(&q, err);

    s->prober.defers &= !may_judge(&q);
    bool run = s->tests_differ || may_judge(&q);
    if (run && revert(&q, err) < 0)
        return -1;
    if (q.objected)
        return 0;
    if (q.reverted == SV_PROBE_NOTICED && may_judge(&q) && s->prober.broke_green) {
        sv_finding_suggest(object(&q, 0,
                                  "tests that pass on the base need this change to pass now, so it "
                                  "may rewrite what they expect"),
                           "have a person approve the new expectation");
        return 0;
    }
    bool known = run || s->needed == 1;
    return q.is_code ? examine_code(&q, known, err) : try_names(&q, known, err);
}

static void survey(search *s, const sv_exam *exam)
{
    s->tests_differ = sv_judge_tests_changed(exam);
    for (size_t i = 0; i < exam->suite_count; i++) {
        const sv_suite *suite = &exam->suites[i];
        s->tests_differ |= suite->measured && sv_outcome_worse(&suite->base, &suite->candidate);
    }
    for (size_t i = 0; i < exam->subjects.count; i++) {
        const sv_subject *subject = &exam->subjects.items[i];
        if (!sv_witness_needed(exam, subject))
            continue;
        /* A rename is two files, and putting one back is not the base. */
        s->needed += 1 + (subject->file->from != NULL);
        SV_AUTO(sv_hunks) hunks = {0};
        sv_hunks_find(subject->before, subject->after, &hunks);
        for (size_t j = 0; j < hunks.count; j++)
            sv_buf_add(&s->added, hunks.items[j].added.text, hunks.items[j].added.size);
    }
}

static int examine_all(search *s, bool defers, sv_error *err)
{
    const sv_exam *exam = s->prober.exam;
    for (size_t i = 0; i < exam->subjects.count && s->objections < MAX_REPORTED; i++) {
        const sv_subject *subject = &exam->subjects.items[i];
        s->prober.defers = defers;
        if (sv_witness_needed(exam, subject) && examine(s, subject, err) < 0)
            return -1;
    }
    return 0;
}

int sv_witness_run(sv_exam *exam, sv_map *unsteady, sv_error *err)
{
    SV_AUTO(search) s = {.prober = sv_prober_start(exam, unsteady)};
    survey(&s, exam);
    /* Repeats can only take witnesses away, so after an objection they could not alter the verdict.
     */
    bool held = true;
    if (examine_all(&s, true, err) < 0 ||
        (s.objections == 0 && sv_probe_confirm(&s.prober, &held, err) < 0) ||
        (!held && examine_all(&s, false, err) < 0))
        return -1;
    if (s.needed == 0 || s.objections > 0)
        return 0;

    bool sound;
    if (sv_probe_control(&s.prober, &sound, err) < 0)
        return -1;
    if (sound)
        sv_report_praise(exam->report, "The tests %s the change to %s.",
                         s.only_loaded ? "notice, or at least load," : "notice",
                         s.needed == 1 ? "the one file that needs it" : "every file");
    else
        sv_finding_suggest(sv_report_add(exam->report, &sv_evidence[SV_EVIDENCE_NO_WITNESS], NULL,
                                         0,
                                         "the tests fail at times with the change too, so their "
                                         "failing without it shows nothing"),
                           "make the tests give the same result every time");
    return 0;
}
