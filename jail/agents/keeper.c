#include "jail/agents/keeper.h"

#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <sys/socket.h>
#include <unistd.h>

#include "lib/file.h"
#include "lib/process.h"

/* Polling also sees directories that are yet to be made, and homes on a network. */
#define INTERVAL_MS 200
/* When the run is killed, the kernel ends the jail a moment later. */
#define GRACE_US 50000
/* The next run waits for the views that the keeper holds. */
#define LINGER_US 20000
#define FINISH_LIMIT_SECONDS 30

static int detach(sv_keeper *self)
{
    size_t count = 2 * self->count + 1;
    SV_AUTO_FREE int *kept = sv_realloc(NULL, count, sizeof *kept);
    for (size_t i = 0; i < self->count; i++) {
        kept[2 * i] = self->mirrors[i].view;
        kept[2 * i + 1] = self->mirrors[i].marks;
    }
    kept[count - 1] = self->channel;
    int result = sv_process_detach(kept, count);
    for (size_t i = 0; i < self->count; i++) {
        self->mirrors[i].view = kept[2 * i];
        self->mirrors[i].marks = kept[2 * i + 1];
    }
    self->channel = kept[count - 1];
    return result;
}

static void update(sv_keeper *self)
{
    for (size_t i = 0; i < self->count; i++)
        sv_mirror_update(&self->mirrors[i]);
}

static void report(const sv_keeper *self, bool lingers)
{
    (void)sv_fd_write(self->channel, &lingers, sizeof lingers);
    for (size_t i = 0; i < self->count; i++)
        (void)sv_fd_write(self->channel, &self->mirrors[i].news, sizeof(sv_mirror_news));
}

static bool is_needed(const sv_keeper *self)
{
    return self->has_users(self->mirrors[0].marks);
}

static _Noreturn void keep(sv_keeper *self)
{
    sigset_t ignored;
    sigfillset(&ignored);
    sigdelset(&ignored, SIGALRM);
    sigprocmask(SIG_SETMASK, &ignored, NULL);
    if (detach(self) < 0)
        _exit(1);
    struct pollfd wait = {.fd = self->channel, .events = POLLIN};
    while (poll(&wait, 1, INTERVAL_MS) <= 0)
        update(self);
    char asked;
    if (read(self->channel, &asked, 1) != 1)
        usleep(GRACE_US);
    bool lingers = is_needed(self);
    if (lingers)
        report(self, true);
    for (; lingers && is_needed(self); usleep(LINGER_US))
        update(self);
    alarm(FINISH_LIMIT_SECONDS);
    for (size_t i = 0; i < self->count; i++)
        sv_mirror_finish(&self->mirrors[i]);
    if (!lingers)
        report(self, false);
    _exit(0);
}

int sv_keeper_start(sv_keeper *keeper, sv_error *err)
{
    if (!keeper->count)
        return 0;
    for (size_t i = 0; i < keeper->count; i++)
        if (sv_mirror_begin(&keeper->mirrors[i], err) < 0)
            return -1;
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) < 0)
        return sv_error_errno(err, errno, "cannot watch the agent's login");
    SV_AUTO_CLOSE int ours = ends[0];
    SV_AUTO_CLOSE int theirs = ends[1];
    pid_t pid = fork();
    if (pid < 0)
        return sv_error_errno(err, errno, "cannot watch the agent's login");
    keeper->channel = pid ? sv_fd_steal(&ours) : theirs;
    if (pid == 0)
        keep(keeper);
    keeper->pid = pid;
    return 0;
}

void sv_keeper_stop(sv_keeper *keeper)
{
    if (!keeper->pid)
        return;
    send(keeper->channel, "", 1, MSG_NOSIGNAL);
    bool lingers = false;
    (void)sv_fd_read(keeper->channel, &lingers, sizeof lingers);
    for (size_t i = 0; i < keeper->count; i++) {
        sv_mirror *mirror = &keeper->mirrors[i];
        sv_mirror_news news;
        if (sv_fd_read(keeper->channel, &news, sizeof news) == (ssize_t)sizeof news)
            mirror->news = news;
        else /* The keeper was killed. */
            sv_mirror_finish(mirror);
    }
    sv_fd_close(&keeper->channel);
    if (!lingers)
        sv_process_wait(keeper->pid);
    keeper->pid = 0;
}

void sv_keeper_free(sv_keeper *keeper)
{
    for (size_t i = 0; i < keeper->count; i++)
        sv_mirror_free(&keeper->mirrors[i]);
    free(keeper->mirrors);
    *keeper = (sv_keeper){0};
}
