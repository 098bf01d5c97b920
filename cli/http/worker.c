/* A signal may end a worker's scoring, and never its promotion.
 *
 * While checks run, the gate takes the stopping signals over (jail/interrupt.h): it stops the
 * check, clears up, and raises the signal again. Only that raise ends a worker. A signal from
 * elsewhere is noted, and sent again at each step of progress, in case the gate has begun to
 * listen. Ignoring or blocking the signals would not do, since checks would inherit that.
 */
#include "cli/http/worker.h"

#include <fcntl.h>
#include <signal.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "cli/output.h"
#include "jail/interrupt.h"
#include "lib/file.h"
#include "lib/process.h"

/* An exit status is this plus the fault; no other way of ending gives one of those. */
#define ANSWERED 32

static pid_t worker;
static volatile sig_atomic_t asked_to_stop;

static void on_signal(int number, siginfo_t *info, SV_UNUSED void *context)
{
    if (getpid() == worker && !(info->si_code == SI_TKILL && info->si_pid == worker)) {
        asked_to_stop = 1;
        return;
    }
    (void)signal(number, SIG_DFL);
    (void)raise(number);
}

static void on_progress(SV_UNUSED void *context, SV_UNUSED const char *step)
{
    if (asked_to_stop && getpid() == worker && !sv_interrupt_pending())
        kill(worker, SIGTERM);
}

static void take_signals(bool shielded)
{
    static const int numbers[] = {SIGINT, SIGTERM, SIGHUP};
    const struct sigaction shield = {.sa_sigaction = on_signal,
                                     .sa_flags = SA_SIGINFO | SA_RESTART};
    worker = getpid();
    for (size_t i = 0; shielded && i < SV_COUNT(numbers); i++)
        sigaction(numbers[i], &shield, NULL);
    sv_process_unblock_signals();
}

/* The client may be gone, and these can tell where a person's file was put. */
static void tell_notices(const sv_strings *notices, int errors)
{
    (void)signal(SIGPIPE, SIG_IGN);
    if (dup2(errors, STDERR_FILENO) < 0)
        return;
    for (size_t i = 0; i < notices->count; i++)
        sv_say("%s", notices->items[i]);
}

static int work(const sv_project *project, const sv_http_request *request, int file)
{
    enum {
        ANSWER,
        DIRECTORY,
        ERRORS
    };
    SV_AUTO(sv_buf) body = {0};
    SV_AUTO(sv_http_call) call = {.gate.listener.progress = on_progress};
    int keep[] = {file, open(".", O_PATH | O_CLOEXEC), STDERR_FILENO};
    if (sv_process_detach(keep, SV_COUNT(keep)) < 0)
        return SV_EXIT_FAILED;
    /* The environment may hold paths that are relative to it. */
    if (fchdir(keep[DIRECTORY]) < 0 && chdir(project->path) < 0)
        return SV_EXIT_FAILED;
    sv_fd_close(&keep[DIRECTORY]);
    take_signals(request->route->lane != SV_LANE_SNIPPETS);
    if (lseek(file, 0, SEEK_SET) < 0 || sv_fd_read_all(file, SV_HTTP_MAX_BODY, &body) < 0)
        return SV_EXIT_FAILED;

    sv_http_fault fault = sv_http_perform(project, request, &body, &call);
    SV_AUTO_FREE char *text = sv_json_print(call.answer);
    tell_notices(&call.notices, keep[ERRORS]);
    if (ftruncate(file, 0) < 0 || sv_fd_write_at(file, text, strlen(text), 0) < 0)
        return SV_EXIT_FAILED;
    return ANSWERED + (int)fault;
}

void sv_http_work(const sv_project *project, const sv_http_request *request, int file)
{
    _exit(work(project, request, file));
}

bool sv_http_work_answered(int status, sv_http_fault *fault)
{
    int number = WIFEXITED(status) ? WEXITSTATUS(status) - ANSWERED : -1;
    if (number < SV_HTTP_FINE || number > SV_HTTP_STOPPING)
        return false;
    *fault = (sv_http_fault)number;
    return true;
}
