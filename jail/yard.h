/* Where views stay mounted from one jail to the next: a user and a mount namespace that hold no
 * process. A jail that is built in a yard has every namespace of its own all the same, and takes
 * only those mounts from it.
 */
#pragma once

#include <stdbool.h>
#include <sys/types.h>

#include "lib/error.h"

/* It starts as {0}, and is made by its first mount. */
typedef struct {
    bool made;
    int users;
    int mounts;
    pid_t leaving; /* the init of an empty jail, which is still taking its mounts down */
} sv_yard;

/* Mounts a view named `source` at `path` and returns the /dev/fuse descriptor, for its server.
 * Jails must hide that directory. Removing it ends the mount. */
int sv_yard_mount(sv_yard *yard, const char *path, const char *source, sv_error *err);
/* Returns a detached copy of the mount at `path`, for a jail that is built outside the yard. The
 * descriptor also serves as an O_PATH one of the view's root. */
int sv_yard_copy(const sv_yard *yard, const char *path, sv_error *err);
void sv_yard_free(sv_yard *yard);
