#include "cli/approval/dialogue.h"

#include "cli/approval/choice.h"
#include "cli/approval/patch.h"
#include "cli/approval/prompt.h"
#include "cli/changes.h"
#include "cli/report.h"
#include "gate/undo/undo.h"

#define MAX_NAMED 30

typedef struct {
    const sv_call *call;
    FILE *out;
    const sv_verdict *whole;
    sv_verdict part; /* of the chosen files; not scored while all of them are in question */
} dialogue;

static const sv_prompt_key keys[] = {
    {"y", "write exactly this change to the real tree"},
    {"f", "choose file by file; what you take is scored anew"},
    {"r", "reject it, with a reason that the agent reads"},
    {"d", "show the diff"},
    {"s", "show the score and the report"},
    {"n", "leave it in the sandbox"},
    {0},
};

static void dialogue_free(dialogue *self)
{
    sv_verdict_free(&self->part);
}

static const sv_verdict *in_question(const dialogue *self)
{
    return self->part.scored ? &self->part : self->whole;
}

static void print_report(const dialogue *self)
{
    sv_headline_print(self->out, in_question(self));
    sv_print_newline(self->out);
    sv_verdict_print_report(self->out, in_question(self));
}

/* As with the two halves of a swap, or the files in a directory that changes its mode. */
static void print_drawn_in(const dialogue *self, const sv_pick *picks)
{
    const sv_candidate *whole = &self->whole->candidate;
    size_t count = 0;
    for (size_t i = 0; i < whole->count; i++) {
        if (picks[i] != SV_PICK_SKIPPED ||
            !sv_candidate_find(&self->part.candidate, whole->entries[i].path))
            continue;
        if (!count)
            sv_print_line(self->out, SV_WARN,
                          "You skipped these, but what you took brings them along:");
        if (count++ < MAX_NAMED)
            sv_entry_print(self->out, &whole->entries[i], SV_WARN);
    }
    if (count > MAX_NAMED)
        sv_print_line(self->out, SV_WARN, "  and %zu more", count - MAX_NAMED);
}

static int choose(dialogue *self, sv_error *err)
{
    const sv_candidate *whole = &self->whole->candidate;
    SV_AUTO_FREE sv_pick *picks = sv_alloc(whole->count * sizeof *picks);
    size_t taken = 0;
    sv_verdict_free(&self->part);
    if (sv_choice_ask(self->out, self->whole, picks, err) < 0)
        return -1;
    for (size_t i = 0; i < whole->count; i++)
        taken += picks[i] == SV_PICK_TAKEN;
    if (!taken)
        return sv_error_set(err, SV_EXIT_NO, "no file was taken, so nothing was changed");
    if (taken == whole->listed)
        return 0;
    if (sv_choice_review(&self->call->gate, self->whole, picks, &self->part, err) < 0)
        return -1;
    sv_print_newline(self->out);
    print_report(self);
    print_drawn_in(self, picks);
    return 0;
}

/* Of the change as it was shown: what the agent has written since is not what was refused. */
static int reject(const dialogue *self, bool *rejected, sv_error *err)
{
    const sv_candidate *shown = &in_question(self)->candidate;
    SV_AUTO(sv_buf) reason = {0};
    SV_AUTO(sv_candidate) candidate = {0};
    if (sv_prompt_ask(&reason, err, "Why? The agent reads this (empty to go back):") < 0)
        return -1;
    if (!reason.size)
        return 0;
    const sv_refusal refusal = {.reason = reason.data, .seq = shown->seq};
    if (sv_gate_reject(&self->call->gate, &shown->paths, &refusal, &candidate, err) < 0)
        return -1;
    *rejected = true;
    sv_error_set(err, SV_EXIT_NO, "rejected, so nothing was promoted");
    return sv_error_remedy(err,
                           "the change stays for the agent to mend; `sentvibe discard` drops it");
}

static int ask(const dialogue *self, bool approvable, sv_buf *answer, sv_error *err)
{
    size_t count = in_question(self)->candidate.listed;
    sv_headline_print(self->out, in_question(self));
    sv_print_line(self->out, SV_ACCENT, "%s[f]ile by file, [r]eject, [d]iff, [s]core, [n]o",
                  approvable ? "[y]es, " : "");
    if (!approvable)
        return sv_prompt_ask(answer, err,
                             "Under %d it cannot be promoted as it is. What now? [f,r,d,s,N]",
                             SV_SCORE_REVIEWABLE);
    SV_AUTO_FREE char *of =
        self->part.scored ? sv_format(" of %zu", self->whole->candidate.listed) : sv_strdup("");
    return sv_prompt_ask(answer, err, "Promote %zu%s change%s into %s? [y/N]", count, of,
                         *of ? "s" : sv_plural(count), self->call->project.path);
}

static bool is_leaving(const sv_buf *answer)
{
    return !answer->size || sv_prompt_is(answer, "no") || sv_prompt_is(answer, "quit");
}

static int obey(dialogue *self, const sv_buf *answer, bool *rejected, sv_error *err)
{
    if (sv_prompt_is(answer, "files"))
        return choose(self, err);
    if (sv_prompt_is(answer, "reject"))
        return reject(self, rejected, err);
    if (sv_prompt_is(answer, "diff"))
        return sv_annotated_show(self->out, in_question(self), NULL, err);
    if (sv_prompt_is(answer, "score"))
        print_report(self);
    else
        sv_prompt_explain(keys);
    return 0;
}

int sv_dialogue_hold(const sv_call *call, const sv_approval *approval, sv_verdict *verdict,
                     bool *rejected, sv_error *err)
{
    SV_AUTO(dialogue) self = {.call = call, .out = call->json ? stderr : stdout, .whole = verdict};
    SV_AUTO(sv_buf) answer = {0};
    print_report(&self);
    /* With a score that is too low, the report is what there is to read. */
    if (sv_approval_check(approval, verdict, err) == 0 &&
        sv_annotated_show(self.out, verdict, NULL, err) < 0)
        return -1;
    for (;;) {
        bool approvable = sv_approval_check(approval, in_question(&self), err) == 0;
        bool leaves = ask(&self, approvable, &answer, err) < 0;
        if (!approvable && (leaves || is_leaving(&answer) || sv_prompt_is(&answer, "yes")))
            return sv_approval_check(approval, in_question(&self), err);
        if (leaves || is_leaving(&answer))
            return leaves ? -1 : sv_prompt_decline(err);
        if (sv_prompt_is(&answer, "yes"))
            break;
        if (obey(&self, &answer, rejected, err) < 0)
            return -1;
    }
    if (self.part.scored) {
        sv_verdict_free(verdict);
        *verdict = self.part;
        self.part = (sv_verdict){0};
    }
    return 0;
}
