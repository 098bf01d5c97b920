#include "lib/file.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "lib/path.h"

/* A negative offset means the descriptor's own. */
static int write_fully(int fd, const char *data, size_t size, off_t offset)
{
    for (size_t done = 0; done < size;) {
        ssize_t count = offset < 0 ? write(fd, data + done, size - done)
                                   : pwrite(fd, data + done, size - done, offset + (off_t)done);
        if (count < 0 && errno != EINTR)
            return -errno;
        if (count > 0)
            done += (size_t)count;
    }
    return 0;
}

static ssize_t read_fully(int fd, char *data, size_t size, off_t offset)
{
    size_t done = 0;
    while (done < size) {
        ssize_t count = offset < 0 ? read(fd, data + done, size - done)
                                   : pread(fd, data + done, size - done, offset + (off_t)done);
        if (count < 0 && errno != EINTR)
            return -errno;
        if (count == 0)
            break;
        if (count > 0)
            done += (size_t)count;
    }
    return (ssize_t)done;
}

int sv_fd_write(int fd, const void *data, size_t size)
{
    return write_fully(fd, data, size, -1);
}

int sv_fd_write_at(int fd, const void *data, size_t size, uint64_t offset)
{
    return offset > INT64_MAX - size ? -EFBIG : write_fully(fd, data, size, (off_t)offset);
}

ssize_t sv_fd_read(int fd, void *data, size_t size)
{
    return read_fully(fd, data, size, -1);
}

ssize_t sv_fd_read_at(int fd, void *data, size_t size, uint64_t offset)
{
    return offset > INT64_MAX - size ? 0 : read_fully(fd, data, size, (off_t)offset);
}

int sv_fd_read_all(int fd, size_t limit, sv_buf *out)
{
    size_t total = 0;
    for (size_t step = 4096;; step = SV_MIN(step * 4, 1U << 20)) {
        ssize_t count = sv_fd_read(fd, sv_buf_reserve(out, step), step);
        sv_buf_resize(out, out->size + (size_t)SV_MAX(count, 0));
        if (count < 0)
            return (int)count;
        total += (size_t)count;
        if (total > limit)
            return -EFBIG;
        if ((size_t)count < step)
            return 0;
    }
}

int sv_fd_from_bytes(const char *name, const void *data, size_t size)
{
    SV_AUTO_CLOSE int fd = memfd_create(name, MFD_CLOEXEC);
    int result = fd < 0 ? -errno : sv_fd_write_at(fd, data, size, 0);
    return result < 0 ? result : sv_fd_steal(&fd);
}

sv_fd_name sv_fd_path(int fd)
{
    sv_fd_name name;
    snprintf(name.text, sizeof name.text, "/proc/self/fd/%d", fd);
    return name;
}

int sv_file_open(int root, const char *path, struct stat *st)
{
    SV_AUTO_CLOSE int fd = sv_path_open(root, path, O_RDONLY | O_NONBLOCK | O_NOCTTY, 0);
    if (fd < 0)
        return fd == -ENXIO ? -EINVAL : fd;
    if (fstat(fd, st) < 0)
        return -errno;
    if (!S_ISREG(st->st_mode))
        return S_ISDIR(st->st_mode) ? -EISDIR : -EINVAL;
    return sv_fd_steal(&fd);
}

int sv_file_read(int root, const char *path, size_t limit, sv_buf *out)
{
    struct stat st = {0};
    SV_AUTO_CLOSE int fd = sv_file_open(root, path, &st);
    if (fd < 0)
        return fd;
    return (uint64_t)st.st_size > limit ? -EFBIG : sv_fd_read_all(fd, limit, out);
}

int sv_file_read_any(int dir, const char *path, size_t limit, sv_buf *out)
{
    SV_AUTO_CLOSE int fd = openat(dir, path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    return fd < 0 ? -errno : sv_fd_read_all(fd, limit, out);
}

int sv_file_write_control(const char *path, const char *text)
{
    SV_AUTO_CLOSE int fd = open(path, O_WRONLY | O_CLOEXEC);
    return fd < 0 ? -errno : sv_fd_write(fd, text, strlen(text));
}

static int fill_and_close(int fd, const void *data, size_t size, sv_file_safety safety)
{
    int result = sv_fd_write(fd, data, size);
    if (result == 0 && safety == SV_FILE_DURABLE && fsync(fd) < 0)
        result = -errno;
    if (close(fd) < 0 && result == 0)
        result = -errno;
    return result;
}

int sv_file_replace(int root, const char *path, const void *data, size_t size, mode_t mode,
                    sv_file_safety safety)
{
    const char *name;
    SV_AUTO_CLOSE int dir = sv_path_open_parent(root, path, &name);
    if (dir < 0)
        return dir;
    SV_AUTO_FREE char *draft = sv_format(".%.200s.%d.new", name, (int)gettid());
    int fd = sv_path_open(dir, draft, O_WRONLY | O_CREAT | O_TRUNC, mode);
    if (fd < 0)
        return fd;
    int result = fill_and_close(fd, data, size, safety);
    if (result == 0 && renameat(dir, draft, dir, name) < 0)
        result = -errno;
    if (result < 0) {
        unlinkat(dir, draft, 0);
        return result;
    }
    return safety == SV_FILE_DURABLE ? sv_dir_sync(dir, "") : 0;
}
