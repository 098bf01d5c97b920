#include "lib/path.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <linux/openat2.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

static int open_beneath(int root, const char *path, int flags, mode_t mode)
{
    bool creates = (flags & O_CREAT) || (flags & O_TMPFILE) == O_TMPFILE;
    struct open_how how = {
        .flags = (unsigned)(flags | O_CLOEXEC),
        .mode = creates ? mode & 07777 : 0,
        .resolve = RESOLVE_BENEATH | RESOLVE_NO_SYMLINKS,
    };
    long fd = syscall(SYS_openat2, root, *path ? path : ".", &how, sizeof how);
    return fd < 0 ? -errno : (int)fd;
}

int sv_path_open(int root, const char *path, int flags, mode_t mode)
{
    SV_AUTO_CLOSE int step = -1;
    while (strnlen(path, PATH_MAX) == PATH_MAX) {
        const char *slash = memrchr(path, '/', PATH_MAX - 1);
        if (!slash)
            return -ENAMETOOLONG;
        SV_AUTO_FREE char *head = sv_memdup(path, (size_t)(slash - path));
        root = open_beneath(root, head, O_PATH | O_DIRECTORY, 0);
        if (root < 0)
            return root;
        sv_fd_close(&step);
        step = root;
        path = slash + 1;
    }
    return open_beneath(root, path, flags, mode);
}

int sv_path_open_parent(int root, const char *path, const char **name)
{
    SV_AUTO_FREE char *parent = sv_path_parent(path);
    *name = sv_path_name(path);
    return sv_path_open(root, parent, O_PATH | O_DIRECTORY, 0);
}

int sv_path_stat(int root, const char *path, struct stat *st)
{
    if (!*path || sv_path_name_valid(path))
        return fstatat(root, path, st, AT_SYMLINK_NOFOLLOW | AT_EMPTY_PATH) < 0 ? -errno : 0;
    SV_AUTO_CLOSE int fd = sv_path_open(root, path, O_PATH | O_NOFOLLOW, 0);
    if (fd < 0)
        return fd == -ELOOP || fd == -ENOTDIR ? -ENOENT : fd;
    return fstat(fd, st) < 0 ? -errno : 0;
}

int sv_path_read_link(int root, const char *path, char **target)
{
    SV_AUTO_CLOSE int fd = sv_path_open(root, path, O_PATH | O_NOFOLLOW, 0);
    if (fd < 0)
        return fd;
    char text[PATH_MAX];
    ssize_t size = readlinkat(fd, "", text, sizeof text);
    if (size < 0)
        return -errno;
    *target = sv_memdup(text, (size_t)size);
    return 0;
}

int sv_path_make_dirs(int root, const char *path, mode_t mode)
{
    SV_AUTO_FREE char *names = sv_strdup(path);
    SV_AUTO_CLOSE int step = -1;
    char *rest = NULL;
    for (char *name = strtok_r(names, "/", &rest); name; name = strtok_r(NULL, "/", &rest)) {
        int next = open_beneath(root, name, O_PATH | O_DIRECTORY, 0);
        if (next == -ENOENT) {
            if (mkdirat(root, name, mode) < 0 && errno != EEXIST)
                return -errno;
            next = open_beneath(root, name, O_PATH | O_DIRECTORY, 0);
        }
        if (next < 0)
            return next;
        sv_fd_close(&step);
        root = step = next;
    }
    return 0;
}

static bool name_valid(const char *name, size_t size)
{
    return size > 0 && size <= NAME_MAX && !(size <= 2 && memcmp(name, "..", size) == 0);
}

bool sv_path_name_valid(const char *name)
{
    size_t size = strcspn(name, "/");
    return !name[size] && name_valid(name, size);
}

bool sv_path_valid(const char *path)
{
    if (!*path)
        return true;
    for (int depth = 0; depth < SV_PATH_MAX_DEPTH; depth++) {
        size_t size = strcspn(path, "/");
        if (!name_valid(path, size))
            return false;
        if (!path[size])
            return true;
        path += size + 1;
    }
    return false;
}

char *sv_path_join(const char *dir, const char *name)
{
    size_t dir_size = strlen(dir);
    size_t name_size = strlen(name);
    char *path = sv_realloc(NULL, dir_size + name_size + 2, 1);
    char *end = mempcpy(path, dir, dir_size);
    if (dir_size && name_size && dir[dir_size - 1] != '/')
        *end++ = '/';
    memcpy(end, name, name_size + 1);
    return path;
}

char *sv_path_parent(const char *path)
{
    const char *slash = strrchr(path, '/');
    return sv_memdup(path, !slash ? 0 : slash == path ? 1 : (size_t)(slash - path));
}

bool sv_path_go_up(char *path)
{
    if (!*path)
        return false;
    *(strrchr(path, '/') ?: path) = '\0';
    return true;
}

const char *sv_path_name(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

const char *sv_path_beneath(const char *path, const char *dir)
{
    size_t size = strlen(dir);
    if (strncmp(path, dir, size) != 0)
        return NULL;
    if (!size || !path[size] || dir[size - 1] == '/')
        return path + size;
    return path[size] == '/' ? path + size + 1 : NULL;
}

const char *sv_path_take_name(const char *path, char name[NAME_MAX + 2])
{
    size_t size = strcspn(path, "/");
    *(char *)mempcpy(name, path, SV_MIN(size, NAME_MAX + 1)) = '\0';
    return path[size] ? path + size + 1 : path + size;
}

static int rank(char c)
{
    return c == '/' ? 1 : (unsigned char)c * 2;
}

int sv_path_compare(const char *a, const char *b)
{
    while (*a && *a == *b) {
        a++;
        b++;
    }
    return rank(*a) - rank(*b);
}
