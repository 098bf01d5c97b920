/* The system calls that no agent or check needs. Namespaces, mount, pivot_root, ptrace and seccomp
 * stay, because agents start sandboxes and debuggers of their own. */
#include <errno.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sched.h>
#include <seccomp.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <unistd.h>

#include "jail/inside.h"
#include "lib/file.h"

#define MAX_PROGRAM (BPF_MAXINSNS * sizeof(struct sock_filter))

/* The kernel reads only the low half of these arguments, so the filter must too. */
#define ARG_IS(index, value) .when = {index, SCMP_CMP_MASKED_EQ, UINT32_MAX, value}
#define ARG_HAS(index, bits) .when = {index, SCMP_CMP_MASKED_EQ, bits, bits}

#ifdef __s390__
#define CLONE_FLAGS_ARG 1
#else
#define CLONE_FLAGS_ARG 0
#endif

typedef struct {
    const char *call;
    const char *reason;
    struct scmp_arg_cmp when; /* zero: always */
    bool absent;              /* ENOSYS instead of EPERM, so that programs fall back */
    bool root_only;
    bool recent; /* an old libseccomp cannot name it, and the kernel refuses it here anyway */
} refusal;

static const refusal refusals[] = {
    {"ioctl", .reason = "types into a terminal", ARG_IS(1, TIOCSTI)},
    {"ioctl", .reason = "pastes into a console", ARG_IS(1, TIOCLINUX)},
    {"socket", .reason = "reaches a hypervisor, in any namespace", ARG_IS(0, AF_VSOCK)},
    {"add_key", .reason = "key rings are shared with the host", .absent = true},
    {"keyctl", .reason = "key rings are shared with the host", .absent = true},
    {"request_key", .reason = "starts a helper on the host", .absent = true},
    {"open_by_handle_at", .reason = "opens files that a mount covers"},
    {"io_uring_setup", .reason = "its operations pass no filter", .absent = true},
    {"io_uring_enter", .reason = "its operations pass no filter", .absent = true},
    {"io_uring_register", .reason = "its operations pass no filter", .absent = true},
    {"bpf", .reason = "runs code in the kernel"},
    {"perf_event_open", .reason = "watches the kernel and other programs"},
    {"userfaultfd", .reason = "stalls the kernel at a chosen point"},
    {"syslog", .reason = "reads the kernel's log"},
    {"init_module", .reason = "changes the kernel"},
    {"finit_module", .reason = "changes the kernel"},
    {"delete_module", .reason = "changes the kernel"},
    {"kexec_load", .reason = "replaces the kernel"},
    {"kexec_file_load", .reason = "replaces the kernel"},
    {"reboot", .reason = "stops the machine"},
    {"swapon", .reason = "changes the machine's memory"},
    {"swapoff", .reason = "changes the machine's memory"},
    {"acct", .reason = "has the kernel write to a file"},
    {"quotactl", .reason = "changes a real filesystem"},
    {"quotactl_fd", .reason = "changes a real filesystem", .recent = true},
    {"stime", .reason = "sets the machine's clock"},
    {"clock_settime64", .reason = "sets the machine's clock"},
    {"settimeofday", .reason = "sets the machine's clock"},
    {"clock_settime", .reason = "sets the machine's clock"},
    {"iopl", .reason = "reaches hardware"},
    {"ioperm", .reason = "reaches hardware"},
    {"unshare", .reason = "a new cgroup namespace can mount the cgroups that root owns",
     ARG_HAS(0, CLONE_NEWCGROUP), .root_only = true},
    {"clone", .reason = "a new cgroup namespace can mount the cgroups that root owns",
     ARG_HAS(CLONE_FLAGS_ARG, CLONE_NEWCGROUP), .root_only = true},
    {"clone3", .reason = "a filter cannot see its flags", .absent = true, .root_only = true},
};

/* 32-bit programs get the same filter. A call by any other convention kills its thread. */
static const struct {
    uint32_t native;
    uint32_t also;
} conventions[] = {
    {SCMP_ARCH_X86_64, SCMP_ARCH_X86},
    {SCMP_ARCH_AARCH64, SCMP_ARCH_ARM},
};

static int add_refusal(scmp_filter_ctx filter, const refusal *row, sv_error *err)
{
    uint32_t action = row->absent ? SCMP_ACT_ERRNO(ENOSYS) : SCMP_ACT_ERRNO(EPERM);
    int call = seccomp_syscall_resolve_name(row->call);
    if (call == __NR_SCMP_ERROR && row->recent)
        return 0;
    int result = seccomp_rule_add_array(filter, action, call, row->when.op ? 1 : 0, &row->when);
    if (result < 0)
        return sv_error_errno(err, result, "cannot refuse %s (%s)", row->call, row->reason);
    return 0;
}

static struct sock_fprog program;

static int export_program(scmp_filter_ctx filter)
{
    SV_AUTO(sv_buf) code = {0};
    SV_AUTO_CLOSE int fd = memfd_create("filter", MFD_CLOEXEC);
    int result = fd < 0 ? -errno : seccomp_export_bpf(filter, fd);
    if (result == 0)
        result = lseek(fd, 0, SEEK_SET) < 0 ? -errno : sv_fd_read_all(fd, MAX_PROGRAM, &code);
    if (result < 0)
        return result;
    program.len = (unsigned short)(code.size / sizeof *program.filter);
    program.filter = (void *)sv_buf_steal(&code);
    return 0;
}

static int compile(scmp_filter_ctx filter, bool root, sv_error *err)
{
    int result = 0;
    for (size_t i = 0; i < SV_COUNT(conventions); i++)
        if (conventions[i].native == seccomp_arch_native())
            result = seccomp_arch_add(filter, conventions[i].also);
    for (size_t i = 0; i < SV_COUNT(refusals); i++)
        if ((root || !refusals[i].root_only) && add_refusal(filter, &refusals[i], err) < 0)
            return -1;
    if (result == 0)
        result = export_program(filter);
    return result < 0 ? sv_error_errno(err, result, "cannot compile the system-call filter") : 0;
}

int sv_seccomp_prepare(sv_error *err)
{
    if (program.filter)
        return 0;
    scmp_filter_ctx filter = seccomp_init(SCMP_ACT_ALLOW);
    if (!filter)
        return sv_error_errno(err, ENOMEM, "cannot start a system-call filter");
    int result = compile(filter, geteuid() == 0, err);
    seccomp_release(filter);
    return result;
}

int sv_seccomp_install(const struct sock_fprog *filter, sv_error *err)
{
    if (prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, filter) == 0)
        return 0;
    sv_error_errno(err, errno, "cannot load the system-call filter");
    return sv_error_remedy(err, "the jail needs a kernel with CONFIG_SECCOMP_FILTER");
}

int sv_seccomp_load(sv_error *err)
{
    return sv_seccomp_install(&program, err);
}
