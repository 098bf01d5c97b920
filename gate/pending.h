/* What waits in a sandbox, and dropping it. */
#pragma once

#include "gate/candidate.h"
#include "gate/gate.h"
#include "gate/server/control.h"
#include "gate/watch/post.h"

typedef struct {
    sv_control_status view;
    sv_post gate; /* the standing one */
    sv_candidate candidate;
} sv_pending;

/* `paths` are as for sv_candidate_cut. *pending can be freed after either outcome, and so can a
 * zeroed one. */
int sv_pending_read(const sv_gate *gate, const sv_strings *paths, sv_pending *pending,
                    sv_error *err);
/* The document of `status --json`. */
cJSON *sv_pending_json(const sv_pending *pending);
/* Adds "mountpoint" and "pid". */
void sv_pending_describe_view(const sv_control_status *view, cJSON *object);
void sv_pending_free(sv_pending *pending);

/* Drops everything in the view at and beneath the paths that `pending` was read with, left-behind
 * files too, so that the real tree shows there. The journal keeps all of it. */
int sv_pending_discard(const sv_gate *gate, const sv_pending *pending, sv_error *err);

/* Call it before mounting a view. If nothing is pending, the sandbox starts from the real tree
 * again: left-behind files yield to newer real ones, and the view's .git is dropped once its
 * commits are imported. Either way git's HEAD, index and refs are pinned. *waiting is the number of
 * changes still pending. */
int sv_pending_refresh(const sv_gate *gate, size_t *waiting, sv_error *err);
