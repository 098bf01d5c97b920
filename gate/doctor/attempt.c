#include "gate/doctor/attempt.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "jail/interrupt.h"
#include "lib/clock.h"
#include "lib/file.h"
#include "lib/process.h"
#include "lib/text.h"

#define LOOK_MS 100
#define DYING_MS 2000

typedef struct {
    int result;
    sv_error error;
} answer;

static _Noreturn void be_trial(sv_attempt attempt, const char *dir, int channel)
{
    answer said = {0};
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    /* An old kernel cannot close the other descriptors, and is still worth examining. */
    (void)sv_process_detach(&channel, 1);
    said.result = attempt(dir, &said.error);
    _exit(sv_fd_write(channel, &said, sizeof said) < 0);
}

static int hear(int channel, int limit_ms, sv_error *err)
{
    int64_t deadline = sv_time_monotonic_ms() + limit_ms;
    struct pollfd wait = {.fd = channel, .events = POLLIN};
    while (poll(&wait, 1, LOOK_MS) <= 0) {
        if (sv_interrupt_pending())
            return sv_error_set(err, SV_EXIT_FAILED, "the trial was interrupted");
        if (sv_time_monotonic_ms() >= deadline) {
            sv_error_set(err, SV_EXIT_FAILED, "no answer within %g s", limit_ms / 1000.0);
            return sv_error_remedy(err, "look for a hung mount or an overloaded machine");
        }
    }
    answer said;
    if (sv_fd_read(channel, &said, sizeof said) != (ssize_t)sizeof said) {
        sv_error_set(err, SV_EXIT_FAILED, "the trial's process died");
        return sv_error_remedy(err, "a system-call filter may have killed it; see `dmesg`");
    }
    *err = said.error;
    return said.result;
}

/* A process that hangs in the kernel outlasts SIGKILL, and must not take the caller with it. */
static void end(pid_t pid)
{
    kill(-pid, SIGKILL);
    kill(pid, SIGKILL);
    int64_t deadline = sv_time_monotonic_ms() + DYING_MS;
    while (waitpid(pid, NULL, WNOHANG) == 0 && sv_time_monotonic_ms() < deadline)
        poll(NULL, 0, 1);
}

int sv_attempt_make(sv_attempt attempt, const char *dir, int limit_ms, sv_error *err)
{
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) < 0)
        return sv_error_errno(err, errno, "cannot make a pipe");
    SV_AUTO_CLOSE int channel = ends[0];
    /* If that is ignored, children are reaped unasked and their ids given to others. */
    (void)signal(SIGCHLD, SIG_DFL);
    pid_t pid = fork();
    if (pid == 0)
        be_trial(attempt, dir, ends[1]);
    sv_fd_close(&ends[1]);
    if (pid < 0)
        return sv_error_errno(err, errno, "cannot start a process");
    int result = hear(channel, limit_ms, err);
    end(pid);
    return result;
}
