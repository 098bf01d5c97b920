/* The jail's pid 1, and the command's process up to its exec. */
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/un.h>
#include <sys/wait.h>
#include <unistd.h>

#include "jail/inside.h"
#include "jail/obstacle.h"
#include "lib/file.h"
#include "lib/path.h"
#include "lib/process.h"

#define CHANNEL_FD SV_STREAMS
#define MAX_COMMAND (64U << 20)
#define EXIT_NOT_EXECUTABLE 126
#define EXIT_NOT_FOUND 127

static void tell(const sv_inside *inside, const sv_message *message)
{
    sv_error err;
    if (sv_message_send(inside->channel, message, &err) < 0)
        _exit(SV_EXIT_FAILED);
}

static _Noreturn void fail(const sv_inside *inside, const sv_error *err)
{
    tell(inside, &(sv_message){.kind = SV_MESSAGE_FAILED, .error = *err});
    _exit(SV_EXIT_FAILED);
}

/* Had the caller died before this, the first message to it would fail. */
static int bind_to_caller(SV_UNUSED const sv_inside *inside, sv_error *err)
{
    sv_process_block_signals();
    if (signal(SIGCHLD, SIG_DFL) == SIG_ERR || prctl(PR_SET_PDEATHSIG, SIGKILL) < 0 || setsid() < 0)
        return sv_error_errno(err, errno, "cannot start a session");
    return 0;
}

/* Leaves the streams at 0 to 2 and the channel at 3. Any other descriptor could lead to the real
 * tree. A stream that the jail opens itself holds the channel until then, to keep its number. */
static int close_inherited(sv_inside *inside, sv_error *err)
{
    int copies[CHANNEL_FD + 1];
    for (int fd = 0; fd <= CHANNEL_FD; fd++) {
        bool given = fd < SV_STREAMS && inside->streams[fd] >= 0;
        copies[fd] = fcntl(given ? inside->streams[fd] : inside->channel, F_DUPFD, CHANNEL_FD + 1);
        if (copies[fd] < 0)
            return sv_error_errno(err, errno, "cannot pass on the standard streams");
    }
    for (int fd = 0; fd <= CHANNEL_FD; fd++)
        if (dup3(copies[fd], fd, fd == CHANNEL_FD ? O_CLOEXEC : 0) < 0)
            _exit(SV_EXIT_FAILED);
    inside->channel = CHANNEL_FD;
    if (syscall(SYS_close_range, CHANNEL_FD + 1, ~0U, 0) < 0)
        return sv_obstacle_explain(errno, "close inherited descriptors", err);
    return 0;
}

static int raise_loopback(const sv_inside *inside, sv_error *err)
{
    return inside->spec->network ? 0 : sv_confine_raise_loopback(err);
}

static int open_door(const sv_inside *inside, sv_error *err)
{
    const char *path = inside->spec->door;
    if (!path)
        return 0;
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    (void)snprintf(address.sun_path, sizeof address.sun_path, "%s", path);
    SV_AUTO_FREE char *directory = sv_path_parent(path);
    SV_AUTO_CLOSE int door = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    if (door < 0 || (mkdir(directory, 0755) < 0 && errno != EEXIST) ||
        bind(door, (struct sockaddr *)&address, sizeof address) < 0 || listen(door, SOMAXCONN) < 0)
        return sv_error_errno(err, errno, "cannot listen at %s", path);
    tell(inside, &(sv_message){.kind = SV_MESSAGE_DOOR, .fd_count = 1, .fds = {door}});
    return 0;
}

/* Only after mounting: the working directory from before is the real one. */
static int enter_directory(const sv_inside *inside, sv_error *err)
{
    if (chdir(inside->spec->directory) == 0)
        return 0;
    sv_error_errno(err, errno, "cannot enter %s in the sandbox", inside->spec->directory);
    return sv_error_remedy(err, "start from the project's root, or bring the directory back with "
                                "`sentvibe discard`");
}

/* A stream that is the jail's terminal, or -1. */
static int find_terminal(const sv_inside *inside)
{
    for (int fd = 0; fd < SV_STREAMS; fd++)
        if (inside->streams[fd] == SV_STREAM_TERMINAL)
            return fd;
    return -1;
}

static int open_terminal(int *master)
{
    *master = open("/dev/ptmx", O_RDWR | O_NOCTTY | O_NONBLOCK | O_CLOEXEC);
    if (*master < 0 || unlockpt(*master) < 0)
        return -1;
    SV_AUTO_CLOSE int slave = ioctl(*master, TIOCGPTPEER, O_RDWR | O_NOCTTY | O_CLOEXEC);
    return slave < 0 || ioctl(slave, TIOCSCTTY, 0) < 0 ? -1 : sv_fd_steal(&slave);
}

static int open_streams(const sv_inside *inside, int *master, sv_error *err)
{
    bool terminal = find_terminal(inside) >= 0;
    SV_AUTO_CLOSE int slave = terminal ? open_terminal(master) : -1;
    if (terminal && slave < 0)
        return sv_error_errno(err, errno, "cannot open a terminal");
    SV_AUTO_CLOSE int null = open("/dev/null", O_RDWR | O_CLOEXEC);
    for (int fd = 0; fd < SV_STREAMS; fd++) {
        int stream = inside->streams[fd];
        if (stream < 0 && dup2(stream == SV_STREAM_TERMINAL ? slave : null, fd) < 0)
            return sv_error_errno(err, errno, "cannot open the standard streams");
    }
    return 0;
}

static int read_command(sv_inside *inside, const sv_message *release, sv_error *err)
{
    SV_AUTO(sv_buf) text = {0};
    int result = sv_fd_read_all(release->fds[0], MAX_COMMAND, &text);
    if (result < 0)
        return sv_error_errno(err, result, "cannot read the jail's command");
    for (size_t at = 0; at < text.size; at += strlen(text.data + at) + 1)
        sv_strings_add(inside->argv.count < (size_t)release->number ? &inside->argv : &inside->env,
                       text.data + at);
    return 0;
}

static int await_release(sv_inside *inside, int master, sv_error *err)
{
    SV_AUTO(sv_message) message = {
        .kind = SV_MESSAGE_BUILT, .fd_count = master >= 0, .fds = {master}};
    tell(inside, &message);
    sv_message_free(&message);
    if (sv_message_receive(inside->channel, &message, err) < 0)
        return -1;
    return message.fd_count ? read_command(inside, &message, err) : 0;
}

static int build(sv_inside *inside, sv_error *err)
{
    int master = -1;
    if (bind_to_caller(inside, err) < 0 ||     /* the jail dies with the caller */
        close_inherited(inside, err) < 0 ||    /* no descriptor leads out */
        sv_confine_map_ids(inside, err) < 0 || /* the caller stays who they are */
        sv_places_mount(inside, err) < 0 ||    /* a read-only host, then the layout */
        raise_loopback(inside, err) < 0 ||     /* all the network there is, if none was asked for */
        open_door(inside, err) < 0 ||          /* the one way to ask the caller for anything */
        enter_directory(inside, err) < 0 ||    /* no working directory leads out */
        open_streams(inside, &master, err) < 0) /* nor does the terminal */
        return -1;
    return await_release(inside, master, err);
}

/* The command leads a process group of its own, so that the terminal can suspend it. */
static int take_foreground(const sv_inside *inside, sv_error *err)
{
    int terminal = find_terminal(inside);
    if (setpgid(0, 0) < 0 || (terminal >= 0 && tcsetpgrp(terminal, getpid()) < 0))
        return sv_error_errno(err, errno, "cannot give the command a process group");
    return 0;
}

static _Noreturn void execute(const sv_inside *inside)
{
    sv_error err;
    if (take_foreground(inside, &err) < 0 || sv_confine_command(inside, &err) < 0)
        fail(inside, &err);
    (void)signal(SIGPIPE, SIG_DFL);
    (void)signal(SIGXFSZ, SIG_DFL);
    sv_process_unblock_signals();
    char **argv = inside->argv.count ? inside->argv.items : (char **)inside->spec->argv;
    environ = inside->argv.count ? inside->env.items : (char **)inside->spec->env;
    execvp(argv[0], argv);
    int errnum = errno;
    tell(inside, &(sv_message){.kind = SV_MESSAGE_EXEC_FAILED, .number = errnum});
    _exit(errnum == ENOENT ? EXIT_NOT_FOUND : EXIT_NOT_EXECUTABLE);
}

/* Returns whether the command was among the dead. */
static bool reap(const sv_inside *inside, pid_t command, int *status)
{
    for (pid_t pid; (pid = waitpid(-1, status, WNOHANG | WUNTRACED)) > 0;) {
        if (pid == command && !WIFSTOPPED(*status))
            return true;
        if (pid == command)
            tell(inside, &(sv_message){.kind = SV_MESSAGE_STOPPED});
    }
    return false;
}

/* Who sent a signal makes no difference: pending ones merge, so one from inside could otherwise
 * mask the caller's. */
static int await_command(const sv_inside *inside, pid_t command)
{
    sigset_t all;
    sigfillset(&all);
    for (;;) {
        int status;
        int number = sigwaitinfo(&all, NULL);
        if (number == SIGCHLD && reap(inside, command, &status))
            return status;
        if (number < 0 || number == SIGCHLD)
            continue;
        if (number == SV_INIT_KILL_SIGNAL)
            kill(-1, SIGKILL);
        else if (kill(-command, number) < 0)
            kill(command, number);
    }
}

/* The kernel would kill the rest when init exits, but would not count their time. */
static int64_t end_the_rest(void)
{
    kill(-1, SIGKILL);
    while (waitpid(-1, NULL, __WALL) > 0)
        continue;
    struct rusage usage = {0};
    getrusage(RUSAGE_CHILDREN, &usage);
    return (int64_t)(usage.ru_utime.tv_sec + usage.ru_stime.tv_sec) * 1000 +
           (usage.ru_utime.tv_usec + usage.ru_stime.tv_usec) / 1000;
}

/* Sharing init's memory until the exec spares a copy of it. But init sleeps meanwhile, and could
 * not report that the command was suspended, so this is for the unattended jobs of a yard. */
static pid_t start_command(const sv_inside *inside)
{
    /* NOLINTBEGIN(clang-analyzer-security.insecureAPI.vfork,clang-analyzer-unix.Vfork) */
    pid_t command = inside->spec->yard ? vfork() : fork();
    if (command == 0)
        execute(inside);
    /* NOLINTEND(clang-analyzer-security.insecureAPI.vfork,clang-analyzer-unix.Vfork) */
    return command;
}

_Noreturn void sv_init_run(sv_inside *inside)
{
    sv_error err;
    if (build(inside, &err) < 0)
        fail(inside, &err);
    pid_t command = start_command(inside);
    if (command < 0) {
        sv_error_errno(&err, errno, "cannot start the command");
        fail(inside, &err);
    }
    /* The other end of a pipe must notice when the command closes it. */
    for (int fd = 0; fd < SV_STREAMS; fd++)
        if (inside->streams[fd] != SV_STREAM_TERMINAL)
            close(fd);
    sv_message ended = {.kind = SV_MESSAGE_ENDED, .number = await_command(inside, command)};
    ended.cpu_ms = end_the_rest();
    tell(inside, &ended);
    _exit(0);
}
