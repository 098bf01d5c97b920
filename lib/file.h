/* Whole files and whole directories. Paths are as in lib/path.h; failures are negative errnos. */
#pragma once

#include <sys/stat.h>

#include "lib/buf.h"

int sv_fd_write(int fd, const void *data, size_t size);
int sv_fd_write_at(int fd, const void *data, size_t size, uint64_t offset);
/* These return the count read, which is short only at the end of the file. */
ssize_t sv_fd_read(int fd, void *data, size_t size);
ssize_t sv_fd_read_at(int fd, void *data, size_t size, uint64_t offset);
/* Appends the rest of fd to out; -EFBIG if that is over `limit` bytes. */
int sv_fd_read_all(int fd, size_t limit, sv_buf *out);
/* Returns a close-on-exec file in memory that holds the bytes, to be read from its start. */
int sv_fd_from_bytes(const char *name, const void *data, size_t size);

typedef struct {
    char text[32];
} sv_fd_name;

/* A path to the open file, for the calls that take no descriptor or refuse an O_PATH one. */
sv_fd_name sv_fd_path(int fd);

/* Opens a regular file for reading and fills *st. Never blocks on a FIFO: anything but a regular
 * file gives -EISDIR, -ELOOP or -EINVAL. */
int sv_file_open(int root, const char *path, struct stat *st);
/* Appends a regular file to out; -EFBIG if it is over `limit` bytes. */
int sv_file_read(int root, const char *path, size_t limit, sv_buf *out);
/* The same for a path that no agent chose, as openat resolves it, and any type of file. It never
 * waits for a writer. After a failure, out has what was read until then. */
int sv_file_read_any(int dir, const char *path, size_t limit, sv_buf *out);
/* Writes to one of the kernel's controls, such as a file in /proc. */
int sv_file_write_control(const char *path, const char *text);

typedef enum {
    SV_FILE_ATOMIC,  /* readers see the old contents or the new */
    SV_FILE_DURABLE, /* and the new survive a power cut */
} sv_file_safety;

/* Writes a temporary file beside path and renames it into place. `mode` is subject to the umask. */
int sv_file_replace(int root, const char *path, const void *data, size_t size, mode_t mode,
                    sv_file_safety safety);

/* Directories: lib/dir.c. */

/* Tells `visit` of each entry of a freshly opened directory but "." and "..", with its DT_ type. */
typedef void (*sv_dir_visit)(void *context, const char *name, unsigned type);
int sv_dir_read(int fd, sv_dir_visit visit, void *context);
/* Appends the names in a directory to out, sorted, without "." and "..". */
int sv_dir_list(int root, const char *path, sv_strings *out);
int sv_dir_sync(int root, const char *path);
/* As mkdtemp, and returns a descriptor of the new directory. */
int sv_dir_make_unique(char *template);
/* The bytes of disk that a directory's contents take, as far as they can be read. */
uint64_t sv_dir_usage(int root, const char *path);
/* As rm -rf, staying on one filesystem. A missing path is success. */
int sv_dir_remove(int root, const char *path);

typedef struct {
    const char *path; /* relative to the root of the walk */
    const char *name;
    int parent; /* a descriptor of the directory that holds it */
    struct stat st;
} sv_walk_entry;

#define SV_WALK_SKIP 1

/* Returns 0 to go on, SV_WALK_SKIP to pass over a directory's contents, or a negative errno to
 * end the walk with. */
typedef int (*sv_walk_visit)(void *context, const sv_walk_entry *entry);

/* Visits everything under the directory `path`, in tree order. Entries that vanish meanwhile, and
 * the contents of unreadable directories, are passed over. */
int sv_dir_walk(int root, const char *path, sv_walk_visit visit, void *context);

/* A regular file or a symlink. */
static inline bool sv_mode_has_bytes(mode_t mode)
{
    return S_ISREG(mode) || S_ISLNK(mode);
}
