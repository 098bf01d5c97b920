/* Exactly which calls the jail's filter refuses, by every way into the kernel.
 *
 * Beneath it lies a filter that answers all else with EDOM. So no call has any effect, and a
 * refusal cannot be the kernel's own.
 */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>
#include <errno.h>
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
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "jail/inside.h"

#define NUMBERS 500
#define PASSED EDOM
/* As a call's sixth argument, this gets it through the lower filter. */
#define PASSWORD 0x53566962

static const char forbidden[] =
    " open_by_handle_at bpf perf_event_open userfaultfd syslog init_module finit_module"
    " delete_module kexec_load kexec_file_load reboot swapon swapoff acct quotactl quotactl_fd"
    " settimeofday stime clock_settime clock_settime64 iopl ioperm ";
static const char absent[] =
    " add_key keyctl request_key io_uring_setup io_uring_enter io_uring_register ";

static const struct {
    const char *name;
    long first;
    long second;
    int for_user;
    int for_root;
} by_argument[] = {
    {"ioctl", -1, TIOCSTI, EPERM, EPERM},
    {"ioctl", -1, TIOCSTI | 1L << 32, EPERM, EPERM},
    {"ioctl", -1, TIOCLINUX, EPERM, EPERM},
    {"ioctl", -1, TIOCGWINSZ, PASSED, PASSED},
    {"socket", AF_VSOCK, 0, EPERM, EPERM},
    {"socket", AF_VSOCK | 1L << 32, 0, EPERM, EPERM},
    {"socket", AF_INET, 0, PASSED, PASSED},
    {"socketcall", 1, 0, EPERM, EPERM}, /* socket, whose family a filter cannot see this way */
    {"unshare", CLONE_NEWUSER | CLONE_NEWNS, 0, PASSED, PASSED},
    {"unshare", CLONE_NEWUSER | CLONE_NEWCGROUP, 0, PASSED, EPERM},
    {"clone", CLONE_NEWCGROUP, CLONE_NEWCGROUP, PASSED, EPERM},
};

typedef struct {
    long number;
    long first;
    long second;
    int wanted;
    int got;
} attempt;

typedef int (*entry)(const attempt *call);

static int enter_natively(const attempt *call)
{
    return syscall(call->number, call->first, call->second, 0L, 0L, 0L, 0L) < 0 ? errno : 0;
}

static void lay_floor(void)
{
    struct sock_filter code[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, args[5]) +
                                               (__BYTE_ORDER__ == __ORDER_BIG_ENDIAN__ ? 4 : 0)),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, PASSWORD, 2, 0),
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, args[0])),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, PR_SET_SECCOMP, 0, 1),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | PASSED),
    };
    if (setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0}) < 0 ||
        prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) < 0 ||
        prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &(struct sock_fprog){SV_COUNT(code), code}) < 0)
        _exit(1);
}

/* Returns the signal that ended the attempts, or 0. */
static int try_all(entry enter, attempt *calls, size_t count)
{
    sv_error err;
    assert_int_equal(sv_seccomp_prepare(&err), 0);
    pid_t child = fork();
    if (child == 0) {
        (void)signal(SIGSEGV, SIG_DFL);
        lay_floor();
        long failed = sv_seccomp_load(&err) < 0;
        for (size_t i = 0; !failed && i < count; i++)
            calls[i].got = enter(&calls[i]);
        syscall(SYS_exit_group, failed, 0L, 0L, 0L, 0L, (long)PASSWORD);
    }
    int status;
    assert_int_equal(waitpid(child, &status, 0), child);
    assert_true(status == 0 || WIFSIGNALED(status));
    return WTERMSIG(status);
}

static attempt *share_attempts(void)
{
    void *memory = mmap(NULL, (NUMBERS + SV_COUNT(by_argument)) * sizeof(attempt),
                        PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    assert_true(memory != MAP_FAILED);
    return memory;
}

static int wanted_for(const char *name)
{
    SV_AUTO_FREE char *word = sv_format(" %s ", name);
    if (strstr(absent, word) || (geteuid() == 0 && strcmp(name, "clone3") == 0))
        return ENOSYS;
    return strstr(forbidden, word) ? EPERM : PASSED;
}

static size_t plan(uint32_t arch, attempt *calls)
{
    size_t count = 0;
    for (int number = 0; number < NUMBERS; number++) {
        SV_AUTO_FREE char *name = seccomp_syscall_resolve_num_arch(arch, number);
        /* No filter sees the calls that the kernel's own probes make. */
        if (!name || strcmp(name, "uretprobe") == 0 || strcmp(name, "uprobe") == 0)
            continue;
        calls[count++] = (attempt){.number = number, .wanted = wanted_for(name)};
        for (size_t i = 0; i < SV_COUNT(by_argument); i++)
            if (strcmp(by_argument[i].name, name) == 0)
                calls[count++] =
                    (attempt){number, by_argument[i].first, by_argument[i].second,
                              geteuid() ? by_argument[i].for_user : by_argument[i].for_root, 0};
    }
    return count;
}

static void check_all(uint32_t arch, entry enter)
{
    attempt *calls = share_attempts();
    size_t count = plan(arch, calls);
    assert_true(count > 250);
    int signal = try_all(enter, calls, count);
    if (signal == SIGSEGV && enter != enter_natively)
        skip(); /* This kernel has no such entry. */
    assert_int_equal(signal, 0);
    for (const attempt *call = calls; call < calls + count; call++)
        if (call->got != call->wanted)
            fail_msg("call %ld(%#lx, %#lx) gave errno %d, not %d", call->number, call->first,
                     call->second, call->got, call->wanted);
}

static void native_calls(SV_UNUSED void **state)
{
    check_all(seccomp_arch_native(), enter_natively);
}

#ifdef __x86_64__
static int enter_as_i386(const attempt *call)
{
    int result;
    __asm__ volatile("int $0x80"
                     : "=a"(result)
                     : "a"(call->number), "b"(call->first), "c"(call->second)
                     : "memory", "r8", "r9", "r10", "r11");
    return -result;
}

static void i386_calls(SV_UNUSED void **state)
{
    check_all(SCMP_ARCH_X86, enter_as_i386);
}

static void x32_calls_are_fatal(SV_UNUSED void **state)
{
    static const char *const names[] = {"getpid", "ioctl", "keyctl", "bpf"};
    attempt *call = share_attempts();
    for (size_t i = 0; i < SV_COUNT(names); i++) {
        call->number = seccomp_syscall_resolve_name_arch(SCMP_ARCH_X32, names[i]);
        assert_int_equal(try_all(enter_natively, call, 1), SIGSYS);
    }
}
#endif

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(native_calls),
#ifdef __x86_64__
        cmocka_unit_test(i386_calls),
        cmocka_unit_test(x32_calls_are_fatal),
#endif
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
