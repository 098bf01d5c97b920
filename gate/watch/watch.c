/* The gate sleeps in one poll, which has a time limit only while a round is due. */
#include "gate/watch/watch.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <string.h>
#include <sys/signalfd.h>
#include <unistd.h>

#include "gate/watch/places.h"
#include "gate/watch/post.h"
#include "gate/watch/round.h"
#include "lib/clock.h"
#include "lib/file.h"
#include "lib/path.h"
#include "lib/process.h"

/* A file may stay in mid-write for so many times the idle time before it is set aside. */
#define PATIENCE 6
/* A busy view wakes the gate no more often than this. */
#define REST_MS 25
#define LONGEST_RETRY_MS 300000
#define NEVER INT64_MAX

typedef struct {
    const sv_sandbox *sandbox;
    const sv_watch_options *options;
    sv_watch_voice voice;
    int post;
    int signals;
    sv_places places;
    sv_trail trail;
    sv_round round;
    int64_t due;      /* when the next round starts */
    int64_t retry_ms; /* the last wait after a failure, or 0 */
    char *trouble;
    bool ending;
    sv_watch_tally tally;
} watcher;

static void watcher_free(watcher *self)
{
    sv_fd_close(&self->post);
    sv_fd_close(&self->signals);
    sv_places_free(&self->places);
    sv_trail_free(&self->trail);
    free(self->trouble);
}

static void plan(watcher *self, int64_t wait_ms)
{
    self->due = sv_time_monotonic_ms() + SV_MAX(wait_ms, self->options->idle_ms);
}

/* A round that was planned meanwhile stands. */
static void plan_again(watcher *self, int64_t wait_ms)
{
    if (self->due == NEVER)
        plan(self, wait_ms);
}

static void back_off(watcher *self)
{
    self->retry_ms = SV_MIN(2 * SV_MAX(self->retry_ms, self->options->idle_ms), LONGEST_RETRY_MS);
    plan_again(self, self->retry_ms);
}

/* NULL when there is none any more. */
static void set_trouble(watcher *self, const sv_error *err)
{
    if (strcmp(self->trouble ?: "", err ? err->message : "") == 0)
        return;
    free(self->trouble);
    self->trouble = sv_strdup(err ? err->message : NULL);
    sv_post_write(self->post, self->options->idle_ms, self->options->with, self->trouble);
    if (err && self->voice.trouble)
        self->voice.trouble(self->voice.context, err);
}

/* Mending a configuration sends an event. Making room on a disk does not. */
static void fail_round(watcher *self, const sv_error *err)
{
    set_trouble(self, err);
    if (err->status != SV_EXIT_USAGE && err->status != SV_EXIT_NO)
        back_off(self);
}

static void end(watcher *self)
{
    self->ending = true;
    sv_round_drop(&self->round);
}

static void follow_journal(watcher *self)
{
    sv_stir stir = sv_trail_advance(&self->trail, true);
    if (stir == SV_STIR_CHANGED) {
        plan(self, 0);
        sv_round_drop(&self->round);
    } else if (stir != SV_STIR_NONE) {
        plan_again(self, 0);
    }
}

static void start_round(watcher *self)
{
    sv_error err;
    self->due = NEVER;
    if (sv_trail_advance(&self->trail, true) == SV_STIR_CHANGED)
        plan(self, 0);
    else if (sv_round_start(&self->round, &self->trail, &self->voice, &err) < 0)
        fail_round(self, &err);
}

/* A conflict that ended before its watch began would go unnoticed, so another round follows. */
static int watch_conflicts(watcher *self, sv_strings *conflicts, sv_error *err)
{
    sv_strings old = self->places.conflicts;
    for (size_t i = 0; i < conflicts->count; i++)
        if (!sv_strings_contain(&old, conflicts->items[i]))
            plan_again(self, 0);
    self->places.conflicts = *conflicts;
    *conflicts = old;
    return sv_places_lay(&self->places, err);
}

static int finish_round(watcher *self, sv_error *err)
{
    SV_AUTO(sv_strings) conflicts = {0};
    const sv_round_result *result = &self->round.result;
    if (!sv_round_reap(&self->round, &conflicts))
        return 0;
    self->tally.promoted += result->ending == SV_ROUND_PROMOTED;
    /* Nobody reads the verdicts any more. */
    self->ending |= self->round.signal == SIGPIPE;
    if (self->ending)
        return 0;
    switch (result->ending) {
    case SV_ROUND_FAILED:
        fail_round(self, &result->error);
        return 0;
    case SV_ROUND_UNSETTLED:
        back_off(self);
        return 0;
    case SV_ROUND_DROPPED:
        sv_listener_notice(&self->voice.listener, "newer writes overtook that scoring");
        plan_again(self, 0);
        return 0;
    case SV_ROUND_CUT_SHORT:
    case SV_ROUND_EARLY:
        plan_again(self, result->wait_ms);
        return 0;
    default:
        self->retry_ms = 0;
        set_trouble(self, NULL);
        return watch_conflicts(self, &conflicts, err);
    }
}

static void hear_signals(watcher *self)
{
    struct signalfd_siginfo info;
    while (read(self->signals, &info, sizeof info) == (ssize_t)sizeof info)
        if (info.ssi_signo != SIGCHLD)
            end(self);
}

static int hear_events(watcher *self, bool rang, sv_error *err)
{
    int causes = sv_places_read(&self->places, err);
    if (!sv_post_remains(self->sandbox, self->post)) {
        sv_listener_notice(&self->voice.listener, "sandbox '%s' was removed", self->sandbox->name);
        end(self);
        return 0;
    }
    if (causes < 0)
        return -1;
    if (causes & SV_WOKEN_BY_TERMS)
        plan(self, 0);
    if (rang || (causes & SV_WOKEN_BY_JOURNAL))
        follow_journal(self);
    poll(&(struct pollfd){self->signals, POLLIN, 0}, 1, REST_MS);
    return 0;
}

static int sleep_ms(const watcher *self)
{
    if (self->round.pid || self->due == NEVER)
        return -1;
    int64_t left = self->due - sv_time_monotonic_ms();
    return (int)SV_MAX(SV_MIN(left, INT_MAX), 0);
}

static int step(watcher *self, sv_error *err)
{
    struct pollfd waits[] = {{self->signals, POLLIN, 0},
                             {self->places.events, POLLIN, 0},
                             {self->trail.bell, POLLIN, 0}};
    if (poll(waits, self->ending ? 1 : SV_COUNT(waits), sleep_ms(self)) < 0 && errno != EINTR)
        return sv_error_errno(err, errno, "cannot wait for the journal");
    if ((waits[1].revents || waits[2].revents) && hear_events(self, waits[2].revents, err) < 0)
        return -1;
    hear_signals(self);
    if (finish_round(self, err) < 0)
        return -1;
    if (!self->ending && sleep_ms(self) == 0)
        start_round(self);
    return 0;
}

static int stand(watcher *self, sv_error *err)
{
    int result = 0;
    follow_journal(self);
    plan(self, 0);
    while (!self->ending || self->round.pid) {
        if (step(self, err) < 0) {
            result = -1;
            end(self);
        }
    }
    self->tally.whole = true;
    return result;
}

/* SIGHUP stays ignored under nohup, and SIGINT in a script's background job. */
static int catch_signals(void)
{
    static const int unless_ignored[] = {SIGINT, SIGHUP};
    sigset_t set = sv_process_heeded(unless_ignored, SV_COUNT(unless_ignored));
    sigaddset(&set, SIGTERM);
    sigaddset(&set, SIGCHLD);
    (void)signal(SIGCHLD, SIG_DFL);
    sigprocmask(SIG_BLOCK, &set, NULL);
    return signalfd(-1, &set, SFD_NONBLOCK | SFD_CLOEXEC);
}

/* *self can be freed after either outcome. */
static int take_post(watcher *self, const sv_sandbox *sandbox, const sv_watch_options *options,
                     sv_error *err)
{
    *self = (watcher){
        .sandbox = sandbox,
        .options = options,
        .voice = options->voice ? *options->voice : (sv_watch_voice){.context = NULL},
        .post = -1,
        .signals = catch_signals(),
        .places = {.sandbox = sandbox, .events = -1},
        .trail = {.sandbox = sandbox,
                  .patience_ms = (int64_t)options->idle_ms * PATIENCE,
                  .bell = -1},
    };
    if (self->signals < 0)
        return sv_error_errno(err, errno, "cannot catch signals");
    /* First, so that whoever sees the gate standing can remove the sandbox from under it. */
    if (sv_places_lay(&self->places, err) < 0)
        return -1;
    self->post = sv_post_take(sandbox, err);
    if (self->post < 0)
        return -1;
    sv_post_write(self->post, options->idle_ms, options->with, NULL);
    sv_listener_notice(&self->voice.listener,
                       "a gate is standing at sandbox %s; it submits after %g s of quiet",
                       sandbox->name, options->idle_ms / 1000.0);
    return 0;
}

int sv_watch_run(const sv_sandbox *sandbox, const sv_watch_options *options, sv_error *err)
{
    /* Or a gate that was started inside the view would keep the mount busy. */
    if (chdir("/") < 0)
        return sv_error_errno(err, errno, "cannot leave the working directory");
    SV_AUTO(watcher) self = {0};
    return take_post(&self, sandbox, options, err) < 0 ? -1 : stand(&self, err);
}

/* Reports an sv_error, whose status is SV_EXIT_YES once it stands, and at its end the tally. */
static _Noreturn void be_gate(const sv_sandbox *sandbox, const sv_watch_options *options,
                              int reports, pid_t parent)
{
    const sv_project *project = sandbox->project;
    int output = options->voice ? dup(STDOUT_FILENO) : -1;
    int errors = options->voice ? dup(STDERR_FILENO) : -1;
    int kept[] = {project->fd, project->state_fd, sandbox->fd, reports, output, errors};
    if (!sv_process_bind(parent, SIGTERM) || sv_process_detach(kept, SV_COUNT(kept)) < 0)
        _exit(SV_EXIT_FAILED);
    for (int i = 0; options->voice && i < 2; i++) {
        dup2(kept[4 + i], STDOUT_FILENO + i);
        close(kept[4 + i]);
    }

    watcher self;
    sv_error err = {0};
    int result = take_post(&self, sandbox, options, &err);
    if (result == 0)
        err.status = SV_EXIT_YES;
    sv_fd_write(reports, &err, sizeof err);
    if (result == 0 && stand(&self, &err) < 0)
        set_trouble(&self, &err);
    sv_fd_write(reports, &self.tally, sizeof self.tally);
    _exit(0);
}

int sv_watch_start(const sv_sandbox *sandbox, const sv_watch_options *options, sv_watch *watch,
                   sv_error *err)
{
    int ends[2];
    pid_t parent = getpid();
    if (pipe2(ends, O_CLOEXEC) < 0)
        return sv_error_errno(err, errno, "cannot make a pipe");
    SV_AUTO_CLOSE int reports = ends[0];
    pid_t pid = fork();
    if (pid == 0)
        be_gate(sandbox, options, ends[1], parent);
    sv_fd_close(&ends[1]);
    if (pid < 0)
        return sv_error_errno(err, errno, "cannot start the gate");
    if (sv_fd_read(reports, err, sizeof *err) != (ssize_t)sizeof *err)
        sv_error_set(err, SV_EXIT_FAILED, "the gate could not start");
    *watch = (sv_watch){pid, sv_fd_steal(&reports)};
    if (err->status == SV_EXIT_YES)
        return 0;
    sv_watch_stop(watch);
    return -1;
}

sv_watch_tally sv_watch_stop(sv_watch *watch)
{
    sv_watch_tally tally = {0};
    if (!watch->pid)
        return tally;
    kill(watch->pid, SIGTERM);
    /* A round that outlived a killed gate has the pipe too, so this waits for that as well. */
    if (sv_fd_read(watch->reports, &tally, sizeof tally) != (ssize_t)sizeof tally)
        tally = (sv_watch_tally){0};
    sv_process_wait(watch->pid);
    sv_fd_close(&watch->reports);
    watch->pid = 0;
    return tally;
}
