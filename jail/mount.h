/* The mount calls that jails are built with. Failures are negative errnos. */
#pragma once

#include <stdint.h>
#include <sys/mount.h>

#ifndef MOUNT_ATTR_RDONLY /* before glibc 2.36 */
#include <linux/mount.h>
#endif

#define SV_MOUNT_INERT (MOUNT_ATTR_NOSUID | MOUNT_ATTR_NODEV)

/* Makes a mount private and sets these MOUNT_ATTR_ flags. `path` may be "", for `dir` itself, and
 * `flags` is 0 or AT_RECURSIVE. */
int sv_mount_restrict(int dir, const char *path, unsigned flags, uint64_t attributes);
/* Returns a detached copy of all that is mounted at path, restricted likewise. */
int sv_mount_copy(const char *path, uint64_t attributes);

/* These mount over the open `target`: a detached copy, a new filesystem, and /dev/fuse. */
int sv_mount_attach(int tree, int target);
int sv_mount_fresh(int target, const char *type, const char *source, const char *options);
int sv_mount_view(int target, const char *source, int fuse);
