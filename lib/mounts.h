/* The mounts of this process's namespace. Reading them touches no mount, so a dead one is safe. */
#pragma once

#include "lib/mem.h"

typedef struct {
    char *point;
    char *type;
    char *source;
} sv_mount;

typedef struct {
    sv_mount *items; /* oldest first */
    size_t count;
} sv_mounts;

int sv_mounts_read(sv_mounts *mounts, sv_error *err);
/* The mount that an absolute path without symlinks lies on, or NULL. */
const sv_mount *sv_mounts_find(const sv_mounts *mounts, const char *path);
void sv_mounts_free(sv_mounts *mounts);
