/* What the agent made in one repository, read from the text of the view's refs. */
#pragma once

#include <git2.h>

#include "gate/git/dirs.h"
#include "lib/table.h"

/* Where imports go. The view's own refs there are neither pinned nor imported. */
#define SV_GIT_IMPORTS "refs/sentvibe"

typedef enum {
    SV_TIP_BRANCH,
    SV_TIP_HEAD, /* a detached one */
    SV_TIP_STASH,
    SV_TIP_OTHER, /* a tag, notes */
} sv_git_tip_kind;

typedef struct {
    sv_git_tip_kind kind;
    char *ref;  /* its full name in the view */
    char *name; /* what to call it beneath the sandbox's name */
    git_oid id;
} sv_git_tip;

typedef struct {
    sv_git_tip *items;
    size_t count;
} sv_git_tips;

/* Appends the refs and stashes that differ from what the view started with. It needs no
 * sv_git_start. */
int sv_git_tips_list(const sv_git_view *view, const sv_git_dir *dir, sv_git_tips *tips,
                     sv_error *err);
void sv_git_tips_free(sv_git_tips *tips);

/* Maps each name in a packed-refs file to the line that has it, cutting `text` into lines. */
void sv_git_parse_packed(sv_buf *text, sv_map *refs);
/* The ref that the text of a HEAD names; NULL if it is detached. */
char *sv_git_parse_head(const sv_buf *text);
