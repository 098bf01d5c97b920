/* The strict jail's pid 1, and the program's process up to its exec. */
#include "jail/strict/warden.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/close_range.h>
#include <linux/securebits.h>
#include <sched.h>
#include <string.h>
#include <sys/eventfd.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "jail/inside.h"
#include "jail/obstacle.h"
#include "jail/strict/filter.h"
#include "jail/strict/meter.h"
#include "jail/strict/root.h"
#include "lib/file.h"
#include "lib/process.h"

#define HOST_NAME "sentvibe"
#define QUEUED_SIGNALS 256

static _Noreturn void fail(const sv_warden *warden, const sv_error *err)
{
    sv_warden_report report = {.failed = true, .error = *err};
    (void)sv_fd_write(warden->fds[SV_WARDEN_CHANNEL], &report, sizeof report);
    _exit(SV_EXIT_FAILED);
}

/* Had the caller died before this, the watch would find the channel closed. */
static int leave_caller(sv_warden *warden, sv_error *err)
{
    sv_process_block_signals();
    sv_process_forget_handlers();
    int result = prctl(PR_SET_PDEATHSIG, SIGKILL) < 0
                     ? -errno
                     : sv_process_detach(warden->fds, SV_COUNT(warden->fds));
    return result < 0 ? sv_error_errno(err, result, "cannot close inherited descriptors") : 0;
}

static int settle(sv_warden *warden, sv_error *err)
{
    if (leave_caller(warden, err) < 0 ||
        sv_confine_map_ids(&(sv_inside){.uid = warden->uid, .gid = warden->gid}, err) < 0)
        return -1;
    /* Should memory run out between two looks, the kernel ends the jail before anything else. */
    (void)sv_file_write_control("/proc/self/oom_score_adj", "1000");
    if (sethostname(HOST_NAME, strlen(HOST_NAME)) < 0)
        return sv_obstacle_explain(errno, "name the jail", err);
    umask(022);
    return 0;
}

static int take_streams(const sv_warden *warden, sv_error *err)
{
    for (int fd = 0; fd < SV_STREAMS; fd++)
        if (dup2(warden->fds[fd], fd) < 0)
            return sv_error_errno(err, errno, "cannot pass on the standard streams");
    if (syscall(SYS_close_range, SV_STREAMS, ~0U, CLOSE_RANGE_CLOEXEC) < 0)
        return sv_obstacle_explain(errno, "close the jail's own descriptors", err);
    return 0;
}

static int set_limits(const sv_strict_limits *limits, sv_error *err)
{
    const struct {
        int resource;
        rlim_t most;
    } rows[] = {
        {RLIMIT_STACK, limits->stack},
        {RLIMIT_FSIZE, limits->scratch + (rlim_t)getpagesize()},
        {RLIMIT_NOFILE, SV_METER_DESCRIPTORS},
        {RLIMIT_SIGPENDING, QUEUED_SIGNALS},
        {RLIMIT_MEMLOCK, 0},
        {RLIMIT_CORE, 1}, /* 0 would still start the machine's crash reporter */
    };
    for (size_t i = 0; i < SV_COUNT(rows); i++) {
        struct rlimit limit = {0};
        getrlimit(rows[i].resource, &limit);
        limit.rlim_cur = limit.rlim_max = SV_MIN(rows[i].most, limit.rlim_max);
        if (setrlimit(rows[i].resource, &limit) < 0)
            return sv_error_errno(err, errno, "cannot set the program's limits");
    }
    /* With huge pages, what a program holds would depend on how many the machine has free. */
    prctl(PR_SET_THP_DISABLE, 1, 0, 0, 0);
    return 0;
}

/* The warden keeps its capabilities, which is what stops the program from looking into it. */
static int drop_privileges(sv_error *err)
{
    if (prctl(PR_SET_SECUREBITS, SECBIT_NOROOT | SECBIT_NOROOT_LOCKED) < 0)
        return sv_error_errno(err, errno, "cannot drop capabilities");
    return sv_confine_keep_capabilities(0, err);
}

static int leave_network(sv_error *err)
{
    if (unshare(CLONE_NEWNET | CLONE_NEWIPC) == 0)
        return 0;
    sv_obstacle_explain(errno, "create a network namespace", err);
    return sv_error_context(err, "cannot build the jail");
}

/* It confines itself while the warden mounts the root, since each takes about as long. */
static _Noreturn void execute(const sv_warden *warden, int release)
{
    const sv_strict_job *job = warden->job;
    sv_error err;
    eventfd_t word;
    if (leave_network(&err) < 0 || take_streams(warden, &err) < 0 ||
        set_limits(&job->limits, &err) < 0 || drop_privileges(&err) < 0 || sv_filter_load(&err) < 0)
        fail(warden, &err);
    if (eventfd_read(release, &word) < 0)
        _exit(SV_EXIT_FAILED);
    sv_process_unblock_signals();
    /* pivot_root has moved this process's root too. */
    if (chdir(SV_STRICT_SCRATCH) == 0)
        execve(job->argv[0], (char **)job->argv, (char **)job->env);
    sv_error_errno(&err, errno, "cannot execute %s in the jail", job->argv[0]);
    fail(warden, &err);
}

static pid_t start_program(const sv_warden *warden, sv_error *err)
{
    SV_AUTO_CLOSE int release = eventfd(0, EFD_CLOEXEC);
    pid_t program = release < 0 ? -1 : fork();
    if (program < 0)
        return sv_error_errno(err, errno, "cannot start the program");
    if (program == 0)
        execute(warden, release);
    if (sv_root_enter(warden->job, warden->layout, err) < 0)
        return sv_error_context(err, "cannot build the jail");
    if (sv_watch_attach(program, err) < 0)
        return -1;
    if (eventfd_write(release, 1) < 0)
        return sv_error_errno(err, errno, "cannot start the program");
    return program;
}

/* What is missing, or is no regular file within the limit, comes back empty. */
static void send_collected(const sv_strict_job *job, int channel)
{
    SV_AUTO(sv_buf) data = {0};
    SV_AUTO_CLOSE int scratch = open(SV_STRICT_SCRATCH, O_PATH | O_DIRECTORY | O_CLOEXEC);
    if (sv_file_read(scratch, job->collect, job->limits.scratch, &data) == 0)
        (void)sv_fd_write(channel, data.data, data.size);
}

_Noreturn void sv_warden_run(sv_warden *warden)
{
    sv_warden_report report = {0};
    if (settle(warden, &report.error) < 0) {
        sv_error_context(&report.error, "cannot build the jail");
        fail(warden, &report.error);
    }
    int channel = warden->fds[SV_WARDEN_CHANNEL];
    pid_t program = start_program(warden, &report.error);
    if (program < 0 || sv_watch_follow(program, &warden->job->limits, channel, &report) < 0)
        fail(warden, &report.error);
    if (sv_fd_write(channel, &report, sizeof report) == 0 && warden->job->collect)
        send_collected(warden->job, channel);
    for (size_t i = 0; i < SV_COUNT(warden->fds); i++)
        close(warden->fds[i]);
    _exit(0);
}
