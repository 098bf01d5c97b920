#include "jail/terminal.h"

#include <signal.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "lib/process.h"

static bool same_modes(const struct termios *a, const struct termios *b)
{
    return a->c_iflag == b->c_iflag && a->c_oflag == b->c_oflag && a->c_lflag == b->c_lflag;
}

/* By then the shell has the terminal, and settings of its own must stay. */
static _Noreturn void be_guard(sv_terminal_debt *debt, pid_t parent)
{
    sigset_t all;
    struct termios now;
    sigfillset(&all);
    sigprocmask(SIG_SETMASK, &all, NULL);
    setpgid(0, 0);
    syscall(SYS_close_range, STDERR_FILENO, ~0U, 0);
    prctl(PR_SET_PDEATHSIG, SIGTERM);
    while (getppid() == parent)
        sigwaitinfo(&all, NULL);
    if (debt->raw && tcgetattr(STDIN_FILENO, &now) == 0 && same_modes(&now, &debt->taken))
        tcsetattr(STDIN_FILENO, TCSANOW, &debt->saved);
    if (debt->raw)
        sv_screen_undo(&debt->screen, STDOUT_FILENO);
    _exit(0);
}

/* Without a guard, only a run that is killed outright leaves the terminal raw. */
static void start_guard(sv_terminal *terminal)
{
    sv_terminal_debt *shared =
        mmap(NULL, sizeof *shared, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (shared == MAP_FAILED)
        return;
    *shared = terminal->unshared;
    terminal->debt = shared;
    pid_t parent = getpid();
    terminal->guard = fork();
    if (terminal->guard == 0)
        be_guard(shared, parent);
}

void sv_terminal_open(sv_terminal *terminal, int master)
{
    *terminal = (sv_terminal){.fd = -1, .master = master, .debt = &terminal->unshared};
    for (int fd = STDIN_FILENO; master >= 0 && terminal->fd < 0 && fd <= STDERR_FILENO; fd++)
        if (tcgetattr(fd, &terminal->debt->saved) == 0)
            terminal->fd = fd;
    if (terminal->fd < 0)
        return;
    terminal->whole = isatty(STDIN_FILENO) && isatty(STDOUT_FILENO);
    struct termios inner = terminal->debt->saved;
    if (!terminal->whole) {
        inner.c_lflag &= ~(tcflag_t)(ECHO | ECHONL);
        inner.c_oflag &= ~(tcflag_t)OPOST;
    }
    /* From the background, the settings are those of the shell's line editor. */
    if (!terminal->whole || sv_terminal_in_foreground(terminal))
        tcsetattr(master, TCSANOW, &inner);
    sv_terminal_copy_size(terminal);
    if (terminal->whole)
        start_guard(terminal);
}

bool sv_terminal_in_foreground(const sv_terminal *terminal)
{
    pid_t group = tcgetpgrp(terminal->fd);
    return group < 0 || group == getpgrp();
}

void sv_terminal_take(sv_terminal *terminal)
{
    if (!terminal->whole || !sv_terminal_in_foreground(terminal))
        return;
    if (!terminal->debt->raw && tcgetattr(terminal->fd, &terminal->debt->saved) < 0)
        return;
    sv_terminal_debt *debt = terminal->debt;
    debt->taken = debt->saved;
    cfmakeraw(&debt->taken);
    debt->raw = tcsetattr(terminal->fd, TCSADRAIN, &debt->taken) == 0;
}

void sv_terminal_restore(sv_terminal *terminal)
{
    if (terminal->debt->raw && sv_terminal_in_foreground(terminal))
        tcsetattr(terminal->fd, TCSADRAIN, &terminal->debt->saved);
    terminal->debt->raw = false;
}

void sv_terminal_copy_size(const sv_terminal *terminal)
{
    struct winsize size;
    if (terminal->fd >= 0 && ioctl(terminal->fd, TIOCGWINSZ, &size) == 0)
        ioctl(terminal->master, TIOCSWINSZ, &size);
}

void sv_terminal_close(sv_terminal *terminal)
{
    if (terminal->debt->raw)
        sv_screen_undo(&terminal->debt->screen, STDOUT_FILENO);
    sv_terminal_restore(terminal);
    sv_process_end(terminal->guard);
    if (terminal->debt != &terminal->unshared)
        munmap(terminal->debt, sizeof *terminal->debt);
    *terminal = (sv_terminal){.fd = -1, .master = -1, .debt = &terminal->unshared};
}
