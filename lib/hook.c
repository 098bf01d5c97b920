/* The caller forks a keeper, which forks the shell. The keeper is a subreaper, so it inherits even
 * a process that left its session, and it outlives a caller that is killed. The socket between the
 * two carries the outcome one way and, by closing, the order to stop the other way. */
#include "lib/hook.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "lib/clock.h"
#include "lib/file.h"
#include "lib/mounts.h"
#include "lib/path.h"
#include "lib/proc.h"
#include "lib/process.h"
#include "lib/text.h"

#define MAX_COMPLAINT 300
#define CANNOT_RUN 126

/* An outcome is a wait status or one of these. */
enum {
    TIMED_OUT = -1,
    STOPPED = -2,
    FLOODED = -3
};

/* The first three become the command's standard streams. */
enum {
    INPUT,
    OUTPUT,
    ERRORS,
    LINE,
    ENDS
};

typedef struct {
    int fds[ENDS];
} ends;

static void ends_free(ends *self)
{
    for (size_t i = 0; i < ENDS; i++)
        sv_fd_close(&self->fds[i]);
}

static bool lies_in_work(const char *path, const char *project, const sv_mounts *mounts)
{
    return sv_path_beneath(path, project) || sv_mount_is_view(sv_mounts_find(mounts, path));
}

/* As written, too: .venv/bin/python is a symlink that leads out of the project. */
static bool points_at_work(const char *entry, const char *project, const sv_mounts *mounts)
{
    if (*entry != '/')
        return false;
    if (lies_in_work(entry, project, mounts))
        return true;
    SV_AUTO_FREE char *resolved = realpath(entry, NULL);
    if (resolved && lies_in_work(resolved, project, mounts))
        return true;
    SV_AUTO_FREE char *parent = sv_memdup(entry, (size_t)(strrchr(entry, '/') - entry));
    return points_at_work(parent, project, mounts);
}

static void pass_on(const char *setting, const char *project, const sv_mounts *mounts,
                    sv_strings *env)
{
    const char *equals = strchr(setting, '=');
    if (!equals || sv_text_starts(setting, "PWD=") || sv_text_starts(setting, "OLDPWD="))
        return;
    SV_AUTO(sv_buf) kept = {0};
    SV_AUTO_FREE char *list = sv_strdup(equals + 1);
    size_t count = 0;
    sv_buf_add(&kept, setting, (size_t)(equals + 1 - setting));
    for (char *rest = list; rest;) {
        const char *entry = strsep(&rest, ":");
        if (!points_at_work(entry, project, mounts))
            sv_buf_printf(&kept, "%s%s", count++ ? ":" : "", entry);
    }
    if (count)
        sv_strings_add(env, kept.data);
}

static _Noreturn void become_shell(const sv_hook *hook, const char *project, const ends *far)
{
    sv_mounts mounts = {0};
    sv_strings env = {0};
    sv_error err;
    sv_process_unblock_signals();
    setpgid(0, 0);
    for (int stream = INPUT; stream <= ERRORS; stream++)
        if (dup2(far->fds[stream], stream) < 0)
            _exit(CANNOT_RUN);
    if (sv_mounts_read(&mounts, &err) == 0) {
        sv_strings_add(&env, "PWD=/");
        for (char **setting = environ; setting && *setting; setting++)
            pass_on(*setting, project, &mounts, &env);
        execle("/bin/sh", "sh", "-c", hook->command, (char *)NULL, env.items);
        sv_error_errno(&err, errno, "cannot run /bin/sh");
    }
    dprintf(STDERR_FILENO, "%s\n", err.message);
    _exit(CANNOT_RUN);
}

/* Through each process's stat, since not every kernel has the "children" file. */
static void kill_if_child(void *context, const char *name, SV_UNUSED unsigned type)
{
    SV_AUTO_FREE char *path = sv_format("/proc/%s/stat", name);
    SV_AUTO_CLOSE int fd = *name >= '1' && *name <= '9' ? open(path, O_RDONLY | O_CLOEXEC) : -1;
    char line[256] = "";
    if (fd >= 0 && read(fd, line, sizeof line - 1) > 0 && sv_proc_parent(line) == getpid())
        *(size_t *)context += kill((pid_t)strtol(name, NULL, 10), SIGKILL) == 0;
}

/* Each death hands the keeper the next generation. One that became another user is left. */
static void end_descendants(void)
{
    for (pid_t reaped; (reaped = waitpid(-1, NULL, WNOHANG)) >= 0;) {
        if (reaped)
            continue;
        size_t killed = 0;
        SV_AUTO_CLOSE int proc = open("/proc", O_RDONLY | O_DIRECTORY | O_CLOEXEC);
        if (proc < 0 || sv_dir_read(proc, kill_if_child, &killed) < 0 || !killed)
            return;
        wait(NULL);
    }
}

/* Leaves the shell unreaped, so that the number of its process group is not given out again. */
static int await_shell(pid_t shell, int timeout_seconds, int line, int signals)
{
    int64_t deadline = sv_time_monotonic_ms() + timeout_seconds * INT64_C(1000);
    for (int64_t left; (left = deadline - sv_time_monotonic_ms()) > 0;) {
        struct pollfd watched[] = {{line, POLLIN, 0}, {signals, POLLIN, 0}};
        struct signalfd_siginfo signal;
        siginfo_t child = {0};
        if (poll(watched, SV_COUNT(watched), (int)left) <= 0)
            continue;
        if (watched[0].revents || read(signals, &signal, sizeof signal) < 0 ||
            signal.ssi_signo != SIGCHLD)
            return STOPPED;
        if (waitid(P_PID, (id_t)shell, &child, WEXITED | WNOHANG | WNOWAIT) == 0 && child.si_pid)
            return child.si_code == CLD_EXITED ? W_EXITCODE(child.si_status, 0) : child.si_status;
    }
    return TIMED_OUT;
}

static _Noreturn void keep(const sv_hook *hook, const char *project, ends *far)
{
    sigset_t all;
    sigfillset(&all);
    sigprocmask(SIG_SETMASK, &all, NULL);
    sv_process_forget_handlers();
    if (sv_process_detach(far->fds, ENDS) < 0 || prctl(PR_SET_CHILD_SUBREAPER, 1) < 0)
        _exit(1);
    int signals = signalfd(-1, &all, SFD_CLOEXEC);
    pid_t shell = signals < 0 ? -1 : fork();
    if (shell < 0)
        _exit(1);
    if (shell == 0)
        become_shell(hook, project, far);
    int outcome = await_shell(shell, hook->timeout_seconds, far->fds[LINE], signals);
    kill(-shell, SIGKILL);
    end_descendants();
    _exit(sv_fd_write(far->fds[LINE], &outcome, sizeof outcome) < 0);
}

/* The input is a file, so that a command that never reads it blocks nobody. */
static int connect_ends(const char *input, ends *near, ends *far)
{
    far->fds[INPUT] = sv_fd_from_bytes("input", input, strlen(input));
    if (far->fds[INPUT] < 0)
        return far->fds[INPUT];
    for (size_t i = OUTPUT; i < ENDS; i++) {
        int pair[2];
        if ((i == LINE ? socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, pair)
                       : pipe2(pair, O_CLOEXEC)) < 0)
            return -errno;
        near->fds[i] = pair[0];
        far->fds[i] = pair[1];
    }
    return 0;
}

static void take(int *fd, sv_buf *text)
{
    char chunk[16384];
    ssize_t size = read(*fd, chunk, sizeof chunk);
    if (size > 0)
        sv_buf_add(text, chunk, (size_t)size);
    else if (size == 0 || errno != EINTR)
        sv_fd_close(fd);
}

/* The outcome is read only once the pipes hold nothing more. */
static int collect(ends *near, sv_buf *output, sv_buf *errors)
{
    while (SV_MAX(output->size, errors->size) <= SV_HOOK_MAX_OUTPUT) {
        /* The line comes first: if it is ready, the pipes are seen as they finally stand. */
        struct pollfd watched[] = {{near->fds[LINE], POLLIN, 0},
                                   {near->fds[OUTPUT], POLLIN, 0},
                                   {near->fds[ERRORS], POLLIN, 0}};
        int outcome;
        if (poll(watched, SV_COUNT(watched), -1) < 0 && errno != EINTR)
            return STOPPED;
        if (watched[1].revents)
            take(&near->fds[OUTPUT], output);
        else if (watched[2].revents)
            take(&near->fds[ERRORS], errors);
        else if (watched[0].revents)
            return sv_fd_read(near->fds[LINE], &outcome, sizeof outcome) == sizeof outcome
                       ? outcome
                       : STOPPED;
    }
    return FLOODED;
}

static const char *last_line(sv_buf *text)
{
    while (text->size && (unsigned char)text->data[text->size - 1] <= ' ')
        sv_buf_resize(text, text->size - 1);
    const char *newline = text->size ? memrchr(text->data, '\n', text->size) : NULL;
    return newline ? newline + 1 : sv_buf_text(text);
}

static int explain(const sv_hook *hook, int outcome, sv_buf *errors, sv_error *err)
{
    if (outcome == TIMED_OUT)
        return sv_error_set(err, SV_EXIT_FAILED, "gave no answer within %d s",
                            hook->timeout_seconds);
    if (outcome == FLOODED)
        return sv_error_set(err, SV_EXIT_FAILED, "wrote more than %u MiB",
                            SV_HOOK_MAX_OUTPUT >> 20);
    if (outcome == STOPPED)
        return sv_error_set(err, SV_EXIT_FAILED, "could not be run to its end");
    const char *line = last_line(errors);
    bool exited = WIFEXITED(outcome);
    return sv_error_set(
        err, SV_EXIT_FAILED, "%s %d%s%.*s", exited ? "exited with status" : "was killed by signal",
        exited ? WEXITSTATUS(outcome) : WTERMSIG(outcome), *line ? ": " : "", MAX_COMPLAINT, line);
}

int sv_hook_run(const sv_hook *hook, const char *project, const char *input, sv_buf *output,
                sv_error *err)
{
    SV_AUTO(ends) near = {{-1, -1, -1, -1}};
    SV_AUTO(ends) far = {{-1, -1, -1, -1}};
    SV_AUTO(sv_buf) said = {0};
    SV_AUTO(sv_buf) errors = {0};
    int result = connect_ends(input, &near, &far);
    pid_t keeper = result < 0 ? -1 : fork();
    if (keeper < 0)
        return sv_error_errno(err, result < 0 ? result : errno, "could not be started");
    if (keeper == 0)
        keep(hook, project, &far);
    ends_free(&far);
    int outcome = collect(&near, &said, &errors);
    ends_free(&near);
    sv_process_wait(keeper);
    if (outcome != 0)
        return explain(hook, outcome, &errors, err);
    if (output)
        sv_buf_add(output, sv_buf_text(&said), said.size);
    return 0;
}
