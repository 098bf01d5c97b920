#include "cli/mcp/server.h"

#include <errno.h>
#include <signal.h>
#include <string.h>
#include <unistd.h>

#include "cli/mcp/protocol.h"
#include "cli/output.h"

#define MAX_MESSAGE ((size_t)4 << 20)

typedef struct {
    sv_mcp_calls calls;
    sv_buf line;
    bool overlong; /* the rest of this line is dropped */
    bool ended;
} server;

static void server_free(server *s)
{
    sv_mcp_calls_free(&s->calls);
    sv_buf_free(&s->line);
}

static void end_line(server *s)
{
    if (s->overlong)
        sv_rpc_refuse(&(sv_rpc_caller){0}, SV_RPC_INVALID_REQUEST,
                      "the message is over 4 MiB; write a large file with your own tools", NULL);
    else
        sv_mcp_receive(&s->calls, sv_buf_text(&s->line), s->line.size);
    sv_buf_free(&s->line);
    s->overlong = false;
}

static int read_input(server *s, sv_error *err)
{
    char data[1 << 16];
    ssize_t size = read(STDIN_FILENO, data, sizeof data);
    if (size < 0 && (errno == EINTR || errno == EAGAIN))
        return 0;
    if (size < 0)
        return sv_error_errno(err, errno, "cannot read standard input");
    for (const char *at = data, *end = data + size; at < end;) {
        const char *newline = memchr(at, '\n', (size_t)(end - at));
        size_t part = (size_t)((newline ?: end) - at);
        s->overlong |= s->line.size + part > MAX_MESSAGE;
        if (!s->overlong)
            sv_buf_add(&s->line, at, part);
        if (newline)
            end_line(s);
        at = newline ? newline + 1 : end;
    }
    s->ended = size == 0;
    if (s->ended)
        end_line(s);
    return 0;
}

int sv_mcp_serve(const sv_strings *options, sv_error *err)
{
    SV_AUTO(server) s = {.calls.options = options};
    signal(SIGPIPE, SIG_IGN);
    signal(SIGCHLD, SIG_DFL);
    for (;;) {
        /* With no events, a descriptor is still watched for its other end closing. */
        struct pollfd fds[2 + SV_MCP_CALL_FDS] = {
            {.fd = s.ended ? -1 : STDIN_FILENO, .events = POLLIN},
            {.fd = STDOUT_FILENO},
        };
        int timeout = sv_mcp_calls_advance(&s.calls, fds + 2);
        if (ferror(stdout) || (s.ended && !s.calls.first))
            return 0;
        if (poll(fds, SV_COUNT(fds), timeout) < 0 && errno != EINTR)
            return sv_error_errno(err, errno, "cannot wait for input");
        if (fds[1].revents)
            return 0;
        if (fds[0].revents && read_input(&s, err) < 0)
            return -1;
    }
}
