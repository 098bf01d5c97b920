/* The mounts of this process's namespace. Reading them touches no mount, so a dead one is safe. */
#pragma once

#include <stdbool.h>

#include "lib/mem.h"

typedef struct {
    char *point;
    char *type;
    char *source;
    char *device; /* MAJOR:MINOR */
    char *root;   /* the directory of that device which the mount shows */
} sv_mount;

typedef struct {
    sv_mount *items; /* oldest first */
    size_t count;
} sv_mounts;

int sv_mounts_read(sv_mounts *mounts, sv_error *err);
/* Takes apart one line of /proc/PID/mountinfo. One that is cut short adds nothing. */
void sv_mounts_add_line(sv_mounts *mounts, char *line);
/* Whether SentVibe serves it. `mount` may be NULL. */
bool sv_mount_is_view(const sv_mount *mount);
/* Whether a call failed so because a mount's server is gone, or went while the call waited. */
bool sv_mount_lost_server(int errnum);
/* The mount that an absolute path without symlinks lies on, or NULL. */
const sv_mount *sv_mounts_find(const sv_mounts *mounts, const char *path);
void sv_mounts_free(sv_mounts *mounts);
