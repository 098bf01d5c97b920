#include "gate/session/supervisor.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "gate/git/follow.h"
#include "gate/server/control.h"
#include "gate/server/server.h"
#include "gate/server/warm.h"
#include "gate/session/mountpoint.h"
#include "lib/file.h"
#include "lib/json.h"
#include "lib/lock.h"
#include "lib/path.h"
#include "lib/process.h"

/* In the sandbox's directory. The supervisor holds a record lock on it during the walk, which
 * tells others its pid and cannot outlive it. */
#define WALK_LOCK "walk.lock"
#define QUIET_SIGNAL SIGUSR1
#define QUIET_POLL_MS 2
#define QUIET_POLLS 2500

typedef struct {
    const sv_sandbox *sandbox;
    const sv_config *config;
    const char *point;
    const char *options;
    const sv_watch_options *gate;
    sv_watch watch;
    sv_server server;
    pid_t warm;
    pid_t follower;
    int walk_lock;
    sigset_t signals;
} supervisor;

static void start_walk(supervisor *self, int root)
{
    struct flock lock = {.l_type = F_WRLCK};
    self->walk_lock = sv_path_open(self->sandbox->fd, WALK_LOCK, O_RDWR | O_CREAT, 0600);
    if (self->walk_lock >= 0 && fcntl(self->walk_lock, F_SETLK, &lock) == 0)
        self->warm = sv_warm_start(root, 0);
}

static void stop_walk(supervisor *self)
{
    sv_process_end(self->warm);
    self->warm = 0;
    sv_fd_close(&self->walk_lock);
}

void sv_supervisor_quiet(const sv_sandbox *sandbox)
{
    SV_AUTO_CLOSE int fd = sv_path_open(sandbox->fd, WALK_LOCK, O_RDWR, 0);
    pid_t holder = sv_lock_holder(fd, 0);
    if (holder <= 0 || kill(holder, QUIET_SIGNAL) < 0)
        return;
    for (int i = 0; i < QUIET_POLLS && sv_lock_holder(fd, 0) == holder; i++)
        poll(NULL, 0, QUIET_POLL_MS);
}

static void block_signals(supervisor *self)
{
    static const int awaited[] = {SIGTERM, SIGINT, SIGHUP, SIGCHLD, QUIET_SIGNAL};
    sigemptyset(&self->signals);
    for (size_t i = 0; i < SV_COUNT(awaited); i++)
        sigaddset(&self->signals, awaited[i]);
    sigprocmask(SIG_BLOCK, &self->signals, NULL);
}

/* Or the log would put what is written from now on down to the last `run`. A full disk must not
 * keep the view from being mounted. */
static void note_start(const supervisor *self)
{
    sv_error ignored;
    SV_AUTO_JSON cJSON *note = cJSON_CreateObject();
    sv_json_add_path(note, "mountpoint", self->point);
    (void)sv_control_note(self->sandbox, SV_OP_RUN, note, &ignored);
}

/* Takes `fuse`. */
static int serve(supervisor *self, int fuse, sv_error *err)
{
    SV_AUTO_CLOSE int proc = open("/proc", O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    int result = proc < 0 ? sv_error_errno(err, errno, "cannot open /proc")
                          : sv_server_serve(&self->server, fuse, proc, err);
    sv_fd_close(&fuse);
    if (result < 0)
        return -1;
    struct stat st;
    SV_AUTO_CLOSE int root = open(self->point, O_PATH | O_DIRECTORY | O_CLOEXEC);
    if (root < 0 || fstat(root, &st) < 0)
        return sv_error_errno(err, errno, "the view at %s does not answer", self->point);
    note_start(self);
    if (self->gate && sv_watch_start(self->sandbox, self->gate, &self->watch, err) < 0)
        return -1;
    start_walk(self, root);
    self->follower = sv_git_follow_start(self->sandbox);
    return 0;
}

static int start(supervisor *self, sv_error *err)
{
    sv_server_options options = {
        .kind = SV_SERVE_SANDBOX,
        .real = self->sandbox->project->fd,
        .parent = self->sandbox->fd,
        .name = SV_SANDBOX_JOURNAL,
        .mountpoint = self->point,
        .sandbox = self->sandbox,
        .deny_write = &self->config->deny_write,
        .deny_read = &self->config->deny_read,
    };
    (void)signal(SIGCHLD, SIG_DFL);
    if (sv_server_start(&options, &self->server, err) < 0)
        return -1;
    block_signals(self);
    SV_AUTO_FREE char *source = sv_sandbox_mount_source(self->sandbox);
    int fuse = sv_mountpoint_attach(self->point, source, self->options, err);
    if (fuse >= 0 && serve(self, fuse, err) == 0)
        return 0;
    sv_error ignored;
    if (fuse >= 0)
        sv_mountpoint_detach(self->point, SV_DETACH_NOW, &ignored);
    sv_server_stop(&self->server, &ignored);
    return -1;
}

static bool server_ended(const supervisor *self)
{
    siginfo_t info = {0};
    return waitid(P_PID, (id_t)self->server.pid, &info, WEXITED | WNOHANG | WNOWAIT) < 0 ||
           info.si_pid != 0;
}

/* The server goes first, while the mount is there for it to flush shared mappings through. Only a
 * dead mount is then cleared, so a newer one at the same point is safe. */
static int supervise(supervisor *self, sv_error *err)
{
    bool told_to_end = false;
    while (!told_to_end && !server_ended(self)) {
        int number = sigwaitinfo(&self->signals, NULL);
        if (number == QUIET_SIGNAL)
            stop_walk(self);
        told_to_end = number == SIGTERM || number == SIGINT || number == SIGHUP;
    }
    stop_walk(self);
    sv_watch_stop(&self->watch);
    sv_git_follow_stop(&self->follower);
    int result =
        told_to_end ? sv_server_stop(&self->server, err) : sv_server_wait(&self->server, err);
    if (result < 0 && !told_to_end)
        return sv_error_remedy(err, "`sentvibe unmount` clears the mount; nothing written is lost");
    sv_error later;
    return SV_MIN(result, sv_session_clear_stale(self->sandbox, result < 0 ? &later : err));
}

/* Reports an sv_error, whose status is SV_EXIT_YES once the view is ready. */
static _Noreturn void be_daemon(supervisor self, int report)
{
    const sv_project *project = self.sandbox->project;
    int kept[] = {project->fd, project->state_fd, self.sandbox->fd, report};
    pid_t pid = sv_process_detach(kept, SV_COUNT(kept)) < 0 ? -1 : fork();
    if (pid != 0)
        _exit(0);

    sv_error err = {0};
    (void)signal(SIGPIPE, SIG_IGN);
    int result = start(&self, &err);
    if (result == 0)
        err.status = SV_EXIT_YES;
    sv_fd_write(report, &err, sizeof err);
    close(report);
    _exit(result < 0 || supervise(&self, &err) < 0 ? SV_EXIT_FAILED : 0);
}

static int start_daemon(supervisor *self, sv_error *err)
{
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) < 0)
        return sv_error_errno(err, errno, "cannot make a pipe");
    SV_AUTO_CLOSE int reports = ends[0];
    pid_t pid = fork();
    if (pid == 0)
        be_daemon(*self, ends[1]);
    sv_fd_close(&ends[1]);
    if (pid < 0)
        return sv_error_errno(err, errno, "cannot start a daemon");
    sv_process_wait(pid);
    if (sv_fd_read(reports, err, sizeof *err) != (ssize_t)sizeof *err)
        return sv_error_set(err, SV_EXIT_FAILED, "the view's supervisor could not start");
    return err->status == SV_EXIT_YES ? 0 : -1;
}

int sv_supervisor_run(const sv_sandbox *sandbox, const sv_config *config, const char *point,
                      const sv_mount_options *options, sv_error *err)
{
    supervisor self = {
        .sandbox = sandbox,
        .config = config,
        .point = point,
        .options = options->options,
        .gate = options->gate,
        .walk_lock = -1,
    };
    if (!options->foreground)
        return start_daemon(&self, err);
    return start(&self, err) < 0 ? -1 : supervise(&self, err);
}
