/* What the strict jail shows of the host. */
#include <limits.h>
#include <pwd.h>
#include <string.h>
#include <unistd.h>

#include "jail/aliases.h"
#include "jail/strict/root.h"
#include "lib/path.h"
#include "lib/sandbox.h"

#define MAX_LINKS 40

static const struct {
    sv_layout_kind kind;
    const char *path;
    const char *source;
} fixtures[] = {
    {SV_PLACE_SCRATCH, SV_STRICT_SCRATCH, NULL},
    {SV_PLACE_DEVICE, "/dev/null", "/dev/null"},
    /* It reads the same. Mapping the real one would make shared memory that no filter can tell. */
    {SV_PLACE_DEVICE, "/dev/zero", "/dev/full"},
    {SV_PLACE_DEVICE, "/dev/urandom", "/dev/urandom"},
    {SV_PLACE_LINK, "/dev/random", "urandom"},
    {SV_PLACE_LINK, "/dev/shm", SV_STRICT_SCRATCH},
    {SV_PLACE_LINK, "/dev/fd", "/proc/self/fd"},
    {SV_PLACE_LINK, "/dev/stdin", "/proc/self/fd/0"},
    {SV_PLACE_LINK, "/dev/stdout", "/proc/self/fd/1"},
    {SV_PLACE_LINK, "/dev/stderr", "/proc/self/fd/2"},
};

/* These show even as someone's home or working directory. */
static const char *const system_paths[] = {
    "/usr",
    "/usr/include",
    "/usr/local",
    "/usr/local/bin",
    "/usr/local/lib",
    "/usr/share",
    "/bin",
    "/sbin",
    "/lib",
    "/lib64",
    "/nix/store",
    "/gnu/store",
    "/etc/alternatives",
    "/etc/ld.so.cache",
};

/* No runtime needs these, and people keep projects and settings there. */
static const char *const private_paths[] = {"/usr/src", "/usr/local/src", "/usr/local/etc"};

/* The root is "" here. */
static char *parent_of(const char *directory)
{
    const char *slash = strrchr(directory, '/');
    return sv_memdup(directory, slash ? (size_t)(slash - directory) : 0);
}

/* Adds the first symlink in an absolute path, and returns the path with that one followed; or NULL
 * if it has none. */
static char *follow_link(sv_layout *layout, const char *path)
{
    SV_AUTO_FREE char *directory = sv_strdup("");
    SV_AUTO_FREE char *names = sv_strdup(path);
    for (char *rest = names; rest;) {
        const char *name = strsep(&rest, "/");
        if (strcmp(name, ".") == 0 || !*name)
            continue;
        SV_AUTO_FREE char *next =
            strcmp(name, "..") == 0 ? parent_of(directory) : sv_format("%s/%s", directory, name);
        char target[PATH_MAX] = "";
        if (readlink(next, target, sizeof target - 1) > 0) {
            sv_layout_add(layout, SV_PLACE_LINK, next, target);
            return sv_format("%s/%s/%s", *target == '/' ? "" : directory, target, rest ? rest : "");
        }
        free(directory);
        directory = SV_STEAL(next);
    }
    return NULL;
}

static void show(sv_layout *layout, sv_layout_kind kind, const char *name)
{
    SV_AUTO_FREE char *real = *name == '/' ? realpath(name, NULL) : NULL;
    if (!real || strcmp(real, "/") == 0)
        return;
    sv_layout_add(layout, kind, real, real);
    SV_AUTO_FREE char *path = strcmp(real, name) != 0 ? sv_strdup(name) : NULL;
    for (int links = 0; path && links < MAX_LINKS; links++) {
        SV_AUTO_FREE char *followed = SV_STEAL(path);
        path = follow_link(layout, followed);
    }
}

static bool is_shown(const sv_layout *layout, const char *path)
{
    for (size_t i = 0; i < layout->count; i++)
        if (layout->places[i].kind != SV_PLACE_HIDDEN && strcmp(layout->places[i].path, path) == 0)
            return true;
    return false;
}

static void hide(sv_layout *layout, const sv_mounts *mounts, const char *name)
{
    SV_AUTO(sv_strings) names = {0};
    SV_AUTO_FREE char *real = name ? realpath(name, NULL) : NULL;
    if (!real || strcmp(real, "/") == 0 || is_shown(layout, real))
        return;
    sv_aliases_list(mounts, real, &names);
    for (size_t i = 0; i < names.count; i++)
        if (!is_shown(layout, names.items[i]))
            sv_layout_add(layout, SV_PLACE_HIDDEN, names.items[i], NULL);
}

static int hide_private(sv_layout *layout, sv_error *err)
{
    SV_AUTO(sv_mounts) mounts = {0};
    if (sv_mounts_read(&mounts, err) < 0)
        return -1;
    const struct passwd *account = getpwuid(geteuid());
    hide(layout, &mounts, account ? account->pw_dir : NULL);
    hide(layout, &mounts, getenv("HOME"));
    sv_error none;
    SV_AUTO_FREE char *state = sv_state_find_root(&none);
    SV_AUTO_FREE char *project = sv_project_locate(NULL);
    hide(layout, &mounts, state);
    hide(layout, &mounts, project);
    for (size_t i = 0; i < SV_COUNT(private_paths); i++)
        hide(layout, &mounts, private_paths[i]);
    return 0;
}

/* Whether a place changes anything, after the places that come before it. */
static bool takes_effect(const sv_layout *sorted, size_t index)
{
    const sv_layout_place *place = &sorted->places[index];
    const sv_layout_place *holder = NULL;
    for (size_t i = 0; i < index; i++)
        if (sv_path_beneath(place->path, sorted->places[i].path) &&
            (!holder || strcmp(holder->path, sorted->places[i].path) != 0))
            holder = &sorted->places[i];
    if (holder && strcmp(holder->path, place->path) == 0)
        return false;
    bool host_shows = holder && (holder->kind == SV_PLACE_READ || holder->kind == SV_PLACE_WRITE);
    if (place->kind == SV_PLACE_LINK || place->kind == SV_PLACE_READ)
        return !host_shows;
    return place->kind != SV_PLACE_HIDDEN || host_shows;
}

int sv_root_plan(const sv_strict_job *job, sv_layout *layout, sv_error *err)
{
    SV_AUTO(sv_layout) all = {0};
    for (size_t i = 0; i < SV_COUNT(fixtures); i++)
        sv_layout_add(&all, fixtures[i].kind, fixtures[i].path, fixtures[i].source);
    for (size_t i = 0; i < SV_COUNT(system_paths); i++)
        show(&all, SV_PLACE_READ, system_paths[i]);
    if (hide_private(&all, err) < 0)
        return -1;
    for (const char *const *name = job->show; name && *name; name++)
        show(&all, SV_PLACE_READ, *name);
    if (job->cache)
        show(&all, SV_PLACE_WRITE, job->cache);
    sv_layout_sort(&all);
    for (size_t i = 0; i < all.count; i++)
        if (takes_effect(&all, i))
            sv_layout_add(layout, all.places[i].kind, all.places[i].path, all.places[i].source);
    return 0;
}
