/* Taking turns at a directory, with no lock file. */
#pragma once

#include <sys/file.h>

/* Opens a path as in lib/path.h and locks it, as flock does with `how`. Returns the descriptor that
 * holds the lock, or a negative errno. A signal does not end the wait. */
int sv_lock_directory(int root, const char *path, int how);
