#include "gate/server/server.h"

#include <errno.h>
#include <signal.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "gate/gc/gc.h"
#include "gate/server/serve.h"
#include "gate/server/wire.h"
#include "lib/process.h"
#include "lib/rights.h"

static int reap(sv_server *server)
{
    sv_process_end(server->janitor);
    server->janitor = 0;
    sv_fd_close(&server->channel);
    int status = sv_process_wait(server->pid);
    server->pid = 0;
    return status;
}

static int mourn(sv_server *server, const sv_serve_report *last, sv_error *err)
{
    int status = reap(server);
    if (last && last->result < 0) {
        *err = last->error;
        return -1;
    }
    if (status >= 0 && WIFSIGNALED(status))
        sv_error_set(err, SV_EXIT_FAILED, "the view's server was killed by signal %d",
                     WTERMSIG(status));
    else
        sv_error_set(err, SV_EXIT_FAILED, "the view's server ended unexpectedly");
    return sv_error_remedy(err, "every write that it acknowledged is in the sandbox; run or mount "
                                "it again");
}

/* Takes the server's next report. After a failure there is no server. */
static int hear(sv_server *server, sv_error *err)
{
    sv_serve_report report;
    if (sv_wire_receive(server->channel, &report, sizeof report) < 0)
        return mourn(server, NULL, err);
    return report.result == 0 ? 0 : mourn(server, &report, err);
}

int sv_server_start(const sv_server_options *options, sv_server *server, sv_error *err)
{
    *server = (sv_server){.channel = -1};
    if (options->sandbox)
        sv_gc_if_due(options->sandbox);
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) < 0)
        return sv_error_errno(err, errno, "cannot start the view's server");
    SV_AUTO_CLOSE int ours = ends[0];
    SV_AUTO_CLOSE int theirs = ends[1];
    pid_t pid = fork();
    if (pid < 0)
        return sv_error_errno(err, errno, "cannot start the view's server");
    if (pid == 0)
        sv_serve(options, theirs);
    sv_fd_close(&theirs);
    *server = (sv_server){pid, sv_fd_steal(&ours), 0};
    if (hear(server, err) < 0)
        return -1;
    server->janitor = options->sandbox ? sv_janitor_start(options->sandbox) : 0;
    return 0;
}

int sv_server_serve(sv_server *server, int fuse, int proc, sv_error *err)
{
    const int fds[] = {fuse, proc};
    int result = sv_rights_send(server->channel, "", 1, fds, proc < 0 ? 1 : 2);
    /* If the server is gone, its report says why. */
    if (result < 0 && result != -EPIPE && result != -ECONNRESET)
        return sv_error_errno(err, result, "cannot hand the mount to the view's server");
    return hear(server, err);
}

static int order(sv_server *server, sv_wire_kind kind, const sv_edit *edits, size_t count,
                 uint64_t *seq, sv_error *err)
{
    sv_serve_report report;
    if (sv_wire_send_request(server->channel, kind, edits, count) < 0 ||
        sv_wire_receive(server->channel, &report, sizeof report) < 0)
        return mourn(server, NULL, err);
    if (!report.answers)
        return mourn(server, &report, err);
    if (report.result < 0)
        *err = report.error;
    *seq = report.seq;
    return report.result;
}

int sv_server_edit(sv_server *server, const sv_edit *edits, size_t count, sv_error *err)
{
    uint64_t seq;
    return order(server, SV_WIRE_EDIT, edits, count, &seq, err);
}

int sv_server_locate(sv_server *server, bool refresh, uint64_t *seq, sv_error *err)
{
    return order(server, refresh ? SV_WIRE_REFRESH : SV_WIRE_QUERY, NULL, 0, seq, err);
}

int sv_server_wait(sv_server *server, sv_error *err)
{
    if (!server->pid)
        return 0;
    if (hear(server, err) < 0)
        return -1;
    reap(server);
    return 0;
}

int sv_server_stop(sv_server *server, sv_error *err)
{
    if (server->pid)
        kill(server->pid, SIGTERM);
    return sv_server_wait(server, err);
}

int sv_server_dismiss(sv_server *server, pid_t *leaving, sv_error *err)
{
    *leaving = 0;
    if (!server->pid)
        return 0;
    kill(server->pid, SIGTERM);
    if (hear(server, err) < 0)
        return -1;
    *leaving = server->pid;
    sv_server_abandon(server);
    return 0;
}

void sv_server_abandon(sv_server *server)
{
    if (!server->pid)
        return;
    sv_process_end(server->janitor);
    sv_fd_close(&server->channel);
    *server = (sv_server){.channel = -1};
}
