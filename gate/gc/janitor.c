/* Deciding when pruning is due, and doing it beside a view without ever being in a request's way.
 */
#include <inttypes.h>
#include <poll.h>
#include <signal.h>
#include <string.h>
#include <sys/inotify.h>
#include <sys/resource.h>
#include <unistd.h>

#include "gate/gc/gc.h"
#include "journal/objects.h"
#include "lib/config.h"
#include "lib/file.h"
#include "lib/process.h"

#define OBJECTS SV_SANDBOX_JOURNAL "/" SV_OBJECTS_DIR
/* In the sandbox's directory: how much its objects took after the last pruning. */
#define MARK_FILE "pruned-at"
#define LEAST_GROWTH (1 << 20)
/* Lets a burst of new objects end, and spares a short run the cost of closing an inotify instance.
 */
#define PAUSE_MS 1000
#define LOW_PRIORITY 10

void sv_gc_if_due(const sv_sandbox *sandbox)
{
    SV_AUTO(sv_config) config = {0};
    SV_AUTO(sv_buf) mark = {0};
    sv_error ignored;
    if (sv_config_load(sandbox->project->fd, &config, &ignored) < 0)
        return;
    uint64_t budget = (uint64_t)config.history_budget_mib << 20;
    uint64_t usage = sv_dir_usage(sandbox->fd, OBJECTS);
    sv_file_read(sandbox->fd, MARK_FILE, 32, &mark);
    uint64_t last = strtoull(sv_buf_text(&mark), NULL, 10);
    sv_gc_result result;
    if (usage <= budget || usage < last + SV_MAX(budget / 2, LEAST_GROWTH) ||
        sv_gc_sandbox(sandbox, budget, &result, &ignored) < 0)
        return;
    /* What came meanwhile was not looked at, and has to count as growth. */
    SV_AUTO_FREE char *text = sv_format("%" PRIu64, usage - SV_MIN(usage, result.erased_bytes));
    sv_file_replace(sandbox->fd, MARK_FILE, text, strlen(text), 0600, SV_FILE_ATOMIC);
}

static void keep_watch(const sv_sandbox *sandbox)
{
    poll(NULL, 0, PAUSE_MS);
    setpriority(PRIO_PROCESS, 0, LOW_PRIORITY);
    SV_AUTO_FREE char *objects = sv_format("%s/" OBJECTS, sandbox->path);
    SV_AUTO_CLOSE int events = inotify_init1(IN_CLOEXEC | IN_NONBLOCK);
    if (inotify_add_watch(events, objects, IN_CREATE) < 0)
        return;
    for (;;) {
        char block[4096];
        while (read(events, block, sizeof block) > 0)
            continue;
        sv_gc_if_due(sandbox);
        poll(&(struct pollfd){events, POLLIN, 0}, 1, -1);
        poll(NULL, 0, PAUSE_MS);
    }
}

pid_t sv_janitor_start(const sv_sandbox *sandbox)
{
    pid_t parent = getpid();
    pid_t pid = fork();
    if (pid != 0)
        return SV_MAX(pid, 0);
    int kept[] = {sandbox->project->fd, sandbox->project->state_fd, sandbox->fd};
    if (sv_process_bind(parent, SIGKILL) && sv_process_detach(kept, SV_COUNT(kept)) == 0)
        keep_watch(sandbox);
    _exit(0);
}
