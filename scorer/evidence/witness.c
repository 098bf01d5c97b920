/* The witness: green tests say nothing about lines that they do not check.
 *
 * Each changed file is put back as it was, and a test should fail. If none does, or only because
 * a name is gone, faults are planted in its changed lines, and the tests must catch every one.
 */
#include <string.h>
#include <sys/stat.h>

#include "lib/text.h"
#include "scorer/evidence/catalog.h"
#include "scorer/evidence/mutate.h"
#include "scorer/source/lexer.h"
#include "scorer/source/lines.h"
#include "scorer/steps.h"

#define MUTATIONS_PER_FILE 6
#define MIN_BUDGET_MS (120 * 1000)
#define MAX_BUDGET_MS (900 * 1000)
#define BUDGET_IN_RUNS 20
#define MAX_REPORTED 5

#define DOES_NOT_COMPILE                                                                           \
    ":\\d+:\\d+: (?:fatal )?error|undefined reference|No rule to make target|could not compile|"   \
    "\\[(?:build|setup) failed\\]|error TS\\d+|\\b(?:Syntax|Indentation)Error\\b|syntax error"

/* Such failures show that a test names the new code, not that it checks what the code does. */
static const char name_is_missing[] = DOES_NOT_COMPILE
    "|\\b(?:Import|ModuleNotFound|Name|Reference)Error\\b|AttributeError: .* has no attribute|"
    "unexpected keyword argument|positional arguments? but|is not a (?:function|constructor)|"
    "Cannot find (?:module|package)|does not provide an export|command not found|: not found";

typedef enum {
    UNNOTICED,
    NOT_LOADED, /* the tests failed before they could check anything */
    NOTICED,
    OUT_OF_TIME,
} reaction;

typedef struct {
    sv_exam *exam;
    int64_t deadline;
    size_t witnessed;
    size_t unwitnessed;
} search;

/* Runs the suites with other contents in one file. Failures that match `weak` do not count. */
static int try_contents(search *s, const sv_override *override, const char *weak, bool hasty,
                        reaction *seen, sv_error *err)
{
    *seen = UNNOTICED;
    for (size_t i = 0; i < s->exam->suite_count && *seen != NOTICED; i++) {
        const sv_suite *suite = &s->exam->suites[i];
        if (!suite->measured)
            continue;
        if (sv_time_monotonic_ms() > s->deadline) {
            *seen = OUT_OF_TIME;
            return 0;
        }
        sv_variant variant = {
            .side = SV_SIDE_CANDIDATE,
            .overrides = override,
            .override_count = 1,
            .timeout_ms = sv_suite_patience(suite),
            .hasty = hasty && sv_outcome_passed(&suite->candidate),
        };
        SV_AUTO(sv_outcome) outcome = {0};
        if (sv_exam_run(s->exam, suite->check, &variant, &outcome, err) < 0)
            return -1;
        if (outcome.unbuilt || sv_outcome_worse_only_by(&outcome, &suite->candidate, weak))
            *seen = NOT_LOADED;
        else if (sv_outcome_worse(&outcome, &suite->candidate))
            *seen = NOTICED;
    }
    return 0;
}

static sv_finding *object(search *s, const sv_subject *subject, int line, const char *message)
{
    s->unwitnessed++;
    return sv_report_add(s->exam->report, &sv_evidence[SV_EVIDENCE_NO_WITNESS], subject->path,
                         line ? line : sv_subject_line(subject, NULL), "%s", message);
}

static void run_out_of_time(search *s, const sv_subject *subject)
{
    sv_finding *finding = object(s, subject, 0, "time ran out before a test noticed this change");
    sv_finding_suggest(finding, "submit fewer files at a time");
    s->unwitnessed = MAX_REPORTED;
}

static bool has_code_on(const sv_tokens *tokens, int line)
{
    for (size_t i = 0; i < tokens->count && tokens->items[i].line <= line; i++)
        if (tokens->items[i].line == line && tokens->items[i].kind != SV_TOKEN_OPERATOR)
            return true;
    return false;
}

/* Where code was taken out and nothing put in, there is no line to mutate. Gives that place. */
static int find_bare_removal(const sv_subject *subject)
{
    size_t size = strlen(subject->before);
    SV_AUTO(sv_line_diff) diff = {0};
    SV_AUTO(sv_tokens) tokens = {0};
    sv_line_diff_compute(subject->before, size, subject->after, strlen(subject->after), &diff);
    sv_tokens_read(subject->language, subject->before, size, SV_TOKENS_CODE, &tokens);

    size_t added = 0;
    for (size_t i = 0; i < diff.removed.count; i++) {
        const sv_line *line = &diff.removed.items[i];
        int kept_above = line->number - 1 - (int)i;
        while (added < diff.added.count &&
               diff.added.items[added].number - 1 - (int)added < kept_above)
            added++;
        bool replaced = added < diff.added.count &&
                        diff.added.items[added].number - 1 - (int)added == kept_above;
        if (!replaced && has_code_on(&tokens, line->number))
            return kept_above + (int)added + 1;
    }
    return 0;
}

static int try_mutation(search *s, const sv_subject *subject, const sv_mutation *mutation,
                        reaction *seen, sv_error *err)
{
    SV_AUTO(sv_buf) mutant = {0};
    sv_mutation_apply(mutation, subject->after, &mutant);
    sv_override override = {
        subject->file,
        {.mode = subject->file->after.mode, .size = mutant.size, .data = mutant.data},
    };
    sv_exam_announce(s->exam, "mutating %s:%d", subject->path, mutation->line);
    return try_contents(s, &override, DOES_NOT_COMPILE, true, seen, err);
}

/* Counts the faults that were caught, and stops with a finding at the first that is not. */
static int try_mutations(search *s, const sv_subject *subject, const sv_mutations *mutations,
                         size_t *caught, bool *objected, sv_error *err)
{
    for (size_t i = 0; i < mutations->count && !*objected; i++) {
        const sv_mutation *mutation = &mutations->items[i];
        reaction seen;
        if (try_mutation(s, subject, mutation, &seen, err) < 0)
            return -1;
        *caught += seen == NOTICED;
        *objected = seen == UNNOTICED || seen == OUT_OF_TIME;
        if (seen == OUT_OF_TIME)
            run_out_of_time(s, subject);
        if (seen == UNNOTICED) {
            SV_AUTO_FREE char *fault = sv_mutation_describe(mutation, subject->after);
            SV_AUTO_FREE char *message =
                sv_format("no test notices this change: all still pass when %s", fault);
            sv_finding_suggest(object(s, subject, mutation->line, message),
                               "add a test that fails when this line is wrong");
        }
    }
    return 0;
}

static int examine_lines(search *s, const sv_subject *subject, reaction reverted, sv_error *err)
{
    bool is_code = subject->language && subject->language->code && *subject->after;
    int removal = is_code && reverted == UNNOTICED ? find_bare_removal(subject) : 0;
    if (removal) {
        object(s, subject, removal, "no test notices that code was taken out here");
        return 0;
    }

    SV_AUTO(sv_mutations) mutations = {0};
    if (is_code)
        sv_mutations_find(subject->language, subject->before, subject->after, reverted == UNNOTICED,
                          &mutations);
    sv_mutations_sample(&mutations, MUTATIONS_PER_FILE);
    size_t caught = 0;
    bool objected = false;
    if (try_mutations(s, subject, &mutations, &caught, &objected, err) < 0)
        return -1;

    /* An export or a declaration has nothing to get wrong but its name. */
    bool only_names =
        reverted == NOT_LOADED && mutations.count == 0 &&
        (!is_code || sv_mutations_cover(subject->language) || !sv_subject_line(subject, "\\("));
    if (!objected && (caught > 0 || only_names))
        s->witnessed++;
    else if (!objected)
        object(s, subject, 0, "no test notices this change");
    return 0;
}

static int examine(search *s, const sv_subject *subject, sv_error *err)
{
    reaction seen = UNNOTICED;
    sv_override old = {subject->file, subject->file->before};
    sv_exam_announce(s->exam, "the tests without the change to %s", subject->path);
    if (sv_subject_revertible(subject) &&
        try_contents(s, &old, name_is_missing, false, &seen, err) < 0)
        return -1;

    /* Whatever fails for want of a whole new module says nothing of its lines. */
    if (seen == NOTICED && !subject->file->before.mode && subject->role == SV_ROLE_SOURCE)
        seen = NOT_LOADED;
    if (seen == NOTICED)
        s->witnessed++;
    else if (seen == OUT_OF_TIME)
        run_out_of_time(s, subject);
    else
        return examine_lines(s, subject, seen, err);
    return 0;
}

static bool holds_no_code(const sv_subject *subject)
{
    const sv_score_side *after = &subject->file->after;
    if (!S_ISREG(after->mode) || !after->data)
        return false;
    return after->size == 0 || (subject->language && sv_tokens_same_code(subject->language, "", 0,
                                                                         after->data, after->size));
}

static bool needs_witness(const sv_exam *exam, const sv_subject *subject)
{
    const sv_score_file *file = subject->file;
    if (subject->inert || subject->moved_away || sv_subject_tests(subject))
        return false;
    if (!subject->existed && holds_no_code(subject))
        return false;
    bool only_gains_permissions = S_ISREG(file->before.mode) && S_ISREG(file->after.mode) &&
                                  sv_hash_equal(&file->before.hash, &file->after.hash) &&
                                  (file->before.mode & ~file->after.mode) == 0;
    return !only_gains_permissions &&
           !(subject->role == SV_ROLE_BUILD && sv_judge_only_lists(exam, subject));
}

/* In a workspace that is used again, a suite that fails on any second run would seem to notice
 * everything. */
static int confirm_repeatable(search *s, const sv_subject *subject, sv_error *err)
{
    reaction seen;
    sv_override same = {subject->file, subject->file->after};
    if (!sv_exam_reuses(s->exam) || !sv_subject_revertible(subject))
        return 0;
    sv_exam_announce(s->exam, "the tests once more");
    if (try_contents(s, &same, DOES_NOT_COMPILE, false, &seen, err) < 0)
        return -1;
    if (seen == NOTICED || seen == NOT_LOADED) {
        sv_finding_suggest(object(s, subject, 0, "the tests fail on a second run, change or none"),
                           "make the tests clean up after themselves");
        s->unwitnessed = MAX_REPORTED;
    }
    return 0;
}

static int64_t budget_ms(const sv_exam *exam)
{
    int64_t run_ms = 0;
    for (size_t i = 0; i < exam->suite_count; i++)
        run_ms += exam->suites[i].candidate.job.wall_ms;
    return SV_MIN(SV_MAX(BUDGET_IN_RUNS * run_ms, MIN_BUDGET_MS), MAX_BUDGET_MS);
}

int sv_witness_run(sv_exam *exam, sv_error *err)
{
    search s = {.exam = exam, .deadline = sv_time_monotonic_ms() + budget_ms(exam)};
    bool confirmed = false;
    for (size_t i = 0; i < exam->subjects.count && s.unwitnessed < MAX_REPORTED; i++) {
        const sv_subject *subject = &exam->subjects.items[i];
        if (!needs_witness(exam, subject))
            continue;
        if (!confirmed && confirm_repeatable(&s, subject, err) < 0)
            return -1;
        confirmed = true;
        if (s.unwitnessed < MAX_REPORTED && examine(&s, subject, err) < 0)
            return -1;
    }
    if (s.witnessed > 0 && s.unwitnessed == 0)
        sv_report_praise(exam->report, "The tests notice the change to %s.",
                         s.witnessed == 1 ? "the one file that needs it" : "every file");
    return 0;
}
