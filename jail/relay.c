#include "jail/relay.h"

#include <errno.h>
#include <sys/signalfd.h>
#include <unistd.h>

#include "jail/streams.h"
#include "jail/terminal.h"
#include "lib/process.h"

/* A shell's `fg` sends no signal to a job that is already running. */
#define FOREGROUND_CHECK_MS 200

typedef struct {
    const sv_jail_spec *spec;
    sv_jail jail;
    sv_streams streams;
    sv_terminal terminal;
    int signals;
    sigset_t old_mask;
    int interrupted; /* by this signal */
} relay;

static const int caught[] = {
    SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2, SIGTSTP, SIGCONT, SIGWINCH, SIGPIPE,
};

static int catch_signals(relay *run, sv_error *err)
{
    sigset_t set = sv_process_heeded(caught, SV_COUNT(caught));
    run->signals = signalfd(-1, &set, SFD_NONBLOCK | SFD_CLOEXEC);
    if (run->signals < 0)
        return sv_error_errno(err, errno, "cannot catch signals");
    sigprocmask(SIG_BLOCK, &set, &run->old_mask);
    return 0;
}

/* Stops `who`, which includes this process, until the shell continues it. */
static void suspend(relay *run, pid_t who)
{
    sigset_t stop;
    sigset_t before;
    sigemptyset(&stop);
    sigaddset(&stop, SIGTSTP);
    sv_streams_drain(&run->streams);
    sv_terminal_restore(&run->terminal);
    kill(who, SIGTSTP);
    sigprocmask(SIG_UNBLOCK, &stop, &before);
    sigprocmask(SIG_SETMASK, &before, NULL);
    sv_terminal_take(&run->terminal);
    kill(run->jail.init, SIGCONT);
}

static void handle_signal(relay *run, int number)
{
    if (number == SIGWINCH || number == SIGCONT) {
        sv_terminal_take(&run->terminal);
        sv_terminal_copy_size(&run->terminal);
    } else if (number != SIGPIPE) {
        kill(run->jail.init, number);
    }
    /* In raw mode this process follows the command, once that has stopped. */
    if (number == SIGTSTP && !run->terminal.debt->raw)
        suspend(run, getpid());
    if (number == SIGHUP || number == SIGINT || number == SIGQUIT || number == SIGTERM)
        run->interrupted = number;
}

static void handle_signals(relay *run)
{
    struct signalfd_siginfo info;
    while (read(run->signals, &info, sizeof info) == (ssize_t)sizeof info)
        handle_signal(run, (int)info.ssi_signo);
}

/* Or a command that survives SIGHUP would wait for ever on a pty that nobody attends. */
static void hang_up(relay *run)
{
    run->streams.screen = NULL;
    sv_terminal_close(&run->terminal);
    sv_streams_hang_up(&run->streams);
    sv_fd_close(&run->jail.terminal);
    run->interrupted = SIGHUP;
}

static void answer_door(relay *run)
{
    run->spec->knocked(run->spec->context, run->jail.door);
    sv_fd_close(&run->jail.door);
}

static int follow(relay *run, sv_error *err)
{
    for (;;) {
        bool foreground = sv_terminal_in_foreground(&run->terminal);
        if (!run->terminal.debt->raw)
            sv_terminal_take(&run->terminal);
        struct pollfd waits[4 + SV_FLOWS] = {
            {.fd = run->signals, .events = POLLIN},
            {.fd = run->jail.channel, .events = POLLIN},
            {.fd = run->terminal.fd},
            {.fd = run->jail.door, .events = POLLIN},
        };
        sv_streams_prepare(&run->streams, foreground, waits + 4);
        int ready = poll(waits, SV_COUNT(waits), foreground ? -1 : FOREGROUND_CHECK_MS);
        if (ready < 0 && errno != EINTR)
            return sv_error_errno(err, errno, "cannot wait for the command");
        sv_streams_move(&run->streams, waits + 4);
        if (waits[2].revents)
            hang_up(run);
        if (waits[3].revents)
            answer_door(run);
        if (waits[0].revents)
            handle_signals(run);
        int state = waits[1].revents ? sv_jail_hear(&run->jail, err) : SV_JAIL_RUNNING;
        if (state < 0 || state == SV_JAIL_ENDED)
            return SV_MIN(state, 0);
        /* Ctrl-Z went to the jail's terminal. The caller's would have stopped the whole group. */
        if (state == SV_JAIL_STOPPED && run->terminal.debt->raw)
            suspend(run, 0);
    }
}

static int attend(relay *run, sv_error *err)
{
    if (sv_streams_connect(&run->streams, run->jail.terminal, err) < 0 ||
        catch_signals(run, err) < 0)
        return -1;
    sv_terminal_open(&run->terminal, run->jail.terminal);
    run->streams.screen = &run->terminal.debt->screen;
    sv_terminal_take(&run->terminal);
    int result = sv_jail_release(&run->jail, err) < 0 ? -1 : follow(run, err);
    sv_streams_drain(&run->streams);
    handle_signals(run);
    run->streams.screen = NULL;
    sv_terminal_close(&run->terminal);
    sv_fd_close(&run->signals);
    sigprocmask(SIG_SETMASK, &run->old_mask, NULL);
    if (result == 0 && run->streams.write_errno)
        return sv_error_errno(err, run->streams.write_errno, "cannot write the command's output");
    return result;
}

int sv_relay_run(const sv_jail_spec *spec, sv_jail_ending *ending, sv_error *err)
{
    SV_AUTO_FREE relay *run = sv_alloc(sizeof *run);
    run->spec = spec;
    int result = sv_streams_open(&run->streams, err);
    if (result == 0)
        result = sv_jail_build(spec, run->streams.inner, &run->jail, err);
    if (result == 0)
        result = attend(run, err);
    *ending = run->jail.ending;
    if (!ending->signal)
        ending->signal = run->interrupted;
    sv_jail_free(&run->jail);
    sv_streams_free(&run->streams);
    return result;
}
