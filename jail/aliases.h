/* The other names that bind mounts give to a path. Finding them touches no mount. */
#pragma once

#include "lib/buf.h"
#include "lib/mounts.h"

/* Appends `path`, which is absolute and without symlinks, and every path outside it at which all
 * or part of its contents also show. */
void sv_aliases_list(const sv_mounts *mounts, const char *path, sv_strings *names);
/* The same, and also for whatever is mounted beneath `path`. */
void sv_aliases_list_deep(const sv_mounts *mounts, const char *path, sv_strings *names);
