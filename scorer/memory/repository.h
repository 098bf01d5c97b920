/* Commits as libgit2 reads them from the real repository. No git program runs. */
#pragma once

#include <git2.h>

#include "scorer/memory/imprint.h"

/* Starts as {0}. */
typedef struct {
    git_repository *repository;
    git_odb *objects;
    char *prefix; /* the project's place in the working tree; "" at its top */
    char head[GIT_OID_HEXSZ + 1];
} sv_log_source;

/* False unless a repository has a commit at HEAD that holds the project. */
bool sv_log_source_open(sv_log_source *source, const char *project_path);
void sv_log_source_free(sv_log_source *source);

/* The commit with that full id, or NULL. The caller frees it with git_commit_free. */
git_commit *sv_log_source_find(const sv_log_source *source, const char *id);
/* What a commit did in the project. A merge did nothing, and a sweeping commit has only its first
 * paths, without lines. */
void sv_log_source_imprint(const sv_log_source *source, const char *id, sv_imprint *imprint);
