/* The other names that bind mounts give to a path. Finding them touches no mount. */
#pragma once

#include "lib/buf.h"

typedef struct {
    char *device;
    char *root; /* the directory of that device which the mount shows */
    char *point;
} sv_binding;

typedef struct {
    sv_binding *items; /* oldest first */
    size_t count;
} sv_aliases;

int sv_aliases_read(sv_aliases *aliases, sv_error *err);
/* Appends `path`, which is absolute and without symlinks, and every path outside it at which all
 * or part of its contents also show. */
void sv_aliases_list(const sv_aliases *aliases, const char *path, sv_strings *names);
/* The same, and also for whatever is mounted beneath `path`. */
void sv_aliases_list_deep(const sv_aliases *aliases, const char *path, sv_strings *names);
void sv_aliases_free(sv_aliases *aliases);
