#include "jail/probe.h"

#include <errno.h>
#include <fcntl.h>
#include <sched.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>
#include <sys/ptrace.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>
#include <sys/un.h>
#include <unistd.h>

#include "jail/device.h"
#include "jail/inside.h"
#include "jail/mount.h"
#include "jail/obstacle.h"
#include "lib/path.h"
#include "lib/process.h"
#include "lib/sandbox.h"

#define FUSE_DEVICE_NUMBER makedev(10, 229)

static sv_inside own_ids(void)
{
    return (sv_inside){.uid = geteuid(), .gid = getegid()};
}

/* In one call, as a jail does: from inside, the limit that refused it would not show. */
static int enter(int flags, const char *step, sv_error *err)
{
    sv_inside ids = own_ids();
    if (unshare(CLONE_NEWUSER | flags) < 0)
        return sv_obstacle_explain(errno, step, err);
    return sv_confine_map_ids(&ids, err);
}

static int enter_mounts(sv_error *err)
{
    return enter(CLONE_NEWNS, "create a mount namespace", err);
}

/* Returns as pid 1 of the new namespace. */
static int enter_as_init(int flags, sv_error *err)
{
    if (enter(CLONE_NEWPID | flags, "create a pid namespace", err) < 0)
        return -1;
    pid_t child = fork();
    if (child < 0)
        return sv_error_errno(err, errno, "cannot start a process in a pid namespace");
    if (child > 0)
        _exit(sv_process_wait(child) != 0);
    return 0;
}

static int had_no_effect(const char *what, sv_error *err)
{
    sv_error_set(err, SV_EXIT_FAILED, "%s was accepted, but had no effect", what);
    return sv_error_remedy(err, "run SentVibe on a Linux kernel, not under an emulation of one");
}

int sv_probe_fuse_device(SV_UNUSED const char *dir, sv_error *err)
{
    struct stat st;
    SV_AUTO_CLOSE int fuse = sv_device_open_fuse(err);
    if (fuse < 0)
        return -1;
    if (fstat(fuse, &st) == 0 && S_ISCHR(st.st_mode) && st.st_rdev == FUSE_DEVICE_NUMBER)
        return 0;
    sv_error_set(err, SV_EXIT_FAILED, "/dev/fuse is not the FUSE device");
    return sv_error_remedy(err, "unmount what covers it, or make it anew with `sudo mknod -m 666 "
                                "/dev/fuse c 10 229`");
}

int sv_probe_user_namespace(SV_UNUSED const char *dir, sv_error *err)
{
    if (enter(0, "create a user namespace", err) < 0)
        return -1;
    /* AppArmor grants the namespace and withholds its capabilities, which this needs one of. */
    if (prctl(PR_CAPBSET_DROP, 0) < 0)
        return sv_obstacle_explain(errno, "use a user namespace's capabilities", err);
    return 0;
}

/* A check's command runs three deep: the views' namespace, init's, and its own. */
int sv_probe_nested_namespace(SV_UNUSED const char *dir, sv_error *err)
{
    for (int depth = 0; depth < 3; depth++)
        if (enter(0, "nest user namespaces three deep", err) < 0)
            return -1;
    return 0;
}

int sv_probe_mount_namespace(const char *dir, sv_error *err)
{
    if (enter_mounts(err) < 0)
        return -1;
    if (mount("tmpfs", dir, "tmpfs", MS_NOSUID | MS_NODEV, NULL) < 0)
        return sv_obstacle_explain(errno, "mount a tmpfs", err);
    return 0;
}

int sv_probe_pid_namespace(SV_UNUSED const char *dir, sv_error *err)
{
    if (enter_as_init(0, err) < 0)
        return -1;
    return getpid() == 1 ? 0 : had_no_effect("a pid namespace", err);
}

int sv_probe_ipc_namespace(SV_UNUSED const char *dir, sv_error *err)
{
    return enter(CLONE_NEWIPC, "create an IPC namespace", err);
}

int sv_probe_network_namespace(SV_UNUSED const char *dir, sv_error *err)
{
    if (enter(CLONE_NEWNET, "create a network namespace", err) < 0)
        return -1;
    return sv_confine_raise_loopback(err);
}

int sv_probe_uts_namespace(SV_UNUSED const char *dir, sv_error *err)
{
    return enter(CLONE_NEWUTS, "create a UTS namespace", err);
}

int sv_probe_jailed_fuse(const char *dir, sv_error *err)
{
    if (enter_mounts(err) < 0)
        return -1;
    SV_AUTO_CLOSE int fuse = sv_device_open_fuse(err);
    if (fuse < 0)
        return -1;
    SV_AUTO_CLOSE int target = open(dir, O_PATH | O_DIRECTORY | O_CLOEXEC);
    int result = target < 0 ? -errno : sv_mount_view(target, SV_MOUNT_SUBTYPE, fuse);
    return result < 0 ? sv_obstacle_explain(-result, "mount FUSE in a user namespace", err) : 0;
}

int sv_probe_mount_setattr(const char *dir, sv_error *err)
{
    if (enter_mounts(err) < 0)
        return -1;
    int result = sv_mount_restrict(AT_FDCWD, "/", AT_RECURSIVE, MOUNT_ATTR_RDONLY);
    if (result < 0)
        return sv_obstacle_explain(-result, "make the host read-only", err);
    SV_AUTO_FREE char *inner = sv_path_join(dir, "written");
    return mkdir(inner, 0700) < 0 && errno == EROFS ? 0 : had_no_effect("mount_setattr", err);
}

int sv_probe_proc(SV_UNUSED const char *dir, sv_error *err)
{
    if (enter_as_init(CLONE_NEWNS, err) < 0)
        return -1;
    if (mount("proc", "/proc", "proc", MS_NOSUID | MS_NODEV | MS_NOEXEC, NULL) < 0)
        return sv_obstacle_explain(errno, SV_OBSTACLE_PROC_STEP, err);
    return 0;
}

int sv_probe_pty(const char *dir, sv_error *err)
{
    if (enter_mounts(err) < 0)
        return -1;
    SV_AUTO_FREE char *path = sv_path_join(dir, "ptmx");
    bool mounted = mount("devpts", dir, "devpts", MS_NOSUID | MS_NOEXEC, "ptmxmode=666") == 0;
    SV_AUTO_CLOSE int master = mounted ? open(path, O_RDWR | O_NOCTTY | O_CLOEXEC) : -1;
    bool unlocked = master >= 0 && unlockpt(master) == 0;
    SV_AUTO_CLOSE int slave = unlocked ? ioctl(master, TIOCGPTPEER, O_RDWR | O_NOCTTY) : -1;
    if (slave >= 0)
        return 0;
    sv_error_errno(err, errno, "cannot open a terminal of the jail's own");
    return sv_error_remedy(err, "%s",
                           err->errnum == ENOSPC
                               ? "close some terminals, or raise the sysctl kernel.pty.max"
                               : "the jail needs CONFIG_UNIX98_PTYS, and leave to mount devpts");
}

int sv_probe_seccomp(SV_UNUSED const char *dir, sv_error *err)
{
    if (prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) < 0)
        return sv_obstacle_explain(errno, "set no_new_privs", err);
    if (sv_seccomp_prepare(err) < 0 || sv_seccomp_load(err) < 0)
        return -1;
    /* Unfiltered, this is EBADF. */
    return ioctl(-1, TIOCSTI, "") < 0 && errno == EPERM ? 0 : had_no_effect("a filter", err);
}

/* Binding no name has the kernel choose a free abstract one. */
int sv_probe_socket_scope(SV_UNUSED const char *dir, sv_error *err)
{
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    struct sockaddr *name = (struct sockaddr *)&address;
    socklen_t size = sizeof address;
    SV_AUTO_CLOSE int outside = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
    if (outside < 0 || bind(outside, name, sizeof address.sun_family) < 0 ||
        listen(outside, 1) < 0 || getsockname(outside, name, &size) < 0)
        return sv_error_errno(err, errno, "cannot listen on an abstract socket");
    sv_inside ids = own_ids();
    if (sv_seccomp_prepare(err) < 0 || sv_confine_command(&ids, err) < 0)
        return -1;
    SV_AUTO_CLOSE int inside = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
    if (inside < 0 || connect(inside, name, size) < 0)
        return errno == EPERM ? 0 : sv_error_errno(err, errno, "cannot try an abstract socket");
    sv_error_set(err, SV_EXIT_FAILED,
                 "a jailed command can reach abstract sockets outside, such as an X server's");
    return sv_error_remedy(err, "use `run --net none`, or Linux 6.12 or later with Landlock");
}

int sv_probe_ptrace(SV_UNUSED const char *dir, sv_error *err)
{
    if (enter(0, "create a user namespace", err) < 0)
        return -1;
    pid_t child = fork();
    if (child < 0)
        return sv_error_errno(err, errno, "cannot start a process");
    if (child == 0)
        _exit(pause());
    int errnum = ptrace(PTRACE_SEIZE, child, NULL, NULL) < 0 ? errno : 0;
    sv_process_end(child);
    return errnum ? sv_obstacle_explain_trace(errnum, err) : 0;
}
