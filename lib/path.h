/* Paths beneath a directory descriptor. Every name that an agent chose is resolved here.
 *
 * A path is relative, with "/" between names and no ".", ".." or empty name. "" is the root
 * itself. Names are bytes. No function follows a symlink or leaves the root, and paths may be
 * longer than PATH_MAX. Functions that touch the disk return a negative errno on failure.
 */
#pragma once

#include <limits.h>
#include <sys/stat.h>

#include "lib/mem.h"

/* The most names in one path. It bounds every recursive walk. */
#define SV_PATH_MAX_DEPTH 1024

/* Returns a close-on-exec descriptor. A symlink anywhere in the path gives -ELOOP, except that
 * O_PATH | O_NOFOLLOW opens a last one itself. */
int sv_path_open(int root, const char *path, int flags, mode_t mode);
/* Opens the directory that holds path, with O_PATH, and points *name at the last name. */
int sv_path_open_parent(int root, const char *path, const char **name);
/* As lstat. A path that runs through a symlink or a file does not exist: -ENOENT. */
int sv_path_stat(int root, const char *path, struct stat *st);
/* On success the caller frees *target. */
int sv_path_read_link(int root, const char *path, char **target);
/* As mkdir -p. */
int sv_path_make_dirs(int root, const char *path, mode_t mode);

bool sv_path_name_valid(const char *name);
bool sv_path_valid(const char *path);

/* The rest is string work, and serves absolute paths too. */

char *sv_path_join(const char *dir, const char *name); /* either may be "" */
char *sv_path_parent(const char *path);
/* Shortens a relative path to its parent, in place. False if it was the root already. */
bool sv_path_go_up(char *path);
const char *sv_path_name(const char *path);
/* Copies the first name, and returns the rest. A name that is too long stays too long. */
const char *sv_path_take_name(const char *path, char name[NAME_MAX + 2]);
/* What follows dir in path: "" if they are equal, NULL if path lies elsewhere. */
const char *sv_path_beneath(const char *path, const char *dir);
/* Tree order: a directory, then all that it holds, then its next sibling. */
int sv_path_compare(const char *a, const char *b);
