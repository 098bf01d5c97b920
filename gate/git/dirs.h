/* The git directories that a sandbox shows, and reading their files without a mount. */
#pragma once

#include "journal/changes.h"
#include "lib/sandbox.h"

/* In a sandbox's directory: the view over a repository that lies outside the project, as a linked
 * worktree's does. It is laid out like a sandbox, with a journal and a control socket. */
#define SV_SANDBOX_REPOSITORY "repository"

/* One real repository. Paths are relative to the root of the view that shows it. */
typedef struct {
    char *own;     /* holds HEAD and the index */
    char *common;  /* holds refs and objects; the same, except in a linked worktree */
    bool embedded; /* a submodule's, inside its working tree */
} sv_git_dir;

typedef struct {
    const sv_sandbox *sandbox; /* its project is the real directory that this view shows */
    sv_git_dir *dirs;          /* the top repository first, then its submodules */
    size_t dir_count;
    sv_journal *journal; /* these two from sv_git_views_read */
    sv_changes changes;
    bool borrowed;
} sv_git_view;

/* It must not move once it is open. */
typedef struct {
    sv_git_view items[2]; /* the project's, then the outside repository's if there is one */
    size_t count;
    sv_project outside_root;
    sv_sandbox outside;
} sv_git_views;

/* The absolute path of the project's repository if that lies outside it; else NULL. */
char *sv_git_find_outside(const sv_project *project);

/* Looks at the real tree only. `journal` is the project view's, to borrow; or NULL. */
void sv_git_views_open(sv_git_views *views, const sv_sandbox *sandbox, sv_journal *journal);
/* Reads the journals, or what they have gained since the last call. A borrowed one stays as it is.
 */
int sv_git_views_read(sv_git_views *views, sv_error *err);
void sv_git_views_free(sv_git_views *views);

/* Whether the agent made, changed or deleted a file at this path. A pin is no such change. */
bool sv_git_is_written(const sv_change *change);
/* Whether that goes for anything at or beneath `path`. */
bool sv_git_view_has_written(const sv_git_view *view, const char *path);

/* Each appends a regular file and returns 0, or a negative errno: -ENOENT if there is none. */
int sv_git_read_version(const sv_git_view *view, const sv_version *version, sv_buf *out);
int sv_git_read_real(const sv_git_view *view, const char *path, sv_buf *out);
