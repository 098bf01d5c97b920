/* The work of SV_EDIT_SETTLE and SV_EDIT_RELEASE: handing paths back to the real tree. */
#pragma once

#include "journal/edit.h"
#include "journal/overlay.h"

/* It serves one list of edits. Set the first two members, and leave the rest zero. */
typedef struct {
    sv_overlay *overlay;
    uint64_t changed; /* the tree's last change that was not this settler's own */
    sv_journal *then; /* the journal as it was at then_seq, once an edit has needed it */
    uint64_t then_seq;
    sv_map settled; /* paths that were released, rebased or discarded after then_seq */
} sv_settler;

/* Returns a negative errno; with -EBADMSG, err is filled in. */
int sv_settler_apply(sv_settler *self, const sv_edit *edit, sv_error *err);
void sv_settler_free(sv_settler *self);
