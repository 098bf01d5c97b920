/* Changes to a sandbox that come from SentVibe itself and not through the view.
 *
 * A list of edits is applied in order and stops at the first failure. Each edit leaves a valid
 * journal, and all but a note can safely be repeated, so a caller recovers by sending them again.
 */
#pragma once

#include "journal/changes.h"

typedef enum {
    /* Appends a note: `op`, the JSON object in `data`, and optionally `path`. */
    SV_EDIT_NOTE,
    /* Makes `path` a file, symlink or directory of `mode`, with a fresh mtime, making its parents
     * and replacing what is there. A directory keeps its entries. Mode 0 removes the path and all
     * beneath it. */
    SV_EDIT_PUT,
    /* Drops what is pending at and beneath `path` ("" for everything), so the real tree shows. */
    SV_EDIT_DISCARD,
    /* The real tree now has what the view had at `path` at position `seq`. If that has not changed
     * since, the path falls through to the real tree again; otherwise it becomes the new base.
     * Send one for each promoted path, directories too, in reverse tree order. */
    SV_EDIT_SETTLE,
    /* As SV_EDIT_SETTLE, for a path that was no change at `seq`: nothing was promoted. */
    SV_EDIT_RELEASE,
    /* Pins `path` and all beneath it as they are in the real tree. A missing path is no error. */
    SV_EDIT_PIN,
    /* Sets the base of `path`, leaving the view as it is; mode 0 for "did not exist". Use it after
     * SV_EDIT_PUT or SV_EDIT_PIN. With `landed`, the gate itself put that into the real tree. */
    SV_EDIT_BASE,
    /* Erases the ranges listed in `data`; see journal/prune.h. */
    SV_EDIT_PRUNE,
    /* Changes nothing, and fails with EAGAIN if `path` itself has changed since position `seq`. */
    SV_EDIT_EXPECT,
    /* Returns the whole view, with its bases, to position `seq`; see journal/rewind.h. */
    SV_EDIT_REWIND,
} sv_edit_kind;

typedef struct {
    sv_edit_kind kind;
    const char *path;
    mode_t mode;
    const char *data; /* contents, a symlink's target, or a note */
    size_t size;
    const char *file; /* or the absolute path of a file that holds the contents */
    sv_op op;
    uint64_t seq;
    bool landed;
} sv_edit;

typedef struct sv_overlay sv_overlay;

int sv_edit_apply(sv_overlay *overlay, const sv_edit *edits, size_t count, sv_error *err);

/* Opens the journal parent/name over the real tree `real`, applies the edits and closes it without
 * syncing or sealing: for throwaway views, while nothing serves them. */
int sv_edit_throwaway(int real, int parent, const char *name, const sv_edit *edits, size_t count,
                      sv_error *err);
