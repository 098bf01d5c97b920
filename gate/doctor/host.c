/* The kernel features that a view's server uses, the user's configuration and the state. */
#include <errno.h>
#include <fcntl.h>
#include <linux/magic.h>
#include <stdio.h>
#include <sys/file.h>
#include <sys/inotify.h>
#include <sys/statvfs.h>
#include <sys/vfs.h>
#include <unistd.h>

#include "gate/doctor/trials.h"
#include "gate/server/confine.h"
#include "jail/obstacle.h"
#include "lib/file.h"
#include "lib/path.h"
#include "lib/sandbox.h"
#include "lib/user.h"

/* The default before Linux 5.11. A view takes a watch for each directory. */
#define FEW_WATCHES 8192
#define LITTLE_SPACE_MIB 512

static const struct {
    uint32_t type;
    const char *fault;
} poor_disks[] = {
    {TMPFS_MAGIC, "is in memory, so pending work is lost at a restart"},
    {RAMFS_MAGIC, "is in memory, so pending work is lost at a restart"},
    {NFS_SUPER_MAGIC, "is on NFS, where a sandbox's socket serves one machine only"},
};

static int open_directory(const char *path)
{
    return open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
}

static int make_file(int dir, const char *name)
{
    return openat(dir, name, O_WRONLY | O_CREAT | O_CLOEXEC, 0600);
}

int sv_try_openat2(const char *dir, sv_error *err)
{
    SV_AUTO_CLOSE int root = open_directory(dir);
    if (root < 0 || symlinkat(".", root, "link") < 0)
        return sv_error_errno(err, errno, "cannot make a symlink in %s", dir);
    SV_AUTO_CLOSE int fd = sv_path_open(root, "link", O_RDONLY, 0);
    if (fd >= 0)
        return sv_error_set(err, SV_EXIT_FAILED, "openat2 followed a symlink that it must refuse");
    return fd == -ELOOP ? 0 : sv_obstacle_explain(-fd, "call openat2", err);
}

int sv_try_landlock(const char *dir, sv_error *err)
{
    SV_AUTO_CLOSE int root = open_directory(dir);
    if (root < 0 || mkdirat(root, "journal", 0700) < 0)
        return sv_error_errno(err, errno, "cannot write in %s", dir);
    SV_AUTO_CLOSE int journal = openat(root, "journal", O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (sv_confine_server(journal, err) < 0)
        return -1;
    SV_AUTO_CLOSE int stray = make_file(root, "stray");
    if (stray < 0)
        return errno == EACCES ? 0 : sv_error_errno(err, errno, "cannot write in %s", dir);
    sv_error_set(err, SV_EXIT_FAILED, "the kernel does not keep a view's server to its journal");
    return sv_error_remedy(err, "use Linux 5.13 or later, with `landlock` in its lsm= parameter");
}

static int lacks_inotify(const char *limit, int value, sv_error *err)
{
    sv_error_context(err, "views will be slower");
    return sv_error_remedy(err, "run `sudo sysctl fs.inotify.max_user_%s=%d`", limit, value);
}

int sv_try_inotify(const char *dir, sv_error *err)
{
    SV_AUTO_CLOSE int events = inotify_init1(IN_CLOEXEC);
    if (events < 0) {
        sv_error_errno(err, errno, "cannot start inotify");
        return lacks_inotify("instances", 1024, err);
    }
    /* A user namespace has a limit of its own, and the lower one binds. */
    long host = sv_obstacle_read_setting("/proc/sys/fs/inotify/max_user_watches");
    long own = sv_obstacle_read_setting("/proc/sys/user/max_inotify_watches");
    long limit = own < 0 ? host : SV_MIN(host, own);
    if (inotify_add_watch(events, dir, IN_CREATE) < 0)
        sv_error_set(err, SV_EXIT_FAILED, "no inotify watch is left");
    else if (limit >= 0 && limit <= FEW_WATCHES)
        sv_error_set(err, SV_EXIT_FAILED, "only %ld directories can be watched", limit);
    else
        return limit < 0 ? 0 : SV_TRY_SAW(err, "up to %ld directories can be watched", limit);
    return lacks_inotify("watches", 524288, err);
}

int sv_try_configuration(SV_UNUSED const char *dir, sv_error *err)
{
    SV_AUTO(sv_user_config) config = {0};
    SV_AUTO_FREE char *path = sv_user_config_path();
    if (sv_user_config_load(&config, err) < 0)
        return -1;
    if (!path || access(path, F_OK) < 0)
        return 0;
    return SV_TRY_SAW(err, "%s, with %zu in allowWrite and %zu in allowRead", path,
                      config.allow_write.paths.count, config.allow_read.paths.count);
}

int sv_try_blame_state(const char *state, int errnum, sv_error *err)
{
    sv_error_errno(err, errnum, "cannot keep sandboxes in %s", state);
    return sv_error_remedy(err, "set SENTVIBE_STATE_DIR to a writable directory with free space");
}

int sv_try_state(const char *dir, sv_error *err)
{
    SV_AUTO_FREE char *state = sv_state_find_root(err);
    if (!state)
        return -1;
    SV_AUTO_CLOSE int root = open_directory(dir);
    SV_AUTO_CLOSE int file = root < 0 ? -1 : make_file(root, "journal");
    if (file < 0 || write(file, "\n", 1) < 0 || fsync(file) < 0 || fsync(root) < 0 ||
        flock(file, LOCK_EX | LOCK_NB) < 0)
        return sv_try_blame_state(state, errno, err);
    return SV_TRY_SAW(err, "%s", state);
}

int sv_try_state_disk(const char *dir, sv_error *err)
{
    struct statfs fs;
    if (statfs(dir, &fs) < 0)
        return sv_error_errno(err, errno, "cannot ask about the state directory's disk");
    for (size_t i = 0; i < SV_COUNT(poor_disks); i++) {
        if ((uint32_t)fs.f_type == poor_disks[i].type) {
            sv_error_set(err, SV_EXIT_FAILED, "the state directory %s", poor_disks[i].fault);
            return sv_error_remedy(err, "set SENTVIBE_STATE_DIR to a directory on a local disk");
        }
    }
    return 0;
}

int sv_try_state_space(const char *dir, sv_error *err)
{
    struct statvfs fs;
    if (statvfs(dir, &fs) < 0)
        return sv_error_errno(err, errno, "cannot ask about the state directory's disk");
    unsigned long long mib = (unsigned long long)fs.f_bavail * fs.f_frsize >> 20;
    if (mib >= LITTLE_SPACE_MIB)
        return SV_TRY_SAW(err, "%.1f GiB free", (double)mib / 1024);
    sv_error_set(err, SV_EXIT_FAILED, "only %llu MiB free for all that a command writes", mib);
    return sv_error_remedy(err, "run `sentvibe gc` in your projects, or set SENTVIBE_STATE_DIR to "
                                "a larger disk");
}

int sv_try_exchange(const char *dir, sv_error *err)
{
    SV_AUTO_CLOSE int root = open_directory(dir);
    if (root < 0 || mkdirat(root, "a", 0700) < 0 || mkdirat(root, "b", 0700) < 0)
        return sv_error_errno(err, errno, "cannot write in %s", dir);
    if (renameat2(root, "a", root, "b", RENAME_EXCHANGE) == 0)
        return 0;
    sv_error_errno(err, errno, "cannot promote into a project on the state directory's filesystem");
    return sv_error_remedy(err, "keep projects on one with atomic exchange: ext4, XFS or Btrfs");
}
