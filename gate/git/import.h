/* Saving the commits that were made in a sandbox into the real repository. */
#pragma once

#include "gate/gate.h"
#include "gate/git/dirs.h"

/* Gives each branch, tag, detached HEAD and stash that the sandbox made a ref under
 * refs/sentvibe/NAME/, and tells the listener how to adopt what is new there. Nothing else of the
 * view's .git arrives. A failure is only a notice: the commits are then still in the sandbox. */
void sv_git_import(const sv_gate *gate);

/* The same for one repository. It saves what it can, and fails unless that was everything. */
int sv_git_import_dir(const sv_gate *gate, const sv_git_view *view, const sv_git_dir *dir,
                      sv_error *err);

/* Whether a ref that the agent made names something that the real repository lacks. In doubt, one
 * does. */
bool sv_git_has_unsaved(const sv_git_view *view, const sv_git_dir *dir);
