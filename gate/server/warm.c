#include "gate/server/warm.h"

#include <dirent.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

#include "lib/file.h"
#include "lib/path.h"
#include "lib/process.h"

/* The kernel needs about a kilobyte for each name. */
#define MOST_ENTRIES 300000
#define LOWEST_PRIORITY 19

/* Large, and not read by `git status`. */
static const char *const passed_over[] = {".git", "node_modules", ".venv", "target"};

typedef struct {
    sv_strings queue;
    const char *dir;
    size_t entries;
} walk;

static void note_entry(void *context, const char *name, unsigned type)
{
    walk *state = context;
    state->entries++;
    for (size_t i = 0; i < SV_COUNT(passed_over); i++)
        if (strcmp(name, passed_over[i]) == 0)
            return;
    if (type == DT_DIR)
        sv_strings_take(&state->queue, sv_path_join(state->dir, name));
}

/* Listing is enough: the view gives each entry's attributes with its name. */
static void walk_ahead(int root)
{
    walk state = {0};
    sv_strings_add(&state.queue, "");
    for (size_t i = 0; i < state.queue.count && state.entries < MOST_ENTRIES; i++) {
        struct stat st;
        state.dir = state.queue.items[i];
        SV_AUTO_CLOSE int dir = sv_path_open(root, state.dir, O_RDONLY | O_DIRECTORY, 0);
        /* Reading a directory makes the kernel doubt its atime, and ask at the next stat. */
        if (dir >= 0 && sv_dir_read(dir, note_entry, &state) == 0)
            fstat(dir, &st);
    }
    sv_strings_free(&state.queue);
}

pid_t sv_warm_start(int view_root, int delay_ms)
{
    pid_t parent = getpid();
    pid_t pid = fork();
    if (pid != 0)
        return SV_MAX(pid, 0);
    if (sv_process_bind(parent, SIGKILL) && sv_process_detach(&view_root, 1) == 0) {
        poll(NULL, 0, delay_ms);
        /* Only now, since on a busy machine it also makes the process slow to end. */
        setpriority(PRIO_PROCESS, 0, LOWEST_PRIORITY);
        walk_ahead(view_root);
    }
    _exit(0);
}
