/* Listing, walking and removing directories. */
#include "lib/file.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "lib/path.h"

int sv_dir_read(int fd, sv_dir_visit visit, void *context)
{
    _Alignas(struct dirent64) char block[16384];
    ssize_t size;
    while ((size = getdents64(fd, block, sizeof block)) > 0) {
        for (ssize_t at = 0; at < size;) {
            const struct dirent64 *entry = (const void *)(block + at);
            at += entry->d_reclen;
            if (strcmp(entry->d_name, ".") != 0 && strcmp(entry->d_name, "..") != 0)
                visit(context, entry->d_name, entry->d_type);
        }
    }
    return size < 0 ? -errno : 0;
}

static void collect_name(void *names, const char *name, SV_UNUSED unsigned type)
{
    sv_strings_add(names, name);
}

int sv_dir_list(int root, const char *path, sv_strings *out)
{
    SV_AUTO_CLOSE int fd = sv_path_open(root, path, O_RDONLY | O_DIRECTORY, 0);
    if (fd < 0)
        return fd;
    int result = sv_dir_read(fd, collect_name, out);
    sv_strings_sort(out);
    return result;
}

int sv_dir_sync(int root, const char *path)
{
    SV_AUTO_CLOSE int fd = sv_path_open(root, path, O_RDONLY | O_DIRECTORY, 0);
    if (fd < 0)
        return fd;
    return fsync(fd) < 0 ? -errno : 0;
}

int sv_dir_make_unique(char *template)
{
    if (!mkdtemp(template))
        return -errno;
    int fd = open(template, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
    if (fd >= 0)
        return fd;
    int result = -errno;
    rmdir(template);
    return result;
}

static int remove_entry(int parent, const char *name, dev_t device, int depth);

static int remove_contents(int parent, const char *name, dev_t device, int depth)
{
    struct stat st;
    SV_AUTO_CLOSE int dir = sv_path_open(parent, name, O_PATH | O_DIRECTORY, 0);
    if (dir < 0)
        return dir;
    if (fstat(dir, &st) < 0)
        return -errno;
    if (depth > SV_PATH_MAX_DEPTH)
        return -ENAMETOOLONG;
    if (st.st_dev != device)
        return -EXDEV;
    if ((st.st_mode & S_IRWXU) != S_IRWXU)
        chmod(sv_fd_path(dir).text, S_IRWXU);
    SV_AUTO(sv_strings) names = {0};
    int result = sv_dir_list(dir, "", &names);
    for (size_t i = 0; result == 0 && i < names.count; i++)
        result = remove_entry(dir, names.items[i], device, depth + 1);
    return result;
}

static int remove_entry(int parent, const char *name, dev_t device, int depth)
{
    if (unlinkat(parent, name, 0) == 0 || errno == ENOENT)
        return 0;
    if (errno != EISDIR)
        return -errno;
    int result = remove_contents(parent, name, device, depth);
    if (result == 0 && unlinkat(parent, name, AT_REMOVEDIR) < 0)
        result = -errno;
    return result == -ENOENT ? 0 : result;
}

int sv_dir_remove(int root, const char *path)
{
    const char *name;
    struct stat st;
    SV_AUTO_CLOSE int parent = sv_path_open_parent(root, path, &name);
    if (parent < 0)
        return parent == -ENOENT ? 0 : parent;
    if (!sv_path_name_valid(name))
        return -EINVAL;
    return fstat(parent, &st) < 0 ? -errno : remove_entry(parent, name, st.st_dev, 0);
}

typedef struct {
    int root;
    sv_buf path;
    sv_walk_visit visit;
    void *context;
} walker;

static bool passed_over(int result)
{
    return result == -ENOENT || result == -EACCES || result == -ENOTDIR || result == -ELOOP;
}

/* Holds no descriptor while it descends, so that depth cannot exhaust them. */
static int walk_directory(walker *walk, int depth)
{
    SV_AUTO(sv_strings) names = {0};
    SV_AUTO_CLOSE int dir = -1;
    size_t prefix = walk->path.size;
    if (depth > SV_PATH_MAX_DEPTH)
        return -ENAMETOOLONG;
    int result = sv_dir_list(walk->root, sv_buf_text(&walk->path), &names);
    for (size_t i = 0; result == 0 && i < names.count; i++) {
        sv_buf_resize(&walk->path, prefix);
        if (dir < 0)
            dir = sv_path_open(walk->root, sv_buf_text(&walk->path), O_PATH | O_DIRECTORY, 0);
        if (dir < 0)
            return passed_over(dir) ? 0 : dir;
        if (prefix)
            sv_buf_add_char(&walk->path, '/');
        sv_buf_add_text(&walk->path, names.items[i]);

        sv_walk_entry entry = {.path = walk->path.data, .name = names.items[i], .parent = dir};
        int status = sv_path_stat(dir, entry.name, &entry.st);
        if (passed_over(status))
            continue;
        if (status == 0)
            status = walk->visit(walk->context, &entry);
        if (status == 0 && S_ISDIR(entry.st.st_mode)) {
            sv_fd_close(&dir);
            status = walk_directory(walk, depth + 1);
        }
        if (status < 0)
            return status;
    }
    return passed_over(result) ? 0 : result;
}

int sv_dir_walk(int root, const char *path, sv_walk_visit visit, void *context)
{
    walker walk = {.root = root, .visit = visit, .context = context};
    sv_buf_add_text(&walk.path, path);
    int result = walk_directory(&walk, 0);
    sv_buf_free(&walk.path);
    return result;
}

static int add_usage(void *total, const sv_walk_entry *entry)
{
    *(uint64_t *)total += (uint64_t)entry->st.st_blocks * S_BLKSIZE;
    return 0;
}

uint64_t sv_dir_usage(int root, const char *path)
{
    uint64_t total = 0;
    (void)sv_dir_walk(root, path, add_usage, &total);
    return total;
}
