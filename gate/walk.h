/* The stat walk of the real tree. Nearly all its time is the kernel's, so several threads share it;
 * none is left when it returns. */
#pragma once

#include <sys/stat.h>

#include "gate/ignore.h"

/* All that stat says which moves when a file does. It has no padding, so it can be hashed. */
typedef struct {
    uint64_t mode; /* 0 for one that vanished meanwhile */
    uint64_t ino;
    uint64_t size;
    int64_t times[4]; /* mtime, then ctime */
} sv_identity;

typedef struct sv_walked sv_walked;

struct sv_walked {
    char *path;
    sv_identity identity;
    bool stays;         /* a directory that would stay behind, and so was not entered */
    sv_walked *entries; /* sorted by name; none for an unreadable directory */
    size_t count;
};

/* Promotion's temporary files are left out. *root can be freed after either outcome. */
int sv_walk_project(const sv_project *project, sv_ignore *ignore, sv_walked *root, sv_error *err);
void sv_walked_free(sv_walked *root);
