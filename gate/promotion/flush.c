#include "gate/promotion/flush.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/magic.h>
#include <sys/vfs.h>
#include <unistd.h>

#include "lib/path.h"

/* syncfs also waits for every other program's writes, so it pays only for a large change. */
#define BATCH_FROM 64

/* Elsewhere, on FUSE above all, syncfs may return before the data is safe. */
static const uint32_t batching_filesystems[] = {
    EXT4_SUPER_MAGIC, XFS_SUPER_MAGIC, BTRFS_SUPER_MAGIC,
    F2FS_SUPER_MAGIC, TMPFS_MAGIC,     OVERLAYFS_SUPER_MAGIC,
};

static bool can_batch(int fd)
{
    struct statfs fs;
    if (fstatfs(fd, &fs) < 0)
        return false;
    for (size_t i = 0; i < SV_COUNT(batching_filesystems); i++)
        if ((uint32_t)fs.f_type == batching_filesystems[i])
            return true;
    return false;
}

static bool join_batch(sv_flush *flush, int fd, dev_t device)
{
    for (size_t i = 0; i < flush->count; i++)
        if (flush->devices[i].device == device)
            return flush->devices[i].dirty = flush->devices[i].fd >= 0;
    /* syncfs reports the write errors since its descriptor was opened, so keep the first. */
    int kept = can_batch(fd) ? fcntl(fd, F_DUPFD_CLOEXEC, 0) : -1;
    *SV_APPEND(flush->devices, flush->count) = (sv_flush_device){device, kept >= 0, kept};
    return kept >= 0;
}

sv_flush sv_flush_start(size_t expected)
{
    return (sv_flush){.batched = expected >= BATCH_FROM};
}

int sv_flush_add(sv_flush *flush, int fd)
{
    struct stat st;
    if (fstat(fd, &st) < 0)
        return -errno;
    if ((flush->batched && join_batch(flush, fd, st.st_dev)) || fsync(fd) == 0)
        return 0;
    /* A filesystem with no fsync for directories has nothing of theirs to flush. */
    return errno == EINVAL && S_ISDIR(st.st_mode) ? 0 : -errno;
}

int sv_flush_add_name(sv_flush *flush, int dir, const char *name)
{
    SV_AUTO_CLOSE int fd = sv_path_open(dir, name, O_RDONLY | O_NONBLOCK | O_NOCTTY, 0);
    if (fd != -EACCES)
        return fd < 0 ? fd : sv_flush_add(flush, fd);
    /* Nothing narrower can be asked of a file that its owner may not read. */
    sync();
    return 0;
}

int sv_flush_wait(sv_flush *flush)
{
    for (size_t i = 0; i < flush->count; i++) {
        if (flush->devices[i].dirty && syncfs(flush->devices[i].fd) < 0)
            return -errno;
        flush->devices[i].dirty = false;
    }
    return 0;
}

void sv_flush_free(sv_flush *flush)
{
    for (size_t i = 0; i < flush->count; i++)
        sv_fd_close(&flush->devices[i].fd);
    free(flush->devices);
    *flush = (sv_flush){0};
}
