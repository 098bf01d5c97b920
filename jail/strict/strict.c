/* The caller's side of the strict jail. */
#include "jail/strict/strict.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <sched.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "jail/inside.h"
#include "jail/interrupt.h"
#include "jail/obstacle.h"
#include "jail/strict/root.h"
#include "jail/strict/warden.h"
#include "lib/clock.h"
#include "lib/file.h"
#include "lib/process.h"

#define READ_SIZE 65536
#define INTERRUPT_INTERVAL_MS 100
/* How long after the time limit a silent warden is given up. */
#define GRACE_MS 10000
/* The program's process makes the network and IPC namespaces. */
#define NAMESPACES (CLONE_NEWUSER | CLONE_NEWNS | CLONE_NEWPID | CLONE_NEWUTS)

typedef struct {
    sv_warden warden;
    int ends[SV_WARDEN_CHANNEL + 1]; /* the other ends of the warden's descriptors, or -1 */
    pid_t pid;
    sv_strict_result *result; /* `collected` starts with the warden's report, until the end */
    bool flooded;
} confinement;

static void confinement_free(confinement *run)
{
    sv_process_end(run->pid);
    for (size_t i = 0; i < SV_COUNT(run->ends); i++) {
        sv_fd_close(&run->ends[i]);
        sv_fd_close(&run->warden.fds[i]);
    }
}

/* Sealed, or it would be memory to write to. */
static int open_input(const sv_strict_job *job, int *fd)
{
    *fd = memfd_create("input", MFD_CLOEXEC | MFD_ALLOW_SEALING);
    if (*fd < 0)
        return -errno;
    int result = job->input ? sv_fd_write_at(*fd, job->input, job->input_size, 0) : 0;
    if (result == 0 && fcntl(*fd, F_ADD_SEALS, F_SEAL_WRITE | F_SEAL_GROW | F_SEAL_SHRINK) < 0)
        return -errno;
    return result;
}

static int open_descriptors(confinement *run, sv_error *err)
{
    int result = open_input(run->warden.job, &run->warden.fds[STDIN_FILENO]);
    if (result < 0)
        return sv_error_errno(err, result, "cannot hold the program's input");
    for (int i = STDOUT_FILENO; i <= SV_WARDEN_CHANNEL; i++) {
        int pair[2];
        if ((i == SV_WARDEN_CHANNEL ? socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, pair)
                                    : pipe2(pair, O_CLOEXEC)) < 0)
            return sv_error_errno(err, errno, "cannot make a pipe");
        run->ends[i] = pair[0];
        run->warden.fds[i] = pair[1];
        /* The program can open a pipe's reading end through /proc, and empty it after a poll. */
        fcntl(pair[0], F_SETFL, O_NONBLOCK);
    }
    return 0;
}

static int start_warden(confinement *run, sv_error *err)
{
    pid_t pid = sv_confine_fork(NAMESPACES);
    if (pid < 0) {
        sv_obstacle_explain(errno, "create a user namespace", err);
        return sv_error_context(err, "cannot build the jail");
    }
    if (pid == 0)
        sv_warden_run(&run->warden);
    run->pid = pid;
    for (size_t i = 0; i < SV_COUNT(run->warden.fds); i++)
        sv_fd_close(&run->warden.fds[i]);
    return 0;
}

static void keep_output(confinement *run, sv_buf *text, const char *data, size_t size)
{
    size_t room =
        run->warden.job->limits.output - run->result->output.size - run->result->errors.size;
    sv_buf_add(text, data, SV_MIN(size, room));
    if (size > room && !run->flooded) {
        run->flooded = true;
        shutdown(run->ends[SV_WARDEN_CHANNEL], SHUT_WR);
    }
}

static void take(confinement *run, int index)
{
    char data[READ_SIZE];
    sv_strict_result *result = run->result;
    ssize_t got = read(run->ends[index], data, sizeof data);
    if (got < 0 && (errno == EAGAIN || errno == EINTR))
        return;
    if (got <= 0)
        sv_fd_close(&run->ends[index]);
    else if (index == SV_WARDEN_CHANNEL)
        sv_buf_add(&result->collected, data, (size_t)got);
    else
        keep_output(run, index == STDOUT_FILENO ? &result->output : &result->errors, data,
                    (size_t)got);
}

/* Reads until the jail has closed everything. */
static int follow(confinement *run, sv_error *err)
{
    int64_t deadline = sv_time_monotonic_ms() + run->warden.job->limits.time_ms + GRACE_MS;
    for (;;) {
        struct pollfd waits[SV_COUNT(run->ends)];
        bool open = false;
        for (size_t i = 0; i < SV_COUNT(waits); i++) {
            waits[i] = (struct pollfd){.fd = run->ends[i], .events = POLLIN};
            open |= run->ends[i] >= 0;
        }
        if (!open)
            return 0;
        if (sv_interrupt_pending())
            return sv_error_set(err, SV_EXIT_FAILED, "interrupted");
        int ready = poll(waits, SV_COUNT(waits), INTERRUPT_INTERVAL_MS);
        if (ready < 0 && errno != EINTR)
            return sv_error_errno(err, errno, "cannot wait for the program");
        if (ready == 0 && sv_time_monotonic_ms() > deadline)
            return sv_error_set(err, SV_EXIT_FAILED, "the jail's first process does not answer");
        for (int i = 0; i <= SV_WARDEN_CHANNEL; i++)
            if (waits[i].revents)
                take(run, i);
    }
}

static int conclude(const confinement *run, sv_strict_result *result, sv_error *err)
{
    sv_warden_report report;
    sv_buf *news = &result->collected;
    if (news->size < sizeof report)
        return sv_error_set(err, SV_EXIT_FAILED, "the jail's first process was killed");
    memcpy(&report, news->data, sizeof report);
    if (report.failed) {
        *err = report.error;
        return -1;
    }
    memmove(news->data, news->data + sizeof report, news->size - sizeof report);
    sv_buf_resize(news, news->size - sizeof report);
    /* The program may have ended by itself before its last output was read. */
    result->ending = run->flooded ? SV_STRICT_FLOODED : report.ending;
    result->signal = WIFSIGNALED(report.status) ? WTERMSIG(report.status) : 0;
    result->exit_code = sv_process_exit_code(report.status);
    result->wall_ms = report.wall_ms;
    result->peak_kib = report.peak >> 10;
    return 0;
}

/* The warden has reaped all else before it reports, and its own exit only waits for the kernel to
 * take the mounts down. The next call reaps it. */
static void see_off(confinement *run)
{
    static pid_t leaving;
    if (leaving)
        sv_process_wait(leaving);
    leaving = run->pid;
    run->pid = 0;
}

int sv_strict_run(const sv_strict_job *job, sv_strict_result *result, sv_error *err)
{
    *result = (sv_strict_result){0};
    SV_AUTO(sv_layout) layout = {0};
    SV_AUTO(confinement) run = {
        .warden = {job, &layout, {-1, -1, -1, -1}, geteuid(), getegid()},
        .ends = {-1, -1, -1, -1},
        .result = result,
    };
    if (sv_root_plan(job, &layout, err) < 0 || open_descriptors(&run, err) < 0 ||
        start_warden(&run, err) < 0 || follow(&run, err) < 0 || conclude(&run, result, err) < 0)
        return -1;
    see_off(&run);
    return 0;
}
