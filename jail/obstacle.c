#include "jail/obstacle.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "lib/mounts.h"
#include "lib/path.h"
#include "lib/text.h"

#define OLDEST_KERNEL "5.12"
#define YAMA_NO_ATTACH 3
#define FUSE_DEVICE "/dev/fuse"
#define DOCKER_OPTIONS                                                                             \
    "for Docker, pass `--security-opt` with each of seccomp=unconfined, apparmor=unconfined and "  \
    "systempaths=unconfined"

static const char *const namespace_kinds[] = {"user", "mnt", "pid", "ipc", "net", "uts"};
static const char *const container_marks[] = {"/.dockerenv", "/run/.containerenv",
                                              "/run/systemd/container"};

static bool read_line(const char *path, char *text, size_t size)
{
    SV_AUTO_CLOSE int fd = open(path, O_RDONLY | O_CLOEXEC);
    ssize_t got = fd < 0 ? -1 : read(fd, text, size - 1);
    text[SV_MAX(got, 0)] = '\0';
    text[strcspn(text, "\n")] = '\0';
    return got > 0;
}

long sv_obstacle_read_setting(const char *path)
{
    char text[32];
    return read_line(path, text, sizeof text) ? strtol(text, NULL, 10) : -1;
}

static const char *find_zero_limit(void)
{
    for (size_t i = 0; i < SV_COUNT(namespace_kinds); i++) {
        SV_AUTO_FREE char *path = sv_format("/proc/sys/user/max_%s_namespaces", namespace_kinds[i]);
        if (sv_obstacle_read_setting(path) == 0)
            return namespace_kinds[i];
    }
    return NULL;
}

static bool in_container(void)
{
    for (size_t i = 0; i < SV_COUNT(container_marks); i++)
        if (access(container_marks[i], F_OK) == 0)
            return true;
    return false;
}

/* SentVibe can be a container's first process too, but then no view is mounted yet. */
static bool in_jail(void)
{
    char first[32];
    sv_error ignored;
    SV_AUTO(sv_mounts) mounts = {0};
    if (!read_line("/proc/1/comm", first, sizeof first) ||
        !sv_text_starts(first, PACKAGE_TARNAME) || sv_mounts_read(&mounts, &ignored) < 0)
        return false;
    for (size_t i = 0; i < mounts.count; i++)
        if (sv_mount_is_view(&mounts.items[i]))
            return true;
    return false;
}

/* binfmt_misc sits on a directory that is always empty, and so hides nothing. */
static bool proc_is_masked(void)
{
    sv_error ignored;
    SV_AUTO(sv_mounts) mounts = {0};
    if (sv_mounts_read(&mounts, &ignored) < 0)
        return false;
    for (size_t i = 0; i < mounts.count; i++) {
        const char *inside = sv_path_beneath(mounts.items[i].point, "/proc");
        if (inside && *inside && strcmp(inside, "sys/fs/binfmt_misc") != 0)
            return true;
    }
    return false;
}

static sv_obstacle_facts gather(int errnum, const char *step)
{
    struct utsname system;
    sv_obstacle_facts facts = {
        .errnum = errnum,
        .root = geteuid() == 0,
        .old_kernel = uname(&system) == 0 && strverscmp(system.release, OLDEST_KERNEL) < 0,
        .filtered = prctl(PR_GET_SECCOMP) > 0,
        .container = in_container(),
        .jailed = in_jail(),
        .proc_masked = strcmp(step, SV_OBSTACLE_PROC_STEP) == 0 && proc_is_masked(),
        .root_only = sv_obstacle_read_setting("/proc/sys/kernel/unprivileged_userns_clone") == 0,
        .apparmor_restricts =
            sv_obstacle_read_setting("/proc/sys/kernel/apparmor_restrict_unprivileged_userns") == 1,
        .zero_limit = find_zero_limit(),
    };
    read_line("/proc/self/attr/apparmor/current", facts.label, sizeof facts.label);
    return facts;
}

static int advise_on_limit(const sv_obstacle_facts *facts, sv_error *err)
{
    if (facts->zero_limit)
        return sv_error_remedy(err,
                               "%s namespaces are switched off; allow them with `sudo sysctl "
                               "user.max_%s_namespaces=15000`",
                               facts->zero_limit, facts->zero_limit);
    return sv_error_remedy(err, "raise the limits that `sysctl user` lists; in a container, the "
                                "host's count too");
}

static int advise_leaving(sv_error *err)
{
    return sv_error_remedy(err, "this is inside `sentvibe run`; try it outside");
}

static int advise_profile(sv_error *err)
{
    return sv_error_remedy(err,
                           "AppArmor restricts user namespaces; copy contrib/apparmor/sentvibe, "
                           "installed in share/sentvibe/apparmor, to /etc/apparmor.d and load it "
                           "with `sudo apparmor_parser -r`. It must name this program's path (see "
                           "docs/security.md)");
}

/* Evidence about this very process goes before the machine's settings, which a container shows
 * whether or not they are what stopped it. */
static int advise_on_denial(const sv_obstacle_facts *facts, sv_error *err)
{
    bool unconfined = !*facts->label || strcmp(facts->label, "unconfined") == 0;
    if (facts->jailed)
        return advise_leaving(err);
    if (strstr(facts->label, "unprivileged_userns"))
        return advise_profile(err);
    if (facts->proc_masked)
        return sv_error_remedy(err,
                               "parts of /proc are covered, so the kernel refuses a fresh one; "
                               "for Docker, pass `--security-opt systempaths=unconfined`, and "
                               "for Podman `--security-opt unmask=ALL`");
    if (facts->root_only && !facts->root)
        return sv_error_remedy(err, "user namespaces are for root only; allow them with `sudo "
                                    "sysctl kernel.unprivileged_userns_clone=1`");
    if (facts->filtered && facts->container)
        return sv_error_remedy(err, "the container's system-call filter is the likely cause; %s",
                               DOCKER_OPTIONS);
    if (sv_text_ends(facts->label, "(enforce)"))
        return sv_error_remedy(err,
                               "the AppArmor profile %s confines this process, and must allow "
                               "`userns` and `mount`; %s",
                               facts->label, DOCKER_OPTIONS);
    if (facts->apparmor_restricts && unconfined && !facts->root)
        return advise_profile(err);
    if (facts->filtered)
        return sv_error_remedy(err, "a system-call filter is the likely cause; start SentVibe "
                                    "outside the sandbox or service that set it");
    return sv_error_remedy(err, "the jail needs user namespaces, which a chroot, a security module "
                                "or a container can forbid; " DOCKER_OPTIONS);
}

int sv_obstacle_advise(const sv_obstacle_facts *facts, sv_error *err)
{
    switch (facts->errnum) {
    case ENOSYS:
        if (facts->filtered && !facts->old_kernel)
            return sv_error_remedy(err, "the kernel is new enough, so a system-call filter hides "
                                        "the call; for Docker, update it or pass `--security-opt "
                                        "seccomp=unconfined`");
        return sv_error_remedy(err, "the jail needs Linux " OLDEST_KERNEL " or later");
    case ENOSPC:
        return advise_on_limit(facts, err);
    case EINVAL:
        return sv_error_remedy(err, "the jail needs a kernel with CONFIG_USER_NS, CONFIG_PID_NS, "
                                    "CONFIG_IPC_NS, CONFIG_UTS_NS and CONFIG_NET_NS");
    case EPERM:
    case EACCES:
        return advise_on_denial(facts, err);
    default:
        return -1;
    }
}

int sv_obstacle_explain(int errnum, const char *step, sv_error *err)
{
    /* The kernel's word for too many namespaces would read as a full disk. */
    if (errnum == ENOSPC)
        sv_error_set(err, SV_EXIT_FAILED, "cannot %s: the limit on namespaces is reached", step);
    else
        sv_error_errno(err, errnum, "cannot %s", step);
    sv_obstacle_facts facts = gather(errnum, step);
    return sv_obstacle_advise(&facts, err);
}

int sv_obstacle_explain_fuse(int errnum, sv_error *err)
{
    struct stat st;
    struct statvfs fs;
    sv_error_errno(err, errnum, "cannot open " FUSE_DEVICE);
    if (errnum == EMFILE || errnum == ENFILE || errnum == ENOMEM)
        return -1;
    if (errnum == ENOENT && in_jail())
        return advise_leaving(err);
    if (errnum == EACCES && statvfs(FUSE_DEVICE, &fs) == 0 && (fs.f_flag & ST_NODEV))
        return sv_error_remedy(err, "it lies on a mount with `nodev`; mount that with `dev`");
    if (errnum == EACCES && stat(FUSE_DEVICE, &st) == 0 && (st.st_mode & 0666) != 0666)
        return sv_error_remedy(err,
                               "its mode is %04o; install fuse3, or run `sudo chmod 666 /dev/fuse`",
                               st.st_mode & 07777);
    if (errnum == EACCES || errnum == EPERM)
        return sv_error_remedy(err, "a device policy or a security module forbids it; start the "
                                    "container with `--device /dev/fuse`");
    return sv_error_remedy(err, "run `sudo modprobe fuse`, or start the container with "
                                "`--device /dev/fuse`");
}

int sv_obstacle_explain_trace(int errnum, sv_error *err)
{
    sv_error_errno(err, errnum, "cannot trace a program, to hold it to its limits");
    if (sv_obstacle_read_setting("/proc/sys/kernel/yama/ptrace_scope") == YAMA_NO_ATTACH)
        return sv_error_remedy(err, "set kernel.yama.ptrace_scope to 2 or less, and restart");
    return sv_error_remedy(err, "start SentVibe outside `strace -f` or a debugger, and outside any "
                                "sandbox that forbids ptrace");
}
