/* Making an undone change pending again. An undo never alters what the view shows: the paths are
 * pinned before the real tree changes under them, and get their old bases afterwards. So whatever
 * the agent has written, or writes in between, stays on top.
 */
#pragma once

#include "gate/gate.h"
#include "gate/undo/target.h"

/* The payload of the undo's plan. `seq` is the journal's position before the undo. The caller frees
 * the text. */
char *sv_reopen_write_receipt(const sv_target *target, uint64_t seq, const cJSON *note);
bool sv_reopen_is_receipt(const sv_buf *payload);

/* Call it between prepare and commit. A rollback leaves pins that are no change. */
int sv_reopen_pin(const sv_sandbox *sandbox, const sv_journal *journal, const sv_plan *plan,
                  sv_error *err);
/* Call it for a completed undo, before acknowledging that. A second time changes nothing. */
int sv_reopen_file(const sv_project *project, bool recovered, const sv_listener *listener,
                   sv_error *err);
