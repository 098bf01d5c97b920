/* What the gate reads of git. It runs no git program, and obeys no configuration from the view. */
#pragma once

#include <git2.h>

#include "journal/changes.h"
#include "lib/sandbox.h"

/* Starts libgit2, once. That is slow, so call it only where libgit2 is about to be used. */
int sv_git_start(sv_error *err);
/* Starts an error that ends in libgit2's reason. */
int sv_git_error(sv_error *err, const char *doing, const char *path);
/* The repository whose working tree holds the project, or NULL if libgit2 can open none. */
git_repository *sv_git_open(const sv_project *project);

/* The branch that the real tree is on, or "a detached HEAD"; NULL without a repository.
 * *since is when HEAD was last written, in nanoseconds. */
char *sv_git_real_branch(const sv_project *project, int64_t *since);
/* The same for the sandbox; NULL if it shows the real HEAD. `journal` is its project view's. */
char *sv_git_view_branch(const sv_sandbox *sandbox, const sv_journal *journal);

/* Whether a ref in the sandbox names something that the real repository lacks. In doubt, it does.
 * `journal` and `changes` are its project view's; with no changes, only an outside repository
 * counts. */
bool sv_git_has_own_commits(const sv_sandbox *sandbox, sv_journal *journal,
                            const sv_changes *changes);

/* Where the project's repository lies outside it, as a linked worktree's does, `run` gives that a
 * view too. This drops it, unless the sandbox is in use. */
int sv_git_drop_outside_view(const sv_sandbox *sandbox, sv_error *err);
