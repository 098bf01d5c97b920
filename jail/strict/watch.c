/* Holding the program to its limits.
 *
 * The warden traces it, because nothing else counts tasks alike for everyone: RLIMIT_NPROC does not
 * bind root, an ordinary user has no cgroup, and a count from time to time is too late for a fork
 * storm. A traced task cannot run until the warden has counted it, nor end until its peak memory
 * has been read. Ordinary system calls do not stop it.
 */
#include <errno.h>
#include <poll.h>
#include <sys/ptrace.h>
#include <sys/signalfd.h>
#include <sys/wait.h>
#include <unistd.h>

#include "jail/obstacle.h"
#include "jail/strict/meter.h"
#include "jail/strict/root.h"
#include "jail/strict/warden.h"
#include "lib/clock.h"

#define LOOK_INTERVAL_MS 10

typedef struct {
    const sv_strict_limits *limits;
    sv_warden_report *report;
    pid_t program;
    sv_task *tasks;
    size_t count;
    sv_meter meter;
    int64_t start;
    int64_t next_look;
    bool executed; /* until then, the program's memory is a copy of the caller's */
    bool over;
} watch;

static long trace(int request, pid_t task, uintptr_t address, uintptr_t data)
{
    return ptrace(request, task, address, data);
}

int sv_watch_attach(pid_t program, sv_error *err)
{
    if (trace(PTRACE_SEIZE, program, 0,
              PTRACE_O_TRACEFORK | PTRACE_O_TRACEVFORK | PTRACE_O_TRACECLONE | PTRACE_O_TRACEEXEC |
                  PTRACE_O_TRACEEXIT | PTRACE_O_TRACESECCOMP) == 0)
        return 0;
    return sv_obstacle_explain_trace(errno, err);
}

/* The first ending stands. */
static void end(watch *run, sv_strict_ending ending)
{
    if (run->over)
        return;
    run->over = true;
    run->report->ending = ending;
    run->report->wall_ms = sv_time_monotonic_ms() - run->start;
    kill(-1, SIGKILL);
}

/* A zombie still holds its id, so it counts, unless it only waits for the warden. */
static bool is_gone(const watch *run, pid_t task)
{
    siginfo_t info = {0};
    if (task != run->program &&
        waitid(P_PID, (id_t)task, &info, WEXITED | WNOHANG | WNOWAIT | __WALL) == 0 &&
        info.si_pid && info.si_code != CLD_TRAPPED)
        waitpid(task, NULL, WNOHANG | __WALL);
    return kill(task, 0) < 0 && errno == ESRCH;
}

static void forget_the_gone(watch *run)
{
    size_t kept = 0;
    for (size_t i = 0; i < run->count; i++)
        if (!is_gone(run, run->tasks[i].id))
            run->tasks[kept++] = run->tasks[i];
    run->count = kept;
}

/* Both its parent and the task itself announce it, in either order. */
static void admit(watch *run, pid_t task)
{
    size_t at = 0;
    while (at < run->count && run->tasks[at].id != task)
        at++;
    run->tasks[at] = (sv_task){.id = task};
    run->count += at == run->count;
    if (run->count > (size_t)run->limits->processes)
        forget_the_gone(run);
    if (run->count > (size_t)run->limits->processes)
        end(run, SV_STRICT_TOO_MANY_PROCESSES);
}

static void judge(watch *run)
{
    if (run->meter.peak > run->limits->memory)
        end(run, SV_STRICT_OUT_OF_MEMORY);
    else if (sv_root_scratch_full())
        end(run, SV_STRICT_SCRATCH_FULL);
}

static void look(watch *run)
{
    if (run->executed) {
        forget_the_gone(run);
        sv_meter_look(&run->meter, run->tasks, run->count);
        judge(run);
    }
    run->next_look = sv_time_monotonic_ms() + LOOK_INTERVAL_MS;
}

static void note_birth(watch *run, pid_t parent)
{
    unsigned long child;
    if (trace(PTRACE_GETEVENTMSG, parent, 0, (uintptr_t)&child) == 0)
        admit(run, (pid_t)child);
}

static void note_share(watch *run, pid_t task)
{
    struct __ptrace_syscall_info call;
    if (trace(PTRACE_GET_SYSCALL_INFO, task, sizeof call, (uintptr_t)&call) > 0)
        sv_meter_note_share(&run->meter, call.seccomp.args[1]);
    judge(run);
}

static void note_exit(watch *run, pid_t task)
{
    if (!run->executed)
        return;
    sv_meter_look_back(&run->meter, task);
    if (task == run->program)
        look(run);
    else
        judge(run);
}

static void note_stop(watch *run, pid_t task, int event)
{
    switch (event) {
    case PTRACE_EVENT_FORK:
    case PTRACE_EVENT_VFORK:
    case PTRACE_EVENT_CLONE:
        note_birth(run, task);
        break;
    case PTRACE_EVENT_STOP:
        admit(run, task);
        break;
    case PTRACE_EVENT_EXEC:
        run->executed = true;
        break;
    case PTRACE_EVENT_SECCOMP:
        note_share(run, task);
        break;
    case PTRACE_EVENT_EXIT:
        note_exit(run, task);
        break;
    }
}

static void hear(watch *run, pid_t task, int status)
{
    if (!WIFSTOPPED(status)) {
        if (task != run->program)
            return;
        run->report->status = status;
        run->program = 0;
        end(run, WIFSIGNALED(status) ? SV_STRICT_SIGNALLED : SV_STRICT_EXITED);
        return;
    }
    int event = status >> 16;
    int number = WSTOPSIG(status);
    if (!run->over)
        note_stop(run, task, event);
    if (event == 0 && number == SIGXFSZ)
        end(run, SV_STRICT_SCRATCH_FULL);
    /* A signal goes on to its task, and one that suspended it leaves it so. */
    if (event == PTRACE_EVENT_STOP && number != SIGTRAP)
        trace(PTRACE_LISTEN, task, 0, 0);
    else
        trace(PTRACE_CONT, task, 0, event ? 0 : (uintptr_t)number);
}

/* It takes one piece of news at a time, so that no storm of them can put off a look. */
static void step(watch *run, int children, int channel)
{
    int status;
    pid_t task = waitpid(-1, &status, WNOHANG | __WALL);
    if (task > 0)
        hear(run, task, status);
    int64_t now = sv_time_monotonic_ms();
    int64_t deadline = run->start + run->limits->time_ms;
    if (now >= deadline)
        end(run, SV_STRICT_TIMED_OUT);
    if (run->over)
        return;
    if (now >= run->next_look) {
        look(run);
        return;
    }
    struct pollfd waits[] = {{.fd = children, .events = POLLIN}, {.fd = channel, .events = POLLIN}};
    poll(waits, SV_COUNT(waits), task > 0 ? 0 : (int)(SV_MIN(deadline, run->next_look) - now));
    struct signalfd_siginfo info;
    if (waits[0].revents)
        (void)!read(children, &info, sizeof info);
    if (waits[1].revents)
        end(run, SV_STRICT_FLOODED);
}

int sv_watch_follow(pid_t program, const sv_strict_limits *limits, int channel,
                    sv_warden_report *report)
{
    sigset_t wanted;
    sigemptyset(&wanted);
    sigaddset(&wanted, SIGCHLD);
    SV_AUTO_CLOSE int children = signalfd(-1, &wanted, SFD_NONBLOCK | SFD_CLOEXEC);
    if (children < 0)
        return sv_error_errno(&report->error, errno, "cannot watch the program");
    SV_AUTO_FREE sv_task *tasks = sv_alloc(((size_t)limits->processes + 1) * sizeof *tasks);
    watch run = {
        .limits = limits,
        .report = report,
        .program = program,
        .tasks = tasks,
        .meter = {.limit = limits->memory},
        .start = sv_time_monotonic_ms(),
    };
    run.next_look = run.start + LOOK_INTERVAL_MS;
    admit(&run, program);
    while (!run.over)
        step(&run, children, channel);
    int status;
    for (pid_t task; (task = waitpid(-1, &status, __WALL)) > 0;)
        hear(&run, task, status);
    report->peak = run.meter.peak;
    return 0;
}
