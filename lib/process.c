#include "lib/process.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

static int close_others(const int *keep, size_t count)
{
    for (unsigned from = STDERR_FILENO + 1; from <= INT_MAX;) {
        unsigned next = UINT_MAX;
        for (size_t i = 0; i < count; i++)
            if (keep[i] >= (int)from)
                next = SV_MIN(next, (unsigned)keep[i]);
        if (next > from && syscall(SYS_close_range, from, next - 1, 0) < 0)
            return -errno;
        from = next == UINT_MAX ? next : next + 1;
    }
    return 0;
}

int sv_process_detach(int *keep, size_t count)
{
    setsid();
    for (size_t i = 0; i < count; i++)
        if (keep[i] >= 0 && keep[i] <= STDERR_FILENO)
            keep[i] = fcntl(keep[i], F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
    int null = open("/dev/null", O_RDWR);
    if (null < 0 || chdir("/") < 0)
        return -errno;
    for (int stream = 0; stream <= STDERR_FILENO; stream++)
        if (dup2(null, stream) < 0)
            return -errno;
    return close_others(keep, count);
}

bool sv_process_bind(pid_t parent, int number)
{
    return prctl(PR_SET_PDEATHSIG, number) == 0 && getppid() == parent;
}

sigset_t sv_process_block_signals(void)
{
    sigset_t all;
    sigset_t before;
    sigfillset(&all);
    sigprocmask(SIG_SETMASK, &all, &before);
    return before;
}

void sv_process_unblock_signals(void)
{
    sigset_t none;
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, NULL);
}

sigset_t sv_process_heeded(const int *signals, size_t count)
{
    sigset_t set;
    sigemptyset(&set);
    for (size_t i = 0; i < count; i++) {
        struct sigaction action;
        if (sigaction(signals[i], NULL, &action) == 0 && action.sa_handler != SIG_IGN)
            sigaddset(&set, signals[i]);
    }
    return set;
}

void sv_process_forget_handlers(void)
{
    for (int number = 1; number < NSIG; number++)
        (void)signal(number, SIG_DFL);
}

int sv_process_exit_code(int status)
{
    return WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status);
}

int sv_process_wait(pid_t pid)
{
    int status = 0;
    while (waitpid(pid, &status, 0) < 0)
        if (errno != EINTR)
            return -errno;
    return status;
}

void sv_process_end(pid_t pid)
{
    if (pid > 0 && kill(pid, SIGKILL) == 0)
        sv_process_wait(pid);
}
