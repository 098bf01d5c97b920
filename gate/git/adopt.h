/* The git command with which a person takes over what was imported. */
#pragma once

#include "gate/git/tips.h"

/* `ref` is where the tip now is in `real`. The result is fit to paste into a shell in the project.
 */
char *sv_git_adopt_command(const sv_sandbox *sandbox, git_repository *real, const sv_git_tip *tip,
                           const char *ref);

/* Whether `id` is the commit `tip` or in its history. In doubt, it is not. */
bool sv_git_reaches(git_repository *repository, const git_oid *tip, const git_oid *id);
