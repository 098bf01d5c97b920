/* The command itself is busy waiting for its checks, so a child process keeps the clock going. A
 * thread would not do: jails are made with a raw clone, which is safe only in a lone thread.
 */
#include "cli/progress.h"

#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "cli/output.h"
#include "lib/clock.h"
#include "lib/file.h"
#include "lib/process.h"

#define ERASE_LINE "\r\033[K"
#define LEAD "sentvibe: "
#define ELLIPSIS "..."

static struct {
    pid_t owner; /* the process that drew it, or 0; only that one erases it */
    pid_t ticker;
    int64_t first_ms; /* when the first of these steps began */
    int64_t step_ms;
} line;

/* A job in the background would scribble over the shell's prompt. */
static bool in_foreground(void)
{
    pid_t group = tcgetpgrp(STDERR_FILENO);
    return group < 0 || group == getpgrp();
}

static void add_duration(sv_buf *out, int64_t milliseconds)
{
    int seconds = (int)(milliseconds / 1000);
    if (seconds < 60)
        sv_buf_printf(out, "%ds", seconds);
    else
        sv_buf_printf(out, "%dm%02ds", seconds / 60, seconds % 60);
}

static void add_clock(sv_buf *out)
{
    int64_t now = sv_time_monotonic_ms();
    if (now - line.first_ms < 1000)
        return;
    sv_buf_add_char(out, ' ');
    add_duration(out, now - line.step_ms);
    if (line.step_ms - line.first_ms < 1000)
        return;
    sv_buf_add_text(out, " (");
    add_duration(out, now - line.first_ms);
    sv_buf_add_text(out, " in all)");
}

static void draw(const char *step, bool timed)
{
    SV_AUTO(sv_buf) clock = {0};
    if (timed)
        add_clock(&clock);
    /* A line that wrapped could not be erased. */
    size_t fixed = strlen(LEAD ELLIPSIS) + clock.size + 1;
    size_t width = sv_output_width(stderr);
    if (width <= fixed || !in_foreground())
        return;
    SV_AUTO_FREE char *text =
        sv_format(ERASE_LINE LEAD "%.*s" ELLIPSIS "%s", (int)sv_output_fit(step, width - fixed),
                  step, sv_buf_text(&clock));
    sv_fd_write(STDERR_FILENO, text, strlen(text));
}

/* It holds none of the command's locks or pipes, and dies with it. */
static _Noreturn void tick(const char *step)
{
    sigset_t blocked;
    sigfillset(&blocked);
    sigdelset(&blocked, SIGTSTP);
    sigprocmask(SIG_SETMASK, &blocked, NULL);
    if (!sv_process_bind(line.owner, SIGKILL) ||
        syscall(SYS_close_range, STDIN_FILENO, STDOUT_FILENO, 0) < 0 ||
        syscall(SYS_close_range, STDERR_FILENO + 1, ~0U, 0) < 0)
        _exit(0);
    for (;;) {
        sleep(1);
        draw(step, true);
    }
}

static void stop_ticker(void)
{
    sv_process_end(line.ticker);
    line.ticker = 0;
}

void sv_progress_show(const char *step, bool timed)
{
    /* A worker that was forked with the line up takes it over. Its parent reaps the old ticker. */
    stop_ticker();
    line.step_ms = sv_time_monotonic_ms();
    if (!line.owner)
        line.first_ms = line.step_ms;
    line.owner = getpid();
    fflush(stderr);
    draw(step, timed);
    pid_t pid = timed ? fork() : -1;
    if (pid == 0)
        tick(step);
    line.ticker = SV_MAX(pid, 0);
}

void sv_progress_erase(void)
{
    if (!line.owner || line.owner != getpid())
        return;
    stop_ticker();
    line.owner = 0;
    if (in_foreground())
        sv_fd_write(STDERR_FILENO, ERASE_LINE, strlen(ERASE_LINE));
}
