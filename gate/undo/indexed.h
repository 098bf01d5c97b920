/* What the real repository's index holds, which is what git could bring back. */
#pragma once

#include "gate/repository.h"

/* Starts with only `project` set. */
typedef struct {
    const sv_project *project;
    bool opened;
    git_repository *repository;
    git_index *index;
} sv_real_index;

/* Call it before the rest; a second time costs nothing. Having no repository is no error. */
int sv_real_index_open(sv_real_index *self, sv_error *err);
void sv_real_index_free(sv_real_index *self);

/* Appends what it has for a path of the project. */
bool sv_real_index_read(const sv_real_index *self, const char *path, sv_buf *out);
/* Replaces `text` by what HEAD had for an indexed path just before a time, in seconds. A commit
 * without the file gives an empty text. Leaves it if there is no commit. Returns false for that,
 * and for a guess from the commits' dates, which misses a pull or a reset. */
bool sv_real_index_read_earlier(const sv_real_index *self, const char *path, int64_t time,
                                sv_buf *text);
/* A repository further up, such as one for a home directory, may know nothing of the project. */
bool sv_real_index_keeps_project(const sv_real_index *self);
/* Whether the real file is the indexed one, by size and time. That also holds for a file that a
 * filter stores in another form. */
bool sv_real_index_is_current(const sv_real_index *self, const char *path);
