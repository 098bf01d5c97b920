/* What is not listed fails with ENOSYS, which runtimes take for an old kernel and work around. So
 * it is with clone3, whose flags a filter cannot see, and with all that holds memory out of the
 * meter's sight: memfd_create, System V and POSIX IPC, splice, and sendmsg with its descriptors.
 *
 * The program is put together here, because libseccomp would take longer over a list of this length
 * than the rest of the jail takes to build.
 */
#include "jail/strict/filter.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/close_range.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sched.h>
#include <seccomp.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/socket.h>

#include "jail/inside.h"
#include "lib/mem.h"

#define MAX_CALLS 1024
#define ALLOW SECCOMP_RET_ALLOW
#define REFUSE(errnum) (SECCOMP_RET_ERRNO | (errnum))

/* Names that this architecture lacks are passed over. */
static const char *const allowed[] = {
    /* descriptors */
    "read readv pread64 preadv preadv2 write writev pwrite64 pwritev pwritev2 lseek close "
    "close_range dup dup2 dup3 pipe pipe2 fcntl flock fsync fdatasync fadvise64",
    /* files, which the mounts guard */
    "open openat creat stat lstat fstat newfstatat statx statfs fstatfs access faccessat "
    "faccessat2 readlink readlinkat getdents getdents64 getcwd chdir fchdir umask mkdir mkdirat "
    "rmdir unlink unlinkat rename renameat renameat2 link linkat symlink symlinkat mknod mknodat "
    "chmod fchmod fchmodat chown fchown lchown fchownat truncate ftruncate fallocate utime utimes "
    "utimensat",
    /* memory */
    "brk mmap munmap mremap mprotect madvise msync mincore membarrier",
    /* processes and threads */
    "clone fork vfork execve execveat exit exit_group wait4 waitid futex set_tid_address "
    "set_robust_list rseq arch_prctl sched_yield setpgid setrlimit",
    /* signals, which the pid namespace confines */
    "rt_sigaction rt_sigprocmask rt_sigreturn rt_sigpending rt_sigsuspend rt_sigtimedwait "
    "sigaltstack kill tkill tgkill pause restart_syscall",
    /* waiting, and time */
    "poll ppoll select pselect6 epoll_create epoll_create1 epoll_ctl epoll_wait epoll_pwait "
    "eventfd eventfd2 nanosleep clock_nanosleep clock_gettime clock_getres gettimeofday time times "
    "alarm getitimer setitimer timer_create timer_settime timer_gettime timer_delete "
    "timerfd_create timerfd_settime timerfd_gettime",
    /* questions */
    "getpid getppid gettid getpgid getpgrp getsid getuid geteuid getresuid getgid getegid "
    "getresgid getgroups getrlimit getrusage getpriority getcpu getrandom capget uname sysinfo "
    "sched_getaffinity sched_getparam sched_getscheduler sched_get_priority_min "
    "sched_get_priority_max",
    /* only one user and one group exist */
    "setuid setgid setresuid setresgid setsid",
    /* the ends of a socketpair */
    "sendto recvfrom recvmsg shutdown getsockname getpeername getsockopt",
};

typedef struct {
    const char *call;
    uint32_t action;
    struct {
        unsigned index;
        uint64_t mask; /* 0 matches any call. Of an int, the kernel reads only the low half */
        uint32_t value;
    } when;
} rule;

#define IS(index, value)                                                                           \
    {                                                                                              \
        index, UINT32_MAX, value                                                                   \
    }
#define HAS(index, bits)                                                                           \
    {                                                                                              \
        index, bits, bits                                                                          \
    }
#define IS_NULL(index)                                                                             \
    {                                                                                              \
        index, UINT64_MAX, 0                                                                       \
    }
#define ALWAYS                                                                                     \
    {                                                                                              \
        0, 0, 0                                                                                    \
    }
#define CLONE_NAMESPACES                                                                           \
    (CLONE_NEWUSER | CLONE_NEWNS | CLONE_NEWPID | CLONE_NEWNET | CLONE_NEWIPC | CLONE_NEWUTS |     \
     CLONE_NEWCGROUP)
#define SOCKET_TYPE_MASK 0xf

/* The first that matches decides, ahead of the list above. */
static const rule rules[] = {
    /* Every task is traced, stays in these namespaces, and as a thread has no descriptors apart. */
    {"clone", REFUSE(EPERM), {0, CLONE_THREAD | CLONE_FILES, CLONE_THREAD}},
    {"clone", ALLOW, {0, CLONE_NAMESPACES | CLONE_UNTRACED, 0}},
    {"clone", REFUSE(EPERM), ALWAYS},
    {"close_range", REFUSE(EINVAL), HAS(2, CLOSE_RANGE_UNSHARE)},

    /* The meter is told of shared memory, and knows how much a pipe holds. */
    {"mmap", REFUSE(ENOMEM), HAS(3, MAP_HUGETLB)},
    {"mmap", SECCOMP_RET_TRACE, HAS(3, MAP_SHARED | MAP_ANONYMOUS)},
    {"fcntl", REFUSE(EPERM), IS(1, F_SETPIPE_SZ)},

    /* A pair of datagram sockets could send to any address. */
    {"socketpair", REFUSE(EACCES), {1, SOCKET_TYPE_MASK, SOCK_DGRAM}},
    {"socketpair", REFUSE(EACCES), {1, SOCKET_TYPE_MASK, SOCK_RAW}},
    {"socketpair", ALLOW, IS(0, AF_UNIX)},
    {"socket", REFUSE(EACCES), ALWAYS},

    /* The warden's limits are not the program's to set, nor is the one that stops core dumps. */
    {"prlimit64", ALLOW, IS_NULL(2)},
    {"setrlimit", REFUSE(EPERM), IS(0, RLIMIT_CORE)},
    {"prlimit64", REFUSE(EPERM), IS(1, RLIMIT_CORE)},
    {"prlimit64", ALLOW, IS(0, 0)},
    {"setpriority", REFUSE(EACCES), ALWAYS},

    {"ioctl", ALLOW, IS(1, FIONREAD)},
    {"ioctl", ALLOW, IS(1, FIONBIO)},
    {"ioctl", ALLOW, IS(1, FIOCLEX)},
    {"ioctl", ALLOW, IS(1, FIONCLEX)},
    {"ioctl", REFUSE(ENOTTY), ALWAYS},

    {"prctl", ALLOW, IS(0, PR_SET_NAME)},
    {"prctl", ALLOW, IS(0, PR_GET_NAME)},
    {"prctl", REFUSE(EINVAL), ALWAYS},

    /* ls and cp are silent about a filesystem without attributes. */
    {"getxattr", REFUSE(ENOTSUP), ALWAYS},
    {"lgetxattr", REFUSE(ENOTSUP), ALWAYS},
    {"fgetxattr", REFUSE(ENOTSUP), ALWAYS},
    {"listxattr", REFUSE(ENOTSUP), ALWAYS},
    {"llistxattr", REFUSE(ENOTSUP), ALWAYS},
    {"flistxattr", REFUSE(ENOTSUP), ALWAYS},
    {"setxattr", REFUSE(ENOTSUP), ALWAYS},
    {"fsetxattr", REFUSE(ENOTSUP), ALWAYS},
};

typedef struct {
    struct sock_filter code[BPF_MAXINSNS];
    unsigned short count;
} program;

static void emit(program *out, uint16_t code, uint32_t value, uint8_t if_so, uint8_t if_not)
{
    out->code[out->count++] = (struct sock_filter){code, if_so, if_not, value};
}

static void emit_load(program *out, size_t offset)
{
    emit(out, BPF_LD | BPF_W | BPF_ABS, (uint32_t)offset, 0, 0);
}

static void emit_return(program *out, uint32_t action)
{
    emit(out, BPF_RET | BPF_K, action, 0, 0);
}

/* Like emit_list, it expects the call's number in the accumulator. It leaves it there. */
static void emit_rule(program *out, const rule *row)
{
    int number = seccomp_syscall_resolve_name(row->call);
    if (number < 0)
        return;
    if (!row->when.mask) {
        emit(out, BPF_JMP | BPF_JEQ | BPF_K, (uint32_t)number, 0, 1);
        emit_return(out, row->action);
        return;
    }
    size_t argument = offsetof(struct seccomp_data, args) + row->when.index * sizeof(uint64_t);
    uint32_t high = (uint32_t)(row->when.mask >> 32);
    emit(out, BPF_JMP | BPF_JEQ | BPF_K, (uint32_t)number, 0, high ? 7 : 5);
    if (high) {
        emit_load(out, argument + sizeof(uint32_t));
        emit(out, BPF_JMP | BPF_JSET | BPF_K, high, 4, 0);
    }
    emit_load(out, argument);
    emit(out, BPF_ALU | BPF_AND | BPF_K, (uint32_t)row->when.mask, 0, 0);
    emit(out, BPF_JMP | BPF_JEQ | BPF_K, row->when.value, 0, 1);
    emit_return(out, row->action);
    emit_load(out, offsetof(struct seccomp_data, nr));
}

static void mark_allowed(bool listed[MAX_CALLS])
{
    for (size_t i = 0; i < SV_COUNT(allowed); i++) {
        SV_AUTO_FREE char *names = sv_strdup(allowed[i]);
        for (char *rest = names; rest;) {
            int number = seccomp_syscall_resolve_name(strsep(&rest, " "));
            if (number >= 0 && number < MAX_CALLS - 1)
                listed[number] = true;
        }
    }
}

/* One comparison for each run of numbers that share an answer. */
static void emit_list(program *out)
{
    bool listed[MAX_CALLS] = {0};
    mark_allowed(listed);
    for (uint32_t end = 1; end < MAX_CALLS; end++) {
        if (listed[end] == listed[end - 1])
            continue;
        emit(out, BPF_JMP | BPF_JGE | BPF_K, end, 1, 0);
        emit_return(out, listed[end - 1] ? ALLOW : REFUSE(ENOSYS));
    }
    emit_return(out, REFUSE(ENOSYS));
}

int sv_filter_load(sv_error *err)
{
    /* The others order the arguments and their halves differently, or have calls of other names. */
    if (sizeof(long) != sizeof(uint64_t) || __BYTE_ORDER__ != __ORDER_LITTLE_ENDIAN__)
        return sv_error_set(err, SV_EXIT_FAILED, "snippets need a 64-bit, little-endian machine");
    SV_AUTO_FREE program *out = sv_alloc(sizeof *out);
    emit_load(out, offsetof(struct seccomp_data, arch));
    emit(out, BPF_JMP | BPF_JEQ | BPF_K, seccomp_arch_native(), 1, 0);
    emit_return(out, SECCOMP_RET_KILL_PROCESS);
    emit_load(out, offsetof(struct seccomp_data, nr));
    for (size_t i = 0; i < SV_COUNT(rules); i++)
        emit_rule(out, &rules[i]);
    emit_list(out);
    return sv_seccomp_install(&(struct sock_fprog){out->count, out->code}, err);
}
