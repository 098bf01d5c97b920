#include "cli/mcp/child.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <string.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "lib/file.h"
#include "lib/process.h"
#include "lib/text.h"

#define MAX_OUTPUT ((size_t)64 << 20)
#define MAX_LINE 500
#define LEAD "sentvibe: "
#define STREAMS (SV_MCP_FILE_FD + 1)

/* Returns a descriptor, or -1 with errno set. */
static int file_of(const sv_buf *contents)
{
    int fd = sv_fd_from_bytes("sentvibe-mcp", contents->data, contents->size);
    errno = fd < 0 ? -fd : 0;
    return SV_MAX(fd, -1);
}

static _Noreturn void become(char **argv, int streams[STREAMS], pid_t server)
{
    bool ready = sv_process_bind(server, SIGTERM);
    signal(SIGPIPE, SIG_DFL);
    /* Out of the way first, since one may have another's number. */
    for (int i = 0; i < STREAMS; i++)
        streams[i] = fcntl(streams[i], F_DUPFD_CLOEXEC, STREAMS);
    for (int i = 0; ready && i < STREAMS; i++)
        ready = streams[i] >= 0 && dup2(streams[i], i) == i;
    if (ready)
        execv("/proc/self/exe", argv);
    _exit(SV_EXIT_FAILED);
}

int sv_mcp_child_start(sv_mcp_child *child, const sv_mcp_command *command, sv_error *err)
{
    int ends[2];
    SV_AUTO_CLOSE int input = file_of(&command->input);
    SV_AUTO_CLOSE int file = input < 0 ? -1 : file_of(&command->file);
    SV_AUTO_CLOSE int output = file < 0 ? -1 : file_of(&(sv_buf){0});
    if (output < 0 || pipe2(ends, O_CLOEXEC) < 0)
        return sv_error_errno(err, errno, "cannot prepare the command");
    SV_AUTO_CLOSE int errors = ends[0];
    SV_AUTO_CLOSE int their_errors = ends[1];
    pid_t server = getpid();
    pid_t pid = fcntl(errors, F_SETFL, O_NONBLOCK) < 0 ? -1 : fork();
    if (pid == 0)
        become(command->argv.items, (int[]){input, output, their_errors, file}, server);
    int pidfd = pid < 0 ? -1 : (int)syscall(SYS_pidfd_open, pid, 0);
    if (pidfd < 0) {
        sv_error_errno(err, errno, "cannot start the command");
        sv_process_end(SV_MAX(pid, 0));
        return -1;
    }
    *child = (sv_mcp_child){
        .pid = pid, .pidfd = pidfd, .output = sv_fd_steal(&output), .errors = sv_fd_steal(&errors)};
    return 0;
}

void sv_mcp_child_watch(const sv_mcp_child *child, struct pollfd fds[SV_MCP_CHILD_FDS])
{
    fds[0] = (struct pollfd){.fd = child->pidfd, .events = POLLIN};
    fds[1] = (struct pollfd){.fd = child->errors, .events = POLLIN};
}

bool sv_mcp_child_listen(sv_mcp_child *child)
{
    char data[1 << 16];
    bool news = false;
    ssize_t size = child->errors < 0 ? -1 : read(child->errors, data, sizeof data);
    if (size == 0)
        sv_fd_close(&child->errors);
    for (ssize_t i = 0; i < size; i++) {
        if (data[i] != '\n' && child->partial.size < MAX_LINE)
            sv_buf_add_char(&child->partial, data[i]);
        if (data[i] != '\n' || !child->partial.size)
            continue;
        SV_AUTO_FREE char *line = sv_buf_steal(&child->partial);
        free(child->said);
        child->said = sv_strdup(line + (sv_text_starts(line, LEAD) ? strlen(LEAD) : 0));
        news = true;
    }
    return news;
}

bool sv_mcp_child_has_ended(const sv_mcp_child *child)
{
    return poll(&(struct pollfd){.fd = child->pidfd, .events = POLLIN}, 1, 0) > 0;
}

int sv_mcp_child_finish(sv_mcp_child *child, cJSON **document, sv_error *err)
{
    SV_AUTO(sv_buf) text = {0};
    int status = sv_process_wait(child->pid);
    sv_mcp_child_listen(child);
    int result = lseek(child->output, 0, SEEK_SET) < 0
                     ? -errno
                     : sv_fd_read_all(child->output, MAX_OUTPUT, &text);
    if (result == -EFBIG) {
        sv_error_set(err, SV_EXIT_FAILED, "the answer is over %zu MiB", MAX_OUTPUT >> 20);
        return sv_error_remedy(err, "ask for less, such as for some paths only");
    }
    SV_AUTO_JSON cJSON *json = result < 0 ? NULL : cJSON_Parse(sv_buf_text(&text));
    if (cJSON_IsObject(json)) {
        *document = SV_STEAL(json);
        return 0;
    }
    if (status > 0 && WIFSIGNALED(status))
        return sv_error_set(err, SV_EXIT_FAILED, "the command was ended by signal %d",
                            WTERMSIG(status));
    return sv_error_set(err, SV_EXIT_FAILED, "the command gave no answer: %s",
                        child->said ?: "it could not be started");
}

void sv_mcp_child_stop(const sv_mcp_child *child)
{
    if (child->pid)
        syscall(SYS_pidfd_send_signal, child->pidfd, SIGTERM, NULL, 0);
}

void sv_mcp_child_free(sv_mcp_child *child)
{
    if (child->pid) {
        sv_fd_close(&child->pidfd);
        sv_fd_close(&child->output);
        sv_fd_close(&child->errors);
    }
    sv_buf_free(&child->partial);
    free(child->said);
    *child = (sv_mcp_child){0};
}
