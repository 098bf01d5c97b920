/* Letting a sandbox start from the real repository again. */
#pragma once

#include "gate/gate.h"
#include "gate/git/dirs.h"

/* For a sandbox with nothing pending and no view mounted; `journal` is its project view's. Imports
 * what the agent committed and drops the view's .git, or says why that has to stay. */
int sv_git_restart(const sv_gate *gate, sv_journal *journal, sv_error *err);

/* The path of a repository beneath `path` that only the view has; or NULL. */
char *sv_git_find_new_repository(const sv_git_view *view, const char *path);
