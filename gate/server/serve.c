#include "gate/server/serve.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <sys/resource.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <unistd.h>

#include "fuse/view.h"
#include "gate/server/confine.h"
#include "gate/server/control.h"
#include "gate/server/wire.h"
#include "gate/watch/shift.h"
#include "journal/compact.h"
#include "lib/process.h"
#include "lib/rights.h"

/* A client that stalls must not keep the others out for good. */
#define CLIENT_PATIENCE_SECONDS 30
#define ACCEPT_PAUSE_MS 50

typedef struct {
    sv_server_options options;
    int channel;
    int listener;
    int signals;
    int proc;
    int lock; /* the journal's */
    int shift;
    sv_journal *journal;
    sv_overlay overlay;
    sv_view *view;
} server;

static void report(const server *self, int result, const sv_error *err)
{
    sv_serve_report message = {.result = result};
    if (result < 0)
        message.error = *err;
    sv_wire_send(self->channel, &message, sizeof message);
}

static int leave_parent(server *self, sv_error *err)
{
    sigset_t stopping;
    sv_process_block_signals();
    sigemptyset(&stopping);
    sigaddset(&stopping, SIGTERM);

    int keep[] = {self->channel, self->options.real, self->options.parent};
    int result = sv_process_detach(keep, SV_COUNT(keep));
    self->channel = keep[0];
    self->options.real = keep[1];
    self->options.parent = keep[2];
    /* Each real file that the agent has open takes a descriptor here. */
    struct rlimit files;
    if (getrlimit(RLIMIT_NOFILE, &files) == 0)
        setrlimit(RLIMIT_NOFILE, &(struct rlimit){files.rlim_max, files.rlim_max});
    self->signals = signalfd(-1, &stopping, SFD_CLOEXEC);
    if (result < 0 || self->signals < 0)
        return sv_error_errno(err, result < 0 ? result : errno, "cannot start the view's server");
    return 0;
}

/* Returns the lock. */
static int claim(server *self, sv_error *err)
{
    SV_AUTO_CLOSE int lock = sv_control_lock_journal(self->options.parent, self->options.name, err);
    if (lock < 0 || self->options.kind != SV_SERVE_SANDBOX)
        return sv_fd_steal(&lock);
    self->listener = sv_wire_listen(self->options.parent);
    if (self->listener < 0)
        return sv_error_errno(err, self->listener, "cannot make the sandbox's control socket");
    return sv_fd_steal(&lock);
}

static bool has_rules(const sv_patterns *rules)
{
    return rules && rules->lines.count;
}

static int load(server *self, int lock, sv_error *err)
{
    const sv_server_options *options = &self->options;
    if (sv_journal_open_locked(options->parent, options->name, lock, &self->journal, err) < 0)
        return -1;
    bool is_sandbox = options->kind == SV_SERVE_SANDBOX;
    if (is_sandbox)
        self->shift = sv_shift_begin(options->parent, sv_journal_seq(self->journal));
    sv_overlay_init(&self->overlay, self->journal, options->real,
                    (sv_overlay_options){
                        .keeps_bases = is_sandbox,
                        .finds_links = is_sandbox || has_rules(options->deny_read),
                        .never_lands = options->kind == SV_SERVE_HOME,
                        .hidden = options->hidden,
                    });
    SV_AUTO_CLOSE int dir =
        openat(options->parent, options->name, O_PATH | O_DIRECTORY | O_CLOEXEC);
    return sv_confine_server(dir, err);
}

/* Returns the /dev/fuse descriptor, or -1 if the parent gave up. */
static int receive_mount(server *self)
{
    struct pollfd waits[] = {{self->channel, POLLIN, 0}, {self->signals, POLLIN, 0}};
    if (poll(waits, SV_COUNT(waits), -1) < 0 || !waits[0].revents)
        return -1;
    int fds[2] = {-1, -1};
    size_t count = SV_COUNT(fds);
    char byte;
    (void)sv_rights_receive(self->channel, &byte, 1, fds, &count);
    self->proc = fds[1];
    return fds[0];
}

static int start_view(server *self, int fuse, sv_error *err)
{
    const sv_server_options *options = &self->options;
    const sv_view_options view = {
        .watches = options->kind != SV_SERVE_THROWAWAY,
        .reads_ahead = options->kind == SV_SERVE_SANDBOX,
        .syncs = options->kind != SV_SERVE_THROWAWAY,
        .squashes_owner = options->jailed,
        .deny_write = options->deny_write,
        .deny_read = options->deny_read,
        .state = options->parent,
        .proc = self->proc,
    };
    return sv_view_start(&self->overlay, &view, fuse, &self->view, err);
}

static void send_unfinished(server *self, int client, bool rings)
{
    SV_AUTO(sv_unfinished) files = {0};
    sv_view_list_unfinished(self->view, rings ? fcntl(client, F_DUPFD_CLOEXEC, 0) : -1, &files);
    uint64_t count = files.count;
    if (sv_wire_send(client, &count, sizeof count) == 0)
        sv_wire_send(client, files.items, files.count * sizeof *files.items);
}

static void answer(server *self)
{
    SV_AUTO_CLOSE int client = accept4(self->listener, NULL, NULL, SOCK_CLOEXEC);
    if (client < 0) {
        /* Out of descriptors: the client waits until the agent closes a file. */
        poll(NULL, 0, ACCEPT_PAUSE_MS);
        return;
    }
    const struct timeval patience = {CLIENT_PATIENCE_SECONDS, 0};
    setsockopt(client, SOL_SOCKET, SO_RCVTIMEO, &patience, sizeof patience);
    setsockopt(client, SOL_SOCKET, SO_SNDTIMEO, &patience, sizeof patience);
    SV_AUTO(sv_wire_request) request = {0};
    sv_wire_reply reply = {.pid = getpid(), .jailed = self->options.jailed};
    snprintf(reply.mountpoint, sizeof reply.mountpoint, "%s",
             self->options.mountpoint ? self->options.mountpoint : "");
    int result = sv_wire_receive_request(client, &request);
    if (result < 0) {
        sv_error_errno(&reply.error, result, "the view's server did not understand the request");
        reply.result = sv_error_remedy(&reply.error, "mount the view again with this SentVibe");
    } else if (request.kind == SV_WIRE_FLUSH) {
        sv_view_flush(self->view);
    } else if (request.kind == SV_WIRE_EDIT) {
        reply.result = sv_view_edit(self->view, request.edits, request.count, &reply.error);
    }
    sv_wire_send(client, &reply, sizeof reply);
    if (request.kind == SV_WIRE_UNFINISHED || request.kind == SV_WIRE_UNFINISHED_BELL)
        send_unfinished(self, client, request.kind == SV_WIRE_UNFINISHED_BELL);
}

/* Returns false once the parent is gone. */
static bool obey(server *self)
{
    SV_AUTO(sv_wire_request) request = {0};
    sv_serve_report reply = {0};
    if (sv_wire_receive_request(self->channel, &request) < 0)
        return false;
    if (request.kind == SV_WIRE_EDIT)
        reply.result = sv_view_edit(self->view, request.edits, request.count, &reply.error);
    else if (request.kind == SV_WIRE_REFRESH)
        sv_view_refresh(self->view);
    reply.answers = true;
    reply.seq = sv_view_seq(self->view);
    return sv_wire_send(self->channel, &reply, sizeof reply) == 0;
}

static void serve_until_stopped(server *self)
{
    int orders = self->options.kind == SV_SERVE_THROWAWAY ? self->channel : -1;
    for (;;) {
        struct pollfd waits[] = {{self->listener, POLLIN, 0},
                                 {self->signals, POLLIN, 0},
                                 {sv_view_ended_fd(self->view), POLLIN, 0},
                                 {orders, POLLIN, 0}};
        poll(waits, SV_COUNT(waits), -1);
        if (waits[1].revents || waits[2].revents || (waits[3].revents && !obey(self)))
            return;
        if (waits[0].revents)
            answer(self);
    }
}

static void end_shift(const server *self)
{
    SV_AUTO(sv_unfinished) files = {0};
    if (self->view)
        sv_view_list_unfinished(self->view, -1, &files);
    if (!files.count)
        sv_shift_end(self->shift);
}

static int finish(server *self, sv_error *err)
{
    end_shift(self);
    sv_fd_close(&self->listener);
    if (self->view)
        sv_view_stop(self->view);
    int result = 0;
    if (self->options.kind == SV_SERVE_SANDBOX)
        result = sv_journal_finish(self->journal, err);
    else if (self->options.kind == SV_SERVE_HOME)
        result = sv_journal_finish_scrubbed(self->journal, err);
    /* A failure only leaves the journal as long as it was. */
    if (self->options.kind == SV_SERVE_HOME && result == 0)
        (void)sv_journal_compact(self->journal);
    /* The exit is near, and freeing a large tree piece by piece takes half as long as loading it.
     */
    fcntl(self->lock, F_OFD_SETLK, &(struct flock){.l_type = F_UNLCK});
    return result;
}

static int run(server *self, sv_error *err)
{
    int lock = leave_parent(self, err) < 0 ? -1 : claim(self, err);
    if (lock < 0)
        return -1;
    self->lock = lock;
    report(self, 0, err);
    if (load(self, lock, err) < 0)
        return -1;
    int fuse = receive_mount(self);
    if (fuse >= 0) {
        if (start_view(self, fuse, err) < 0)
            return -1;
        report(self, 0, err);
        serve_until_stopped(self);
    }
    return finish(self, err);
}

void sv_serve(const sv_server_options *options, int channel)
{
    server self = {
        .options = *options, .channel = channel, .listener = -1, .proc = -1, .shift = -1};
    sv_error err;
    int result = run(&self, &err);
    report(&self, result, &err);
    _exit(result < 0 ? SV_EXIT_FAILED : 0);
}
