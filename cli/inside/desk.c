#include "cli/inside/desk.h"

#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "cli/inside/attendant.h"
#include "cli/inside/wire.h"
#include "lib/process.h"

#define MAX_CLIENTS 16

/* The run has these blocked, and may have been started with them ignored. */
static void reset_signals(void)
{
    (void)signal(SIGTERM, SIG_DFL);
    (void)signal(SIGCHLD, SIG_DFL);
    (void)signal(SIGPIPE, SIG_IGN);
    sv_process_unblock_signals();
}

static void admit(const sv_desk *desk, size_t *clients)
{
    SV_AUTO_CLOSE int client = accept4(desk->door.socket, NULL, NULL, SOCK_CLOEXEC);
    while (*clients && waitpid(-1, NULL, WNOHANG) > 0)
        --*clients;
    if (client < 0)
        return;
    pid_t pid = *clients < MAX_CLIENTS ? fork() : -1;
    if (pid == 0) {
        close(desk->door.socket);
        sv_attendant_run(desk, client);
        _exit(0);
    }
    if (pid > 0)
        ++*clients;
    else
        sv_packet_fail(client, "the run is answering too many commands; let some end first");
}

static _Noreturn void serve(sv_desk *desk)
{
    const sv_project *project = desk->sandbox->project;
    int kept[] = {desk->door.socket, desk->lifeline, desk->sandbox->fd, project->fd,
                  project->state_fd};
    if (sv_process_detach(kept, SV_COUNT(kept)) < 0 ||
        (desk->turn = memfd_create("turn", MFD_CLOEXEC)) < 0)
        _exit(SV_EXIT_FAILED);
    reset_signals();
    struct pollfd waits[] = {{.fd = desk->lifeline}, {.fd = desk->door.socket, .events = POLLIN}};
    size_t clients = 0;
    while (poll(waits, SV_COUNT(waits), -1) > 0 && !waits[0].revents)
        admit(desk, &clients);
    close(desk->door.socket);
    while (wait(NULL) > 0)
        continue;
    _exit(0);
}

/* After a failure nobody holds the socket, which its clients are told. */
static void open_desk(void *context, const sv_run_door *door)
{
    sv_desk *desk = context;
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) < 0)
        return;
    desk->door = *door;
    desk->lifeline = ends[0];
    desk->pid = fork();
    if (desk->pid == 0)
        serve(desk);
    close(ends[0]);
    desk->lifeline = ends[1];
}

static void close_desk(void *context)
{
    sv_desk *desk = context;
    sv_fd_close(&desk->lifeline);
    if (desk->pid > 0)
        sv_process_wait(desk->pid);
    desk->pid = 0;
}

sv_run_service sv_desk_service(sv_desk *desk)
{
    desk->lifeline = -1;
    return (sv_run_service){.open = open_desk, .close = close_desk, .context = desk};
}
