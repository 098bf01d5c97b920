/* Taking turns at a directory, with no lock file, and asking who has a record lock. */
#pragma once

#include <sys/file.h>

/* Opens a path as in lib/path.h and locks it, as flock does with `how`. Returns the descriptor that
 * holds the lock, or a negative errno. A signal does not end the wait. */
int sv_lock_directory(int root, const char *path, int how);

/* The process whose record lock keeps this one from writing that byte: 0 for none, also if fd is
 * negative, and -1 for one in another pid namespace. */
pid_t sv_lock_holder(int fd, off_t byte);
