#include "jail/streams.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/magic.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>
#include <sys/vfs.h>
#include <termios.h>
#include <unistd.h>

#define SCREEN SV_STREAMS
/* More than any pipe holds: draining must end even if something keeps writing. */
#define MAX_DRAIN_STEPS 1024

static int duplicate(int fd)
{
    return fcntl(fd, F_DUPFD_CLOEXEC, SV_STREAMS);
}

static bool is_nameless(int fd)
{
    struct statfs fs;
    return fstatfs(fd, &fs) == 0 && (fs.f_type == PIPEFS_MAGIC || fs.f_type == SOCKFS_MAGIC);
}

static bool carries_nothing(int fd)
{
    struct stat st;
    return fstat(fd, &st) < 0 || S_ISDIR(st.st_mode) ||
           (S_ISCHR(st.st_mode) && st.st_rdev == makedev(1, 3));
}

static bool same_file(int a, int b)
{
    struct stat first;
    struct stat second;
    return fstat(a, &first) == 0 && fstat(b, &second) == 0 && first.st_dev == second.st_dev &&
           first.st_ino == second.st_ino;
}

static int open_pipe(sv_streams *streams, int fd)
{
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) < 0)
        return -1;
    bool input = fd == STDIN_FILENO;
    int near = ends[input ? 1 : 0];
    int outer = duplicate(fd);
    streams->inner[fd] = ends[input ? 0 : 1];
    streams->flows[fd].from = input ? outer : near;
    streams->flows[fd].to = input ? near : outer;
    return outer < 0 ? -1 : fcntl(near, F_SETFL, O_NONBLOCK);
}

static int open_stream(sv_streams *streams, int fd)
{
    int *inner = &streams->inner[fd];
    if (carries_nothing(fd))
        return 0;
    if (isatty(fd)) {
        *inner = SV_STREAM_TERMINAL;
        return 0;
    }
    if (is_nameless(fd))
        return *inner = duplicate(fd);
    /* One pipe for both keeps their lines in order. */
    if (fd == STDERR_FILENO && same_file(fd, STDOUT_FILENO))
        return *inner = duplicate(streams->inner[STDOUT_FILENO]);
    return open_pipe(streams, fd);
}

int sv_streams_open(sv_streams *streams, sv_error *err)
{
    *streams = (sv_streams){.inner = {SV_STREAM_NULL, SV_STREAM_NULL, SV_STREAM_NULL}};
    for (size_t i = 0; i < SV_FLOWS; i++)
        streams->flows[i].from = streams->flows[i].to = -1;
    for (int fd = 0; fd < SV_STREAMS; fd++)
        if (open_stream(streams, fd) < 0)
            return sv_error_errno(err, errno, "cannot pass on the standard streams");
    return 0;
}

static int start_flow(sv_flow *flow, int from, int to, sv_error *err)
{
    flow->from = duplicate(from);
    flow->to = duplicate(to);
    if (flow->from < 0 || flow->to < 0)
        return sv_error_errno(err, errno, "cannot relay the terminal");
    return 0;
}

int sv_streams_connect(sv_streams *streams, int master, sv_error *err)
{
    sv_fd_close(&streams->inner[STDOUT_FILENO]);
    sv_fd_close(&streams->inner[STDERR_FILENO]);
    if (master < 0)
        return 0;
    sv_flow *input = &streams->flows[STDIN_FILENO];
    input->keyboard = streams->inner[STDIN_FILENO] == SV_STREAM_TERMINAL;
    if (input->keyboard && start_flow(input, STDIN_FILENO, master, err) < 0)
        return -1;
    int screen = STDIN_FILENO;
    for (int fd = STDERR_FILENO; fd > STDIN_FILENO; fd--)
        if (streams->inner[fd] == SV_STREAM_TERMINAL)
            screen = fd;
    return start_flow(&streams->flows[SCREEN], master, screen, err);
}

void sv_streams_prepare(const sv_streams *streams, bool foreground, struct pollfd waits[SV_FLOWS])
{
    for (size_t i = 0; i < SV_FLOWS; i++) {
        const sv_flow *flow = &streams->flows[i];
        if (flow->start < flow->end)
            waits[i] = (struct pollfd){.fd = flow->to, .events = POLLOUT};
        else if (foreground || !flow->keyboard)
            waits[i] = (struct pollfd){.fd = flow->from, .events = POLLIN};
        else
            waits[i] = (struct pollfd){.fd = -1};
    }
}

static void end_flow(sv_flow *flow)
{
    sv_fd_close(&flow->from);
    sv_fd_close(&flow->to);
    flow->start = flow->end = 0;
}

static void fill(sv_flow *flow)
{
    struct termios settings;
    ssize_t got = TEMP_FAILURE_RETRY(read(flow->from, flow->data, sizeof flow->data));
    /* A terminal that has hung up also reads as empty, but has no settings. */
    if (got == 0 && flow->keyboard && tcgetattr(flow->from, &settings) == 0)
        flow->data[got++] = (char)settings.c_cc[VEOF];
    flow->start = 0;
    flow->end = got > 0 ? (size_t)got : 0;
    if (got == 0 || (got < 0 && errno != EAGAIN))
        end_flow(flow);
}

/* Returns whether the flow had anything to move. */
static bool step(sv_streams *streams, size_t index)
{
    sv_flow *flow = &streams->flows[index];
    if (flow->from >= 0 && flow->start == flow->end)
        fill(flow);
    if (flow->start == flow->end)
        return false;
    ssize_t put = write(flow->to, flow->data + flow->start, flow->end - flow->start);
    if (put >= 0) {
        if (index == SCREEN && streams->screen)
            sv_screen_watch(streams->screen, flow->data + flow->start, (size_t)put);
        flow->start += (size_t)put;
    } else if (errno != EAGAIN && errno != EINTR) {
        if (index != STDIN_FILENO && index != SCREEN && errno != EPIPE)
            streams->write_errno = errno;
        end_flow(flow);
    }
    return true;
}

void sv_streams_move(sv_streams *streams, const struct pollfd waits[SV_FLOWS])
{
    for (size_t i = 0; i < SV_FLOWS; i++)
        if (waits[i].revents)
            step(streams, i);
}

void sv_streams_drain(sv_streams *streams)
{
    for (size_t i = STDOUT_FILENO; i < SV_FLOWS; i++) {
        const sv_flow *flow = &streams->flows[i];
        for (int steps = 0; steps < MAX_DRAIN_STEPS && step(streams, i); steps++)
            if (flow->start < flow->end)
                poll(&(struct pollfd){.fd = flow->to, .events = POLLOUT}, 1, -1);
    }
}

void sv_streams_hang_up(sv_streams *streams)
{
    if (streams->flows[STDIN_FILENO].keyboard)
        end_flow(&streams->flows[STDIN_FILENO]);
    end_flow(&streams->flows[SCREEN]);
}

static void give_back_input(const sv_streams *streams)
{
    const sv_flow *input = &streams->flows[STDIN_FILENO];
    int unread = 0;
    if (streams->inner[STDIN_FILENO] >= 0 &&
        ioctl(streams->inner[STDIN_FILENO], FIONREAD, &unread) == 0)
        lseek(STDIN_FILENO, -(off_t)(input->end - input->start) - unread, SEEK_CUR);
}

void sv_streams_free(sv_streams *streams)
{
    give_back_input(streams);
    for (size_t i = 0; i < SV_FLOWS; i++)
        end_flow(&streams->flows[i]);
    for (size_t i = 0; i < SV_STREAMS; i++)
        sv_fd_close(&streams->inner[i]);
}
