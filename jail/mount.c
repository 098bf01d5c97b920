#include "jail/mount.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "lib/file.h"
#include "lib/sandbox.h"

int sv_mount_restrict(int dir, const char *path, unsigned flags, uint64_t attributes)
{
    struct mount_attr change = {.attr_set = attributes, .propagation = MS_PRIVATE};
    long result =
        syscall(SYS_mount_setattr, dir, path, AT_EMPTY_PATH | flags, &change, sizeof change);
    return result < 0 ? -errno : 0;
}

int sv_mount_copy(const char *path, uint64_t attributes)
{
    SV_AUTO_CLOSE int tree = (int)syscall(SYS_open_tree, AT_FDCWD, path,
                                          OPEN_TREE_CLONE | OPEN_TREE_CLOEXEC | AT_RECURSIVE);
    int result = tree < 0 ? -errno : sv_mount_restrict(tree, "", AT_RECURSIVE, attributes);
    return result < 0 ? result : sv_fd_steal(&tree);
}

int sv_mount_attach(int tree, int target)
{
    long result = syscall(SYS_move_mount, tree, "", target, "",
                          MOVE_MOUNT_F_EMPTY_PATH | MOVE_MOUNT_T_EMPTY_PATH);
    return result < 0 ? -errno : 0;
}

int sv_mount_fresh(int target, const char *type, const char *source, const char *options)
{
    unsigned long flags = MS_NOSUID | (strcmp(type, "devpts") == 0 ? MS_NOEXEC : MS_NODEV);
    return mount(source, sv_fd_path(target).text, type, flags, options) < 0 ? -errno : 0;
}

int sv_mount_view(int target, const char *source, int fuse)
{
    SV_AUTO_FREE char *options =
        sv_format("fd=%d,rootmode=40000,user_id=%u,group_id=%u,default_permissions", fuse,
                  geteuid(), getegid());
    return sv_mount_fresh(target, "fuse." SV_MOUNT_SUBTYPE, source, options);
}
