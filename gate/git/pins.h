/* Keeping a view's HEAD, index and refs in step with each other.
 *
 * An index says what the next commit holds and HEAD says what it follows. If the view had its own
 * index, which any `git status` gives it, beside the real HEAD, the agent's next commit would take
 * back whatever a person committed meanwhile. So they are pinned together, and moved on together
 * for as long as the agent has changed none of them.
 */
#pragma once

#include "gate/git/dirs.h"

#define SV_GIT_PINS_BUSY 1

/* Pins what is not pinned yet, and moves on what may, in views that have just been read. Returns
 * SV_GIT_PINS_BUSY if a git command in the view was in the way, so that a later call does more. */
int sv_git_pins_update(const sv_git_views *views, sv_error *err);

/* The same from the start. `journal` is as for sv_git_views_open. */
int sv_git_pin(const sv_sandbox *sandbox, sv_journal *journal, sv_error *err);
