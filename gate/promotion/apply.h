/* The passes that a promotion makes over the real tree. promotion.c puts them in order, and makes
 * the intent record durable between them. */
#pragma once

#include "gate/promotion/spot.h"

typedef struct {
    int root; /* the real tree; borrowed */
    int kept; /* the file of old contents; borrowed */
    sv_intent intent;
    bool recovering; /* another attempt may have done any part of the work */
    sv_strings conflicts;
    sv_strings spared;
    sv_strings rescued;
    sv_plan_progress progress;
    void *context;
    size_t done;
    size_t total;
} sv_apply;

/* Makes the intent from a plan, checks it against the tree, and copies the old contents to `kept`.
 * Writes nothing in the tree. */
int sv_apply_survey(sv_apply *apply, const sv_plan *plan, sv_error *err);
/* Writes the new side under temporary names, durably, and describes it in the intent. */
int sv_apply_stage(sv_apply *apply, const sv_plan *plan, sv_error *err);
/* Puts the new side in place, durably, and leaves the old under the temporary names. */
int sv_apply_swap(sv_apply *apply, sv_error *err);

/* Each of the three endings is durable, and can be repeated after stopping at any point. */

/* Before the first swap: removes whatever was staged. */
int sv_apply_unstage(sv_apply *apply, sv_error *err);
/* After any number of swaps: puts the old side back. */
int sv_apply_roll_back(sv_apply *apply, sv_error *err);
/* After all of them: removes the old side. */
int sv_apply_finish(sv_apply *apply, sv_error *err);

void sv_apply_free(sv_apply *apply);

/* What the passes share. */

void sv_apply_tick(sv_apply *apply);
/* Sets `moved_parent` in the steps whose directories a person has moved. */
int sv_apply_follow_moves(sv_apply *apply, sv_error *err);
/* Puts the old side back under its temporary name in dir, if it was swapped out and someone has
 * deleted it from there. Returns a negative errno on failure. */
int sv_apply_rebuild(const sv_apply *apply, sv_step *step, int dir);
/* The directory that a step's path lies in, as sv_cursor_seek gives it. */
int sv_apply_seek(sv_cursor *cursor, const sv_step *step);
/* Adds each directory in which a name changes, and waits for the whole flush. */
int sv_apply_flush(sv_apply *apply, sv_flush *flush, sv_error *err);
/* "cannot ACTION PATH: reason", with a remedy. */
int sv_apply_fail(sv_error *err, int errnum, const char *action, const char *path);
/* Records a conflict if `errnum` means that the path changed, and otherwise fails as above. */
int sv_apply_note(sv_apply *apply, int errnum, const char *action, const char *path, sv_error *err);
/* Fails with SV_EXIT_CONFLICT if any has been recorded. */
int sv_apply_check_conflicts(const sv_apply *apply, sv_error *err);
