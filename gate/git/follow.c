#include "gate/git/follow.h"

#include <poll.h>
#include <signal.h>
#include <sys/inotify.h>
#include <unistd.h>

#include "gate/git/pins.h"
#include "gate/server/control.h"
#include "lib/file.h"
#include "lib/path.h"
#include "lib/process.h"

#define EVENTS (IN_CREATE | IN_DELETE | IN_MOVE | IN_CLOSE_WRITE | IN_ONLYDIR)
/* One git command is a burst of events. A burst without end must not hold the view back. */
#define QUIET_MS 2
/* Spares a short run the cost of closing an inotify instance. The first pass catches up. */
#define START_DELAY_MS 20
#define MOST_READS 100
/* The view's own git sends no event when it is done. A lock that outlasts these was left over. */
#define FIRST_RETRY_MS 10
#define LAST_RETRY_MS 60000

typedef struct {
    int events;
    const sv_project *root;
} watcher;

static void watch(const watcher *self, const char *path)
{
    SV_AUTO_FREE char *full = sv_path_join(self->root->path, path);
    inotify_add_watch(self->events, full, EVENTS);
}

static int watch_entry(void *context, const sv_walk_entry *entry)
{
    if (S_ISDIR(entry->st.st_mode))
        watch(context, entry->path);
    return 0;
}

static void watch_all(int events, const sv_git_views *views)
{
    for (const sv_git_view *view = views->items; view < views->items + views->count; view++) {
        watcher self = {events, view->sandbox->project};
        for (const sv_git_dir *dir = view->dirs; dir && dir < view->dirs + view->dir_count; dir++) {
            SV_AUTO_FREE char *refs = sv_path_join(dir->common, "refs");
            watch(&self, dir->own);
            watch(&self, dir->common);
            watch(&self, refs);
            (void)sv_dir_walk(self.root->fd, refs, watch_entry, &self);
        }
    }
}

/* Returns whether there were any. */
static bool await_events(int events, int timeout_ms)
{
    char ignored[16384];
    struct pollfd wait = {.fd = events, .events = POLLIN};
    int reads = 0;
    while (reads < MOST_READS && poll(&wait, 1, reads ? QUIET_MS : timeout_ms) > 0 &&
           read(events, ignored, sizeof ignored) > 0)
        reads++;
    return reads > 0;
}

static bool is_served(const sv_sandbox *sandbox)
{
    sv_error ignored;
    SV_AUTO(sv_control_status) status = {0};
    return sv_control_query(sandbox, &status, &ignored) == 0 && status.pid;
}

static void follow(const sv_sandbox *sandbox)
{
    poll(NULL, 0, START_DELAY_MS);
    SV_AUTO(sv_git_views) views = {0};
    SV_AUTO_CLOSE int events = inotify_init1(IN_CLOEXEC);
    sv_git_views_open(&views, sandbox, NULL);
    for (int retry_ms = FIRST_RETRY_MS; events >= 0 && is_served(sandbox);) {
        sv_error ignored;
        watch_all(events, &views);
        bool done =
            sv_git_views_read(&views, &ignored) == 0 && sv_git_pins_update(&views, &ignored) == 0;
        bool woken = await_events(events, done || retry_ms > LAST_RETRY_MS ? -1 : retry_ms);
        retry_ms = woken ? FIRST_RETRY_MS : SV_MIN(retry_ms, LAST_RETRY_MS) * 2;
    }
}

static _Noreturn void be_follower(const sv_sandbox *sandbox, pid_t parent)
{
    int kept[] = {sandbox->project->fd, sandbox->fd};
    if (sv_process_bind(parent, SIGKILL) && sv_process_detach(kept, SV_COUNT(kept)) == 0)
        follow(sandbox);
    _exit(0);
}

pid_t sv_git_follow_start(const sv_sandbox *sandbox)
{
    struct stat st;
    if (sv_path_stat(sandbox->project->fd, ".git", &st) < 0)
        return 0;
    pid_t parent = getpid();
    pid_t pid = fork();
    if (pid == 0)
        be_follower(sandbox, parent);
    return SV_MAX(pid, 0);
}

void sv_git_follow_stop(pid_t *pid)
{
    sv_process_end(*pid);
    *pid = 0;
}
