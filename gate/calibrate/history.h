/* A repository's first-parent line, and its commits as files. It only ever reads the repository. */
#pragma once

#include <git2.h>

#include "gate/calibrate/draft.h"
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
void sv_mainline_free(sv_mainline *mainline);

/* Writes the parent's files into an empty directory, byte for byte: no filter or hook runs. */
int sv_revision_write_parent(const sv_revision *step, int root, sv_error *err);
/* Writes a git index that lists them. */
int sv_revision_write_index(const sv_revision *step, const char *path, sv_error *err);
/* Adds the commit's change to an empty draft. */
int sv_revision_draft(const sv_mainline *mainline, const sv_revision *step, sv_draft *draft,
                      sv_error *err);
void sv_revision_free(sv_revision *step);
