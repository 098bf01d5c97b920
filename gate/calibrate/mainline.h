/* A repository's first-parent line, and its commits as files. It only ever reads the repository. */
#pragma once

#include <git2.h>

#include "lib/buf.h"
#include "lib/project.h"
#include "lib/table.h"

typedef struct {
    git_repository *repository;
    char *prefix;      /* the project within its working tree; "" at the root */
    git_commit *next;  /* NULL at the end of the line */
    sv_map submodules; /* by path in the working tree; NULL for one that is not checked out */
} sv_mainline;

typedef struct {
    git_repository *repository; /* that holds the blob */
    git_oid id;
    mode_t mode; /* S_IFDIR for a submodule whose commit is not at hand */
} sv_blob;

/* One commit, as a change to its first parent. A submodule's files count as the project's own. */
typedef struct {
    git_commit *commit;
    git_commit *parent;
    sv_map before; /* the parent's files: by path, each an sv_blob */
    sv_map after;
    sv_strings changed; /* sorted */
} sv_revision;

/* Starts at `revision`, or at HEAD for NULL. *mainline can be freed after either outcome. */
int sv_mainline_open(const sv_project *project, const char *revision, sv_mainline *mainline,
                     sv_error *err);
/* Fills a zeroed step with the next commit that changes a file of the project. step->commit stays
 * NULL at a root, or where a shallow clone ends. *step can be freed after either outcome. */
int sv_mainline_next(sv_mainline *mainline, sv_revision *step, sv_error *err);
/* Leaves *tree NULL if the project's directory is not in that commit. */
int sv_mainline_tree(const sv_mainline *mainline, const git_commit *commit, git_tree **tree,
                     sv_error *err);
void sv_mainline_free(sv_mainline *mainline);
void sv_revision_free(sv_revision *step);
