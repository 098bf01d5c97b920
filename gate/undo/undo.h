/* A person's no: to a change that has landed, or to one that is pending. Either way its paths wait
 * for a person from then on (gate/undo/holds.h), and the project remembers the change.
 */
#pragma once

#include "gate/candidate.h"
#include "gate/gate.h"

typedef struct {
    const char *who;    /* NULL for the user that runs this process */
    const char *reason; /* for the journal and the agent; an undo can do without */
    uint64_t seq;       /* for a rejection: as for sv_candidate_cut_at */
    /* NULL, or the id of the promotion that an undo means; another is SV_EXIT_NO. */
    const char *promotion;
} sv_refusal;

/* Reverts the latest promotion that still stands, of `sandbox` or, if that is NULL, of any, and
 * makes its change pending again. Gives the document of `undo --json`, which the caller frees.
 *
 * Nothing to undo is SV_EXIT_NO. A later edit that cannot be spared is SV_EXIT_CONFLICT, naming the
 * paths. After a failure the real tree is as it was. */
int sv_gate_undo(const sv_project *project, const char *sandbox, const sv_refusal *refusal,
                 const sv_listener *listener, cJSON **undone, sv_error *err);

/* Rejects what is pending at `paths`, which are as for sv_candidate_cut, and leaves it in the view.
 * Nothing pending is SV_EXIT_NO. *candidate can be freed after either outcome. */
int sv_gate_reject(const sv_gate *gate, const sv_strings *paths, const sv_refusal *refusal,
                   sv_candidate *candidate, sv_error *err);
/* Adds what the document of `reject --json` says of it. */
void sv_rejection_describe(const sv_candidate *candidate, const sv_refusal *refusal, cJSON *object);
