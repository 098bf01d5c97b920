/* Reading the index of a repository without libgit2. */
#pragma once

#include "lib/buf.h"

/* Whether two index files list the same paths, modes, stages and contents. In doubt, they do not.
 * libgit2 would be slow to start, and reads neither a sparse index nor one in memory. */
bool sv_git_index_same(const sv_buf *a, const sv_buf *b);

/* The paths in an index, in its order. */
typedef struct {
    sv_buf names;   /* each with its NUL */
    size_t *starts; /* offsets in names */
    size_t count;
} sv_git_paths;

/* Returns false, leaving *paths empty, for any but a plain index: one that is damaged, split or
 * sparse, has longer hashes or lists a submodule. *paths starts as {0}. */
bool sv_git_paths_read(const sv_buf *index, sv_git_paths *paths);
/* Whether it lists the file, or anything beneath the directory. */
bool sv_git_paths_hold(const sv_git_paths *paths, const char *path, bool is_dir);
void sv_git_paths_free(sv_git_paths *paths);
