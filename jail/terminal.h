/* The caller's terminal, while the jail's pty stands in for it.
 *
 * When it is both standard input and standard output it is put in raw mode, and the pty does the
 * echoing, editing and signalling. In a pipeline other programs share it, so it stays as it is.
 */
#pragma once

#include <stdbool.h>
#include <sys/types.h>
#include <termios.h>

#include "jail/screen.h"

/* What has to be put back. It is shared with the guard, which does so if this process is killed. */
typedef struct {
    bool raw;
    struct termios saved;
    struct termios taken; /* the settings in raw mode */
    sv_screen screen;
} sv_terminal_debt;

typedef struct {
    int fd;     /* one of the standard streams; -1 if none is a terminal */
    int master; /* of the jail's pty; borrowed */
    bool whole; /* it is both standard input and standard output */
    sv_terminal_debt *debt;
    sv_terminal_debt unshared;
    pid_t guard;
} sv_terminal;

/* Gives the pty the settings and size of the caller's terminal. `master` is -1 if there is none.
 * *terminal must not move until it is closed. */
void sv_terminal_open(sv_terminal *terminal, int master);
/* Whether reading it would not stop this process. */
bool sv_terminal_in_foreground(const sv_terminal *terminal);
/* Enters raw mode, if that is called for and this process is in the foreground. */
void sv_terminal_take(sv_terminal *terminal);
void sv_terminal_restore(sv_terminal *terminal);
void sv_terminal_copy_size(const sv_terminal *terminal);
/* Restores it for good, with any modes of the screen that the command left behind. */
void sv_terminal_close(sv_terminal *terminal);
