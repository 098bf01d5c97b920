/* Returning the tree to an earlier position, by adding records.
 *
 * Both halves come back: what the view showed, with its hard links and times, and each path's base,
 * with the file that began there. So the change that is pending afterwards is the one that was
 * pending then, renames included, and it merges with the real tree as it would have.
 */
#pragma once

#include "journal/edit.h"

/* Fails with SV_EXIT_NO if, between the position of `then` and the record `last`, the gate left a
 * change in the real tree. The old bases would no longer describe that tree. */
int sv_rewind_check(const sv_journal *then, uint64_t last, sv_error *err);

typedef struct {
    sv_strings changed; /* what would look different in the view, in tree order */
    sv_strings pruned;  /* what has to stay as it is, since its old contents are gone */
} sv_rewind_survey;

void sv_rewind_survey_make(const sv_journal *then, const sv_journal *now, sv_rewind_survey *survey);
void sv_rewind_survey_free(sv_rewind_survey *survey);

/* The work of SV_EDIT_REWIND. It appends only what still differs, so it can be repeated after a
 * kill. Returns a negative errno; with -EBADMSG, err is filled in. */
int sv_rewind_apply(sv_overlay *overlay, uint64_t seq, sv_error *err);
