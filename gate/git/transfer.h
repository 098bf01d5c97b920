/* Copying objects from a view's repository into the real one.
 *
 * The view's loose objects and packs are laid out in a scratch directory, and nothing else of its
 * .git is: no alternates, no configuration. Only what a tip reaches is copied, as a new pack.
 */
#pragma once

#include "gate/git/tips.h"
#include "gate/scratch.h"

/* Set the first four, which are borrowed, and leave the rest zero. */
typedef struct {
    const sv_project *project;
    const sv_git_view *view;
    const sv_git_dir *dir;
    git_repository *real;

    git_odb *real_objects;
    sv_scratch scratch;
    uint64_t bytes; /* in it */
    git_odb *objects;
    git_repository *source;
    sv_map checked; /* ids to be copied; `count` is the object's type */
} sv_git_transfer;

/* Checks all that the tip reaches and the real repository lacks: each object is there, has its
 * hash and the type that is expected of it. After a failure nothing of this tip will be copied. */
int sv_git_transfer_add(sv_git_transfer *transfer, const sv_git_tip *tip, sv_error *err);
/* Writes what was added, whole and durably or not at all. */
int sv_git_transfer_commit(sv_git_transfer *transfer, sv_error *err);
void sv_git_transfer_free(sv_git_transfer *transfer);
