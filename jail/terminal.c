#include "jail/terminal.h"

#include <sys/ioctl.h>
#include <unistd.h>

void sv_terminal_open(sv_terminal *terminal, int master)
{
    *terminal = (sv_terminal){.fd = -1, .master = master};
    for (int fd = STDIN_FILENO; master >= 0 && terminal->fd < 0 && fd <= STDERR_FILENO; fd++)
        if (tcgetattr(fd, &terminal->saved) == 0)
            terminal->fd = fd;
    if (terminal->fd < 0)
        return;
    terminal->whole = isatty(STDIN_FILENO) && isatty(STDOUT_FILENO);
    struct termios inner = terminal->saved;
    if (!terminal->whole) {
        inner.c_lflag &= ~(tcflag_t)(ECHO | ECHONL);
        inner.c_oflag &= ~(tcflag_t)OPOST;
    }
    /* From the background, the settings are those of the shell's line editor. */
    if (!terminal->whole || sv_terminal_in_foreground(terminal))
        tcsetattr(master, TCSANOW, &inner);
    sv_terminal_copy_size(terminal);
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
    if (!terminal->raw && tcgetattr(terminal->fd, &terminal->saved) < 0)
        return;
    struct termios raw = terminal->saved;
    cfmakeraw(&raw);
    terminal->raw = tcsetattr(terminal->fd, TCSADRAIN, &raw) == 0;
}

void sv_terminal_restore(sv_terminal *terminal)
{
    if (terminal->raw && sv_terminal_in_foreground(terminal))
        tcsetattr(terminal->fd, TCSADRAIN, &terminal->saved);
    terminal->raw = false;
}

void sv_terminal_copy_size(const sv_terminal *terminal)
{
    struct winsize size;
    if (terminal->fd >= 0 && ioctl(terminal->fd, TIOCGWINSZ, &size) == 0)
        ioctl(terminal->master, TIOCSWINSZ, &size);
}
