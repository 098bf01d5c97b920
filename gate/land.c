#include "gate/land.h"

#include <errno.h>
#include <string.h>

#include "gate/git/import.h"
#include "gate/receipt.h"
#include "gate/undo/reopen.h"
#include "lib/file.h"

static void tell_exceptions(const sv_promotion_outcome *outcome, const sv_listener *listener)
{
    for (size_t i = 0; i < outcome->spared.count; i++)
        sv_listener_notice(listener, "%s was edited meanwhile, and keeps that edit",
                           outcome->spared.items[i]);
    for (size_t i = 0; i < outcome->rescued.count; i++)
        sv_listener_notice(listener, "a file that was saved meanwhile is now %s",
                           outcome->rescued.items[i]);
}

static int file_receipt(const sv_project *project, const sv_promotion_outcome *outcome,
                        const sv_trial_files *files, const sv_listener *listener, sv_error *err)
{
    if (outcome->result != SV_PROMOTION_COMPLETED)
        return 0;
    if (sv_reopen_is_receipt(&outcome->payload))
        return sv_reopen_file(project, !files, listener, err);
    return sv_receipt_file(project, outcome, files, listener, err);
}

static int conclude(const sv_project *project, sv_promotion *promotion,
                    const sv_promotion_outcome *outcome, const sv_trial_files *files,
                    const sv_listener *listener, sv_error *err)
{
    if (file_receipt(project, outcome, files, listener, err) < 0 ||
        sv_promotion_acknowledge(promotion, err) < 0)
        return sv_error_context(err, "the last %s is not on record yet",
                                sv_reopen_is_receipt(&outcome->payload) ? "undo" : "promotion");
    return 0;
}

static int lock(const sv_project *project, const sv_listener *listener, sv_promotion **promotion,
                sv_error *err)
{
    if (sv_promotion_open(project, SV_PROMOTION_TRY, promotion, err) == 0)
        return 0;
    if (err->errnum != EBUSY)
        return -1;
    sv_listener_progress(listener, "waiting for another promotion");
    return sv_promotion_open(project, SV_PROMOTION_WAIT, promotion, err);
}

static int mend_tree(sv_promotion *promotion, sv_promotion_outcome *outcome,
                     const sv_listener *listener, sv_error *err)
{
    if (sv_promotion_recover(promotion, outcome, err) < 0)
        return -1;
    bool undo = sv_reopen_is_receipt(&outcome->payload);
    const char *what = undo ? "an undo" : "a promotion";
    if (outcome->result == SV_PROMOTION_COMPLETED)
        sv_listener_notice(listener, "completed %s that was interrupted", what);
    if (outcome->result == SV_PROMOTION_ROLLED_BACK)
        sv_listener_notice(listener, "rolled back %s that was interrupted; %s", what,
                           undo ? "the promotion stands" : "its change is still pending");
    tell_exceptions(outcome, listener);
    return 0;
}

int sv_land_recover(const sv_project *project, const sv_listener *listener, sv_error *err)
{
    if (!sv_promotion_pending(project))
        return 0;
    SV_AUTO_PROMOTION sv_promotion *promotion = NULL;
    SV_AUTO(sv_promotion_outcome) outcome = {0};
    if (lock(project, listener, &promotion, err) < 0 ||
        mend_tree(promotion, &outcome, listener, err) < 0)
        return -1;
    if (conclude(project, promotion, &outcome, NULL, listener, err) < 0)
        sv_listener_notice(listener, "%s", err->message);
    return 0;
}

int sv_land_lock_project(const sv_project *project, const sv_listener *listener,
                         sv_promotion **promotion, sv_error *err)
{
    SV_AUTO(sv_promotion_outcome) outcome = {0};
    if (lock(project, listener, promotion, err) < 0 ||
        mend_tree(*promotion, &outcome, listener, err) < 0)
        return -1;
    return conclude(project, *promotion, &outcome, NULL, listener, err);
}

int sv_land_lock(const sv_gate *gate, sv_promotion **promotion, sv_error *err)
{
    return sv_land_lock_project(gate->sandbox->project, &gate->listener, promotion, err);
}

int sv_land_commit(const sv_project *project, sv_promotion *promotion, const sv_trial_files *files,
                   const sv_listener *listener, sv_error *err)
{
    SV_AUTO(sv_promotion_outcome) outcome = {0};
    int result = sv_promotion_commit(promotion, &outcome, err);
    tell_exceptions(&outcome, listener);
    if (result == 0 && conclude(project, promotion, &outcome, files, listener, err) < 0)
        sv_listener_notice(listener, "%s; the next command tries again", err->message);
    return result;
}

typedef struct {
    const sv_candidate *candidate;
    const sv_listener *listener;
} lander;

static int fill(void *context, const sv_plan_entry *planned, int fd)
{
    const lander *self = context;
    const sv_candidate_entry *entry = planned->source;
    if (entry->merged)
        return sv_fd_write(fd, sv_buf_text(&entry->merged_text), entry->merged_text.size);
    return sv_version_copy(self->candidate->journal, &entry->change->now, fd);
}

static void show_progress(void *context, size_t done, size_t total)
{
    const lander *self = context;
    sv_listener_measure(self->listener, "promoting", done, total);
}

static sv_plan_entry plan_entry(const sv_candidate_entry *entry)
{
    const sv_side *before = &entry->before;
    const sv_version *now = &entry->change->now;
    bool is_file = S_ISREG(entry->after.mode);
    bool only_mode = is_file && entry->kind == SV_KIND_MODE;
    /* Names of one file stay one file, unless a merge made them differ. */
    bool as_in_view = is_file && !entry->merged && !((entry->after.mode ^ now->mode) & 0777);
    return (sv_plan_entry){
        .path = entry->path,
        .old = {.mode = before->mode,
                .hashed = S_ISREG(before->mode) || S_ISLNK(before->mode),
                .hash = before->hash,
                .size = before->size},
        .mode = entry->after.mode,
        .target = S_ISLNK(entry->after.mode) ? now->target : NULL,
        .same_contents = only_mode,
        .link = as_in_view ? entry->change->node : 0,
        .source = entry,
    };
}

int sv_land_verdict(const sv_gate *gate, sv_promotion *promotion, const sv_verdict *verdict,
                    const sv_approval *approval, sv_error *err)
{
    const sv_candidate *candidate = &verdict->candidate;
    SV_AUTO_FREE sv_plan_entry *entries = sv_realloc(NULL, candidate->count, sizeof *entries);
    for (size_t i = 0; i < candidate->count; i++)
        entries[i] = plan_entry(&candidate->entries[i]);
    SV_AUTO_FREE char *receipt = sv_receipt_write(verdict, approval);
    lander self = {.candidate = candidate, .listener = &gate->listener};
    const sv_plan plan = {
        .entries = entries,
        .count = candidate->count,
        .fill = fill,
        .progress = show_progress,
        .context = &self,
        .payload = receipt,
        .payload_size = strlen(receipt),
    };

    /* History needs the old contents, and preparing names every path that has changed. */
    SV_AUTO(sv_trial_files) files = {0};
    if (sv_promotion_prepare(promotion, &plan, err) < 0 ||
        sv_trial_files_load(candidate, &files, err) < 0)
        return -1;
    if (sv_land_commit(gate->sandbox->project, promotion, &files, &gate->listener, err) < 0)
        return -1;
    sv_git_import(gate);
    return 0;
}
