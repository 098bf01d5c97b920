#include "gate/watch/places.h"

#include <errno.h>
#include <string.h>
#include <sys/inotify.h>
#include <unistd.h>

#include "gate/session/party.h"
#include "journal/reader.h"
#include "lib/config.h"
#include "lib/path.h"
#include "lib/user.h"
#include "scorer/memory/memory.h"

#define NAMES (IN_CREATE | IN_DELETE | IN_MOVE | IN_MOVE_SELF | IN_ONLYDIR | IN_MASK_ADD)
#define SAVES (NAMES | IN_CLOSE_WRITE | IN_ATTRIB)
/* A writer without end must not keep the gate from its signals. */
#define MOST_READS 16

static const char *const policy_paths[] = {SV_CONFIG_PATH, SV_MEMORY_PATH, ".gitignore",
                                           ".git/HEAD"};

/* Watches each directory from `root` down to the path, as far as they exist, for the next name. */
static int look_out(sv_places *places, const char *root, const char *path, uint32_t mask,
                    unsigned cause)
{
    SV_AUTO_FREE char *dir = sv_strdup(root);
    while (*path) {
        char name[NAME_MAX + 2];
        path = sv_path_take_name(path, name);
        int watch = inotify_add_watch(places->events, dir, mask);
        if (watch < 0)
            return errno == ENOENT || errno == ENOTDIR ? 0 : -errno;
        *SV_APPEND(places->items, places->count) = (sv_lookout){watch, cause, sv_strdup(name)};
        char *inner = sv_path_join(dir, name);
        free(dir);
        dir = inner;
    }
    return 0;
}

/* From the nearest directory that exists: the home's own would wake the gate all day. */
static void look_out_for_user(sv_places *places)
{
    SV_AUTO_FREE char *path = sv_user_config_path();
    SV_AUTO_FREE char *dir = sv_strdup(path);
    for (char *slash; dir && (slash = strrchr(dir, '/')) && slash != dir;) {
        *slash = '\0';
        if (access(dir, F_OK) == 0) {
            (void)look_out(places, dir, path + (slash - dir) + 1, SAVES, SV_WOKEN_BY_TERMS);
            return;
        }
    }
}

/* Without a watch in the real tree, the gate reconsiders only at the next write. */
static int lay_all(sv_places *places)
{
    const sv_sandbox *sandbox = places->sandbox;
    const char *project = sandbox->project->path;
    int result = look_out(places, sandbox->path, SV_SANDBOX_JOURNAL "/" SV_RECORDS_FILE,
                          NAMES | IN_MODIFY, SV_WOKEN_BY_JOURNAL);
    if (result == 0)
        result = look_out(places, sandbox->path, SV_PARTY_ROSTER, SAVES, SV_WOKEN_BY_TERMS);
    for (size_t i = 0; i < SV_COUNT(policy_paths); i++)
        (void)look_out(places, project, policy_paths[i], SAVES, SV_WOKEN_BY_TERMS);
    for (size_t i = 0; i < places->conflicts.count; i++)
        (void)look_out(places, project, places->conflicts.items[i], SAVES, SV_WOKEN_BY_TERMS);
    look_out_for_user(places);
    return result;
}

static bool uses(const sv_places *places, int watch)
{
    for (size_t i = 0; i < places->count; i++)
        if (places->items[i].watch == watch)
            return true;
    return false;
}

static void free_lookouts(sv_lookout *items, size_t count)
{
    for (size_t i = 0; i < count; i++)
        free(items[i].name);
    free(items);
}

int sv_places_lay(sv_places *places, sv_error *err)
{
    sv_lookout *old = SV_STEAL(places->items);
    size_t old_count = places->count;
    places->count = 0;
    if (places->events < 0)
        places->events = inotify_init1(IN_CLOEXEC | IN_NONBLOCK);
    int result = places->events < 0 ? -errno : lay_all(places);
    for (size_t i = 0; i < old_count; i++)
        if (!uses(places, old[i].watch))
            inotify_rm_watch(places->events, old[i].watch);
    free_lookouts(old, old_count);
    if (result == 0)
        return 0;
    sv_error_errno(err, result, "cannot watch the journal");
    return sv_error_remedy(err, "raise fs.inotify.max_user_instances and "
                                "fs.inotify.max_user_watches, or end a program that uses many");
}

static unsigned causes_of(const sv_places *places, const struct inotify_event *event)
{
    unsigned causes = event->mask & IN_Q_OVERFLOW ? SV_WOKEN_BY_JOURNAL | SV_WOKEN_BY_TERMS : 0;
    for (size_t i = 0; i < places->count; i++) {
        const sv_lookout *item = &places->items[i];
        if (item->watch == event->wd && (!event->len || strcmp(item->name, event->name) == 0))
            causes |= item->cause;
    }
    return causes;
}

int sv_places_read(sv_places *places, sv_error *err)
{
    _Alignas(struct inotify_event) char block[16384];
    unsigned causes = 0;
    bool moved = false;
    ssize_t size;
    for (int reads = 0;
         reads < MOST_READS && (size = read(places->events, block, sizeof block)) > 0; reads++) {
        for (size_t at = 0; at < (size_t)size;) {
            const struct inotify_event *event = (const void *)(block + at);
            unsigned found = causes_of(places, event);
            moved |= found && event->mask != IN_MODIFY;
            causes |= found;
            at += sizeof *event + event->len;
        }
    }
    return moved && sv_places_lay(places, err) < 0 ? -1 : (int)causes;
}

void sv_places_free(sv_places *places)
{
    sv_fd_close(&places->events);
    sv_strings_free(&places->conflicts);
    free_lookouts(SV_STEAL(places->items), places->count);
    places->count = 0;
}
