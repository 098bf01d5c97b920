#include "jail/yard.h"

#include <errno.h>
#include <fcntl.h>
#include <sched.h>
#include <sys/socket.h>
#include <unistd.h>

#include "jail/device.h"
#include "jail/inside.h"
#include "jail/mount.h"
#include "jail/obstacle.h"
#include "lib/process.h"

static int enter(const sv_yard *yard, sv_error *err)
{
    if (setns(yard->users, CLONE_NEWUSER) < 0 || setns(yard->mounts, CLONE_NEWNS) < 0)
        return sv_obstacle_explain(errno, "enter the views' namespaces", err);
    return 0;
}

static _Noreturn void visit(const sv_yard *yard, sv_errand errand, void *context, int channel)
{
    sv_message answer = {.kind = SV_MESSAGE_BUILT};
    if ((yard->made && enter(yard, &answer.error) < 0) || errand(context, &answer) < 0)
        answer.kind = SV_MESSAGE_FAILED;
    sv_error ignored;
    _exit(sv_message_send(channel, &answer, &ignored) < 0);
}

/* A copy of the caller's memory would cost more than any errand. Sharing it is safe, since the
 * caller has one thread, which sleeps meanwhile, and no signal handler can run. */
static pid_t start_visit(const sv_yard *yard, sv_errand errand, void *context, int channel)
{
    /* NOLINTBEGIN(clang-analyzer-security.insecureAPI.vfork,clang-analyzer-unix.Vfork) */
    pid_t pid = vfork();
    if (pid == 0)
        visit(yard, errand, context, channel);
    /* NOLINTEND(clang-analyzer-security.insecureAPI.vfork,clang-analyzer-unix.Vfork) */
    return pid < 0 ? -errno : pid;
}

int sv_yard_visit(const sv_yard *yard, sv_errand errand, void *context, sv_message *answer,
                  sv_error *err)
{
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) < 0)
        return sv_error_errno(err, errno, "cannot make a socket");
    SV_AUTO_CLOSE int ours = ends[0];
    sigset_t before = sv_process_block_signals();
    pid_t pid = start_visit(yard, errand, context, ends[1]);
    sigprocmask(SIG_SETMASK, &before, NULL);
    close(ends[1]);
    if (pid < 0)
        return sv_error_errno(err, pid, "cannot start a process");
    sv_process_wait(pid);
    return sv_message_expect(ours, answer, err);
}

static int make_namespaces(void *ids, sv_message *answer)
{
    if (unshare(CLONE_NEWUSER | CLONE_NEWNS) < 0)
        return sv_obstacle_explain(errno, "create a user namespace", &answer->error);
    if (sv_confine_map_ids(ids, &answer->error) < 0)
        return -1;
    answer->fds[0] = open("/proc/self/ns/user", O_RDONLY | O_CLOEXEC);
    answer->fds[1] = open("/proc/self/ns/mnt", O_RDONLY | O_CLOEXEC);
    if (answer->fds[0] < 0 || answer->fds[1] < 0)
        return sv_error_errno(&answer->error, errno, "cannot keep the views' namespaces");
    answer->fd_count = 2;
    return 0;
}

static int make(sv_yard *yard, sv_error *err)
{
    SV_AUTO(sv_message) answer = {0};
    sv_inside ids = {.uid = geteuid(), .gid = getegid()};
    if (sv_yard_visit(yard, make_namespaces, &ids, &answer, err) < 0)
        return -1;
    yard->made = true;
    yard->users = sv_fd_steal(&answer.fds[0]);
    yard->mounts = sv_fd_steal(&answer.fds[1]);
    return 0;
}

typedef struct {
    const char *path;
    const char *source;
} mount_order;

static int mount_view(void *context, sv_message *answer)
{
    const mount_order *order = context;
    int fuse = sv_device_open_fuse(&answer->error);
    if (fuse < 0)
        return -1;
    SV_AUTO_CLOSE int target = open(order->path, O_PATH | O_DIRECTORY | O_CLOEXEC);
    int result = target < 0 ? -errno : sv_mount_view(target, order->source, fuse);
    if (result < 0)
        return sv_obstacle_explain(-result, "mount a view", &answer->error);
    answer->fds[answer->fd_count++] = fuse;
    return 0;
}

int sv_yard_mount(sv_yard *yard, const char *path, const char *source, sv_error *err)
{
    SV_AUTO(sv_message) answer = {0};
    if ((!yard->made && make(yard, err) < 0) ||
        sv_yard_visit(yard, mount_view, &(mount_order){path, source}, &answer, err) < 0)
        return -1;
    return sv_fd_steal(&answer.fds[0]);
}

static int copy_view(void *path, sv_message *answer)
{
    int tree = sv_mount_copy(path, 0);
    if (tree < 0)
        return sv_obstacle_explain(-tree, "copy a view's mount", &answer->error);
    answer->fds[answer->fd_count++] = tree;
    return 0;
}

int sv_yard_copy(const sv_yard *yard, const char *path, sv_error *err)
{
    SV_AUTO(sv_message) answer = {0};
    if (sv_yard_visit(yard, copy_view, (void *)path, &answer, err) < 0)
        return -1;
    return sv_fd_steal(&answer.fds[0]);
}

void sv_yard_see_off(sv_yard *yard, pid_t init)
{
    sv_process_end(yard->leaving);
    yard->leaving = init;
}

void sv_yard_free(sv_yard *yard)
{
    sv_yard_see_off(yard, 0);
    if (yard->made) {
        close(yard->users);
        close(yard->mounts);
    }
    *yard = (sv_yard){0};
}
