#include "cli/approval/pager.h"

#include <fcntl.h>
#include <poll.h>
#include <stdio_ext.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "jail/interrupt.h"
#include "lib/process.h"

#define USUAL_HEIGHT 24
#define PROMPT_ROWS 4
#define NOT_FOUND 127

size_t sv_pager_room(FILE *out)
{
    const char *pager = getenv("PAGER");
    const char *term = getenv("TERM");
    struct winsize window = {0};
    /* An answer that is already typed is meant for the question, and a pager would eat it. */
    if (!isatty(fileno(out)) || (pager && !*pager) || !term || strcmp(term, "dumb") == 0 ||
        poll(&(struct pollfd){STDIN_FILENO, POLLIN, 0}, 1, 0) > 0)
        return SIZE_MAX;
    ioctl(fileno(out), TIOCGWINSZ, &window);
    return (size_t)SV_MAX((window.ws_row ?: USUAL_HEIGHT) - PROMPT_ROWS, 1);
}

/* -R shows the colours, and -K lets Ctrl-C mean the same as at the question. */
static _Noreturn void become_pager(int input, int terminal)
{
    const char *pager = getenv("PAGER");
    const char *own = getenv("LESS");
    setenv("LESS", sv_format("-RK %s", own ?: "-Ps?e(END) .q goes on to the question$"), 1);
    if (dup2(input, STDIN_FILENO) >= 0 && dup2(terminal, STDOUT_FILENO) >= 0) {
        if (pager)
            execl("/bin/sh", "sh", "-c", pager, (char *)NULL);
        else
            execlp("less", "less", (char *)NULL);
    }
    _exit(NOT_FOUND);
}

/* The pipe takes the terminal's descriptor, so that cli/output.h goes on treating it as one. */
static int print_into(int *pipe, int terminal, FILE *out, sv_pager_printer print, void *context,
                      sv_error *err)
{
    sighandler_t before = signal(SIGPIPE, SIG_IGN);
    dup2(*pipe, fileno(out));
    sv_fd_close(pipe);
    int result = print(out, context, err);
    fflush(out);
    __fpurge(out);
    clearerr(out);
    dup2(terminal, fileno(out));
    (void)signal(SIGPIPE, before);
    return result;
}

int sv_pager_show(FILE *out, sv_pager_printer print, void *context, sv_error *err)
{
    int ends[2];
    SV_AUTO_CLOSE int terminal = fcntl(fileno(out), F_DUPFD_CLOEXEC, 0);
    if (sv_output_flush(err) < 0)
        return -1;
    if (terminal < 0 || pipe2(ends, O_CLOEXEC) < 0)
        return print(out, context, err);
    int status = -1;
    {
        SV_AUTO(sv_deferral) deferral SV_UNUSED = sv_interrupt_defer();
        pid_t pager = fork();
        if (pager == 0)
            become_pager(ends[0], terminal);
        sv_fd_close(&ends[0]);
        int result = print_into(&ends[1], terminal, out, print, context, err);
        if (pager > 0)
            status = sv_process_wait(pager);
        if (result < 0)
            return -1;
    }
    if (status == 0)
        return 0;
    if (getenv("PAGER"))
        sv_say("the pager failed, so here is the diff without it; check $PAGER");
    return print(out, context, err);
}
