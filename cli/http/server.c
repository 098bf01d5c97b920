#include "cli/http/server.h"

#include <errno.h>
#include <netinet/in.h>
#include <poll.h>
#include <signal.h>
#include <sodium.h>
#include <string.h>
#include <sys/signalfd.h>
#include <unistd.h>

#include "cli/http/crowd.h"
#include "cli/http/exchange.h"
#include "gate/repository.h"
#include "lib/clock.h"
#include "lib/lazy/lazy.h"
#include "lib/process.h"
#include "lib/text.h"

#define CONNECTION_BYTES 65536 /* which bounds the URL and the headers */
#define FAREWELL_MS 2000       /* for the last answers to be sent */

typedef struct {
    const sv_http_options *options;
    sv_http_site site;
    sv_http_crowd crowd;
    struct MHD_Daemon *daemon;
    int signals;
} server;

static int listen_on(uint16_t *port, sv_error *err)
{
    const int yes = 1;
    struct sockaddr_in address = {
        .sin_family = AF_INET, .sin_port = htons(*port), .sin_addr.s_addr = htonl(INADDR_LOOPBACK)};
    socklen_t size = sizeof address;
    SV_AUTO_CLOSE int fd = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    if (fd < 0 || setsockopt(fd, SOL_SOCKET, SO_REUSEADDR, &yes, sizeof yes) < 0 ||
        bind(fd, (struct sockaddr *)&address, size) < 0 || listen(fd, SOMAXCONN) < 0 ||
        getsockname(fd, (struct sockaddr *)&address, &size) < 0) {
        sv_error_set(err, errno == EADDRINUSE || errno == EACCES ? SV_EXIT_USAGE : SV_EXIT_FAILED,
                     "cannot listen on 127.0.0.1:%u: %s", *port, strerror(errno));
        return sv_error_remedy(
            err, "choose another with --port, or leave that out for any that is free");
    }
    *port = ntohs(address.sin_port);
    return sv_fd_steal(&fd);
}

/* SIGPIPE is blocked and never read: ignoring it would be inherited by checks. */
static int catch_signals(sv_error *err)
{
    static const int stopping[] = {SIGINT, SIGTERM, SIGHUP};
    sigset_t caught = sv_process_heeded(stopping, SV_COUNT(stopping));
    sigaddset(&caught, SIGCHLD);
    (void)signal(SIGCHLD, SIG_DFL);
    sigset_t blocked = caught;
    sigaddset(&blocked, SIGPIPE);
    sigprocmask(SIG_BLOCK, &blocked, NULL);
    int fd = signalfd(-1, &caught, SFD_CLOEXEC | SFD_NONBLOCK);
    return fd < 0 ? sv_error_errno(err, errno, "cannot wait for signals") : fd;
}

static void read_signals(server *self)
{
    sv_http_pool *pool = &self->site.pool;
    struct signalfd_siginfo info;
    while (read(self->signals, &info, sizeof info) == sizeof info) {
        if (info.ssi_signo == SIGCHLD)
            continue;
        /* libmicrohttpd cannot be stopped while connections wait for workers. */
        if (pool->stopping)
            _exit(128 + (int)info.ssi_signo);
        sv_http_pool_stop(pool);
        if (pool->running)
            self->options->stopping(self->options->context, pool->running);
    }
}

static int wait_ms(const server *self, int64_t deadline)
{
    MHD_UNSIGNED_LONG_LONG wanted = 0;
    int64_t ms = deadline ? SV_MAX(deadline - sv_time_monotonic_ms(), 0) : INT32_MAX;
    if (MHD_get_timeout(self->daemon, &wanted) == MHD_YES && wanted < (uint64_t)ms)
        ms = (int64_t)wanted;
    return (int)ms;
}

/* No step in it can fail for good: a failed poll only means looking again. */
static void loop(server *self)
{
    sv_http_pool *pool = &self->site.pool;
    struct pollfd sources[] = {
        {.fd = MHD_get_daemon_info(self->daemon, MHD_DAEMON_INFO_EPOLL_FD)->epoll_fd,
         .events = POLLIN},
        {.fd = self->signals, .events = POLLIN},
    };
    for (int64_t deadline = 0;;) {
        read_signals(self);
        (void)MHD_run(self->daemon);
        unsigned jobs = pool->running + pool->queued;
        sv_http_pool_step(pool);
        /* A connection that was resumed wakes nothing by itself. */
        if (pool->running + pool->queued < jobs)
            continue;
        if (pool->stopping && !pool->jobs) {
            deadline = deadline ?: sv_time_monotonic_ms() + FAREWELL_MS;
            if (!self->site.exchanges || sv_time_monotonic_ms() >= deadline)
                return;
        }
        (void)poll(sources, SV_COUNT(sources), wait_ms(self, deadline));
    }
}

static int start(server *self, uint16_t *port, sv_error *err)
{
    int fd = listen_on(port, err);
    if (fd < 0)
        return -1;
    // clang-format off
    self->daemon = MHD_start_daemon(
        MHD_USE_EPOLL | MHD_ALLOW_SUSPEND_RESUME, 0, NULL, NULL, sv_http_exchange_step, &self->site,
        MHD_OPTION_LISTEN_SOCKET, fd,
        MHD_OPTION_NOTIFY_COMPLETED, sv_http_exchange_end, &self->site,
        MHD_OPTION_NOTIFY_CONNECTION, sv_http_crowd_notify, &self->crowd,
        MHD_OPTION_CONNECTION_LIMIT, (unsigned)SV_HTTP_MAX_CONNECTIONS,
        MHD_OPTION_CONNECTION_MEMORY_LIMIT, (size_t)CONNECTION_BYTES,
        MHD_OPTION_CONNECTION_TIMEOUT, self->options->idle_seconds,
        MHD_OPTION_END);
    // clang-format on
    return self->daemon ? 0 : sv_error_errno(err, errno, "cannot start libmicrohttpd");
}

int sv_http_serve(const sv_http_options *options, sv_error *err)
{
    unsigned char random[16];
    randombytes_buf(random, sizeof random);
    /* Whoever takes the port after this server gets the open page's token, which must be void. */
    SV_AUTO_FREE char *id = sv_text_to_hex(random, sizeof random);
    SV_AUTO_FREE char *token = NULL;
    const sv_project *project = options->project;
    const sv_token_claims claims = {SV_BEARER_REVIEWER, NULL,
                                    time(NULL) + SV_TOKEN_DEFAULT_SECONDS};
    /* libgit2 is started here once, and not by every worker. */
    if (sv_library_load(&sv_libmicrohttpd, err) < 0 || sv_git_start(err) < 0 ||
        sv_token_issue(project, &claims, id, &token, err) < 0)
        return -1;
    SV_AUTO_CLOSE int signals = catch_signals(err);
    uint16_t port = options->port;
    server self = {
        .options = options,
        .site = {.door = {project, id},
                 .pool = {.project = project, .finished = sv_http_exchange_resume}},
        .signals = signals,
    };
    if (signals < 0 || start(&self, &port, err) < 0)
        return -1;
    int result = options->ready(options->context, port, token, err);
    if (result == 0)
        loop(&self);
    MHD_stop_daemon(self.daemon);
    return result;
}
