/* Only `status` and `comm` are read. Other files in /proc take locks that the process may be
 * holding while it waits for this very request. */
#include "fuse/actor.h"

#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "lib/proc.h"

static int open_proc(int proc, pid_t pid, const char *file)
{
    char path[48];
    snprintf(path, sizeof path, "%d/%s", (int)pid, file);
    return openat(proc, path, O_RDONLY | O_CLOEXEC);
}

static void forget(sv_actor *actor)
{
    if (actor->thread)
        sv_fd_close(&actor->comm);
    actor->thread = 0;
}

static void learn(sv_actor *actor, int proc, pid_t thread)
{
    char status[256] = {0};
    SV_AUTO_CLOSE int fd = open_proc(proc, thread, "status");
    uint64_t process = read(fd, status, sizeof status - 1) > 0 ? sv_proc_number(status, "Tgid") : 0;
    forget(actor);
    actor->thread = thread;
    actor->process = process ? (pid_t)process : thread;
    actor->comm = open_proc(proc, actor->process, "comm");
}

static bool read_command(sv_actors *actors, const sv_actor *actor)
{
    ssize_t size = pread(actor->comm, actors->command, sizeof actors->command, 0);
    if (size > 0)
        actors->command[size - 1] = '\0';
    return size > 0;
}

void sv_actors_name(sv_actors *actors, int proc, pid_t thread, sv_record *record)
{
    if (thread <= 0)
        return;
    sv_actor *actor = &actors->known[(size_t)thread % SV_COUNT(actors->known)];
    bool named = actor->thread == thread && read_command(actors, actor);
    if (!named) {
        learn(actor, proc, thread);
        named = read_command(actors, actor);
    }
    record->pid = (uint64_t)actor->process;
    record->command = named ? actors->command : NULL;
}

void sv_actors_free(sv_actors *actors)
{
    for (size_t i = 0; i < SV_COUNT(actors->known); i++)
        forget(&actors->known[i]);
}
