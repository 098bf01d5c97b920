#include "jail/jail.h"

#include <errno.h>
#include <sched.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "jail/inside.h"
#include "jail/obstacle.h"
#include "lib/file.h"
#include "lib/process.h"

static pid_t fork_into_namespaces(const sv_jail_spec *spec)
{
    unsigned long flags = CLONE_NEWUSER | CLONE_NEWNS | CLONE_NEWPID | CLONE_NEWIPC;
    if (!spec->network)
        flags |= CLONE_NEWNET;
    if (spec->yard)
        flags |= CLONE_PARENT;
    return sv_confine_fork(flags);
}

static int fork_init(void *context, sv_message *answer)
{
    sv_inside *inside = context;
    answer->number = fork_into_namespaces(inside->spec);
    if (answer->number < 0)
        return sv_obstacle_explain(errno, "create a user namespace", &answer->error);
    if (answer->number == 0)
        sv_init_run(inside);
    return 0;
}

static int start_init(const sv_jail_spec *spec, const int streams[SV_STREAMS], sv_jail *jail,
                      sv_error *err)
{
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) < 0)
        return sv_error_errno(err, errno, "cannot make a socket");
    SV_AUTO_CLOSE int outer = ends[0];
    SV_AUTO_CLOSE int inner = ends[1];
    sv_inside inside = {.spec = spec, .channel = inner, .uid = geteuid(), .gid = getegid()};
    memcpy(inside.streams, streams, sizeof inside.streams);
    sv_message forked = {0};
    if (spec->yard && sv_yard_visit(spec->yard, fork_init, &inside, &forked, err) < 0)
        return -1;
    if (!spec->yard && fork_init(&inside, &forked) < 0) {
        *err = forked.error;
        return -1;
    }
    *jail = (sv_jail){.init = forked.number,
                      .channel = sv_fd_steal(&outer),
                      .terminal = -1,
                      .door = -1,
                      .yard = spec->yard};
    return 0;
}

static int serve_views(const sv_jail_spec *spec, sv_jail *jail, sv_error *err)
{
    for (;;) {
        SV_AUTO(sv_message) message = {0};
        if (sv_message_expect(jail->channel, &message, err) < 0)
            return -1;
        if (message.kind == SV_MESSAGE_BUILT) {
            jail->terminal = message.fd_count ? sv_fd_steal(&message.fds[0]) : -1;
            return 0;
        }
        if (message.kind == SV_MESSAGE_DOOR) {
            jail->door = sv_fd_steal(&message.fds[0]);
            continue;
        }
        message.fds[0] = spec->serve(spec->layout->places[message.number].view, err);
        if (message.fds[0] < 0)
            return -1;
        message.fd_count = 1;
        if (sv_message_send(jail->channel, &message, err) < 0)
            return -1;
    }
}

int sv_jail_begin(const sv_jail_spec *spec, const int streams[SV_STREAMS], sv_jail *jail,
                  sv_error *err)
{
    *jail = (sv_jail){0};
    if (sv_seccomp_prepare(err) < 0 || start_init(spec, streams, jail, err) < 0)
        return sv_error_context(err, "cannot build the jail");
    return 0;
}

int sv_jail_await(const sv_jail_spec *spec, sv_jail *jail, sv_error *err)
{
    return serve_views(spec, jail, err) < 0 ? sv_error_context(err, "cannot build the jail") : 0;
}

int sv_jail_build(const sv_jail_spec *spec, const int streams[SV_STREAMS], sv_jail *jail,
                  sv_error *err)
{
    if (sv_jail_begin(spec, streams, jail, err) < 0 || sv_jail_await(spec, jail, err) < 0)
        return -1;
    return spec->ready ? spec->ready(spec->context, err) : 0;
}

static int add_words(sv_buf *text, const char *const *words)
{
    int count = 0;
    for (; words[count]; count++)
        sv_buf_add(text, words[count], strlen(words[count]) + 1);
    return count;
}

int sv_jail_release_as(sv_jail *jail, const char *const *argv, const char *const *env,
                       sv_error *err)
{
    SV_AUTO(sv_buf) text = {0};
    sv_message message = {.kind = SV_MESSAGE_RELEASE, .number = add_words(&text, argv)};
    add_words(&text, env);
    SV_AUTO_CLOSE int fd = sv_fd_from_bytes("command", text.data, text.size);
    if (fd < 0)
        return sv_error_errno(err, fd, "cannot hand the jail its command");
    message.fds[message.fd_count++] = fd;
    return sv_message_send(jail->channel, &message, err);
}

int sv_jail_release(sv_jail *jail, sv_error *err)
{
    return sv_message_send(jail->channel, &(sv_message){.kind = SV_MESSAGE_RELEASE}, err);
}

int sv_jail_hear(sv_jail *jail, sv_error *err)
{
    SV_AUTO(sv_message) message = {0};
    sv_jail_ending *ending = &jail->ending;
    if (sv_message_expect(jail->channel, &message, err) < 0)
        return -1;
    if (message.kind == SV_MESSAGE_EXEC_FAILED)
        ending->exec_errno = message.number;
    if (message.kind != SV_MESSAGE_ENDED)
        return message.kind == SV_MESSAGE_STOPPED ? SV_JAIL_STOPPED : SV_JAIL_RUNNING;
    ending->signal = WIFSIGNALED(message.number) ? WTERMSIG(message.number) : 0;
    ending->exit_code = sv_process_exit_code(message.number);
    ending->cpu_ms = message.cpu_ms;
    jail->empty = true;
    return SV_JAIL_ENDED;
}

void sv_jail_kill(const sv_jail *jail)
{
    kill(jail->init, SV_INIT_KILL_SIGNAL);
}

void sv_jail_free(sv_jail *jail)
{
    if (!jail->init)
        return;
    kill(jail->init, SIGKILL);
    sv_fd_close(&jail->channel);
    sv_fd_close(&jail->terminal);
    sv_fd_close(&jail->door);
    if (jail->yard && jail->empty)
        sv_yard_see_off(jail->yard, jail->init);
    else
        sv_process_wait(jail->init);
    jail->init = 0;
}
