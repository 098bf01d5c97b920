#include "gate/server/confine.h"

#include <errno.h>
#include <linux/fs.h>
#include <seccomp.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>
#include <unistd.h>

#include "lib/mem.h"

/* Spelled out, since older kernel headers lack them. The numbers are the same everywhere. */
enum {
    CALL_LANDLOCK_CREATE_RULESET = 444,
    CALL_LANDLOCK_ADD_RULE = 445,
    CALL_LANDLOCK_RESTRICT_SELF = 446,
    CALL_FCHMODAT2 = 452,
    CALL_SETXATTRAT = 463,
    CALL_REMOVEXATTRAT = 466,
    CALL_FILE_SETATTR = 469,
};

#define ASK_VERSION 1
#define RULE_PATH_BENEATH 1
/* Writing to files, and removing and making entries of every type. */
#define ACCESS_WRITE 0x1ff2ULL
#define ACCESS_REFER (1ULL << 13)
#define ACCESS_TRUNCATE (1ULL << 14)

static const char *const refused_calls[] = {
    /* Landlock does not cover these. */
    "chmod",
    "fchmod",
    "fchmodat",
    "chown",
    "fchown",
    "lchown",
    "fchownat",
    "utime",
    "utimes",
    "futimesat",
    "utimensat",
    "setxattr",
    "lsetxattr",
    "fsetxattr",
    "removexattr",
    "lremovexattr",
    "fremovexattr",
    "truncate",
    /* The server makes no such file, so it need not rely on Landlock for them. */
    "link",
    "linkat",
    "symlink",
    "symlinkat",
    "mknod",
    "mknodat",
    /* Ways round the rest. */
    "execve",
    "execveat",
    "io_uring_setup",
    "open_by_handle_at",
    "mount",
    "umount2",
    "move_mount",
    "open_tree",
    "fsopen",
    "setns",
    "unshare",
    "process_vm_writev",
    "pidfd_getfd",
    "socket",
    "connect",
};

static const int refused_numbers[] = {CALL_FCHMODAT2, CALL_SETXATTRAT, CALL_REMOVEXATTRAT,
                                      CALL_FILE_SETATTR};

static int allow_beneath(int ruleset, int dir, uint64_t access)
{
    struct __attribute__((packed)) {
        uint64_t access;
        int32_t dir;
    } rule = {access, dir};
    return (int)syscall(CALL_LANDLOCK_ADD_RULE, ruleset, RULE_PATH_BENEATH, &rule, 0);
}

static int confine_writes(int writable)
{
    long version = syscall(CALL_LANDLOCK_CREATE_RULESET, NULL, 0, ASK_VERSION);
    if (version < 1)
        return 0;
    uint64_t access =
        ACCESS_WRITE | (version >= 2 ? ACCESS_REFER : 0) | (version >= 3 ? ACCESS_TRUNCATE : 0);
    SV_AUTO_CLOSE int ruleset =
        (int)syscall(CALL_LANDLOCK_CREATE_RULESET, &access, sizeof access, 0);
    if (ruleset < 0 || allow_beneath(ruleset, writable, access) < 0)
        return -errno;
    return syscall(CALL_LANDLOCK_RESTRICT_SELF, ruleset, 0) < 0 ? -errno : 0;
}

static int add_refusals(scmp_filter_ctx filter)
{
    const uint32_t refuse = SCMP_ACT_ERRNO(EPERM);
    int result = 0;
    for (size_t i = 0; result == 0 && i < SV_COUNT(refused_calls); i++) {
        int call = seccomp_syscall_resolve_name(refused_calls[i]);
        result = call == __NR_SCMP_ERROR ? -ENOSYS : seccomp_rule_add(filter, refuse, call, 0);
    }
    for (size_t i = 0; result == 0 && i < SV_COUNT(refused_numbers); i++)
        result = seccomp_rule_add(filter, refuse, refused_numbers[i], 0);
    if (result < 0)
        return result;
    /* Others can set a file's flags through a read-only descriptor. */
    return seccomp_rule_add(filter, refuse, SCMP_SYS(ioctl), 1, SCMP_A1(SCMP_CMP_NE, FICLONE, 0));
}

static int confine_calls(void)
{
    scmp_filter_ctx filter = seccomp_init(SCMP_ACT_ALLOW);
    int result = filter ? add_refusals(filter) : -ENOMEM;
    if (result == 0)
        result = seccomp_load(filter);
    seccomp_release(filter);
    return result;
}

int sv_confine_server(int writable, sv_error *err)
{
    int result = prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) < 0 ? -errno : confine_writes(writable);
    if (result == 0)
        result = confine_calls();
    if (result == 0)
        return 0;
    sv_error_errno(err, result, "cannot confine the view's server");
    return sv_error_remedy(err, "SentVibe needs a kernel with seccomp filters");
}
