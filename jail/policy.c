#include "jail/policy.h"

#include <errno.h>
#include <fcntl.h>
#include <pwd.h>
#include <string.h>
#include <unistd.h>

#include "jail/links.h"
#include "jail/secrets.h"
#include "lib/path.h"
#include "lib/user.h"

#define SHARED "mode=1777"
#define PRIVATE "mode=700"

static const struct {
    sv_layout_kind kind;
    const char *path;
    const char *source;
} devices[] = {
    {SV_PLACE_SCRATCH, "/dev", "mode=755"},
    {SV_PLACE_SCRATCH, "/dev/shm", SHARED},
    {SV_PLACE_PTYS, "/dev/pts", NULL},
    {SV_PLACE_DEVICE, "/dev/null", "/dev/null"},
    {SV_PLACE_DEVICE, "/dev/zero", "/dev/zero"},
    {SV_PLACE_DEVICE, "/dev/full", "/dev/full"},
    {SV_PLACE_DEVICE, "/dev/random", "/dev/random"},
    {SV_PLACE_DEVICE, "/dev/urandom", "/dev/urandom"},
    {SV_PLACE_DEVICE, "/dev/tty", "/dev/tty"},
    {SV_PLACE_LINK, "/dev/ptmx", "pts/ptmx"},
    {SV_PLACE_LINK, "/dev/fd", "/proc/self/fd"},
    {SV_PLACE_LINK, "/dev/stdin", "/proc/self/fd/0"},
    {SV_PLACE_LINK, "/dev/stdout", "/proc/self/fd/1"},
    {SV_PLACE_LINK, "/dev/stderr", "/proc/self/fd/2"},
};

/* Services keep their sockets in these, and a read-only mount does not stop a connection. */
static const char *const scratch_directories[] = {"/tmp", "/var/tmp", "/run", "/var/run"};

/* What programs need, and some systems keep in scratch space. */
static const char *const essentials[] = {
    "/etc/resolv.conf",
    "/run/current-system",
    "/run/opengl-driver",
};

static const char *const kernel_directories[] = {"/dev", "/proc", "/sys"};

static char *resolve_directory(const char *name)
{
    struct stat st;
    if (!name || *name != '/' || stat(name, &st) < 0 || !S_ISDIR(st.st_mode))
        return NULL;
    SV_AUTO_FREE char *path = realpath(name, NULL);
    return path && strcmp(path, "/") != 0 ? SV_STEAL(path) : NULL;
}

static void add_scratch(sv_layout *layout, const char *name, const char *options)
{
    SV_AUTO_FREE char *path = resolve_directory(name);
    if (path)
        sv_layout_add(layout, SV_PLACE_SCRATCH, path, options);
}

static void add_fresh_places(sv_layout *layout)
{
    for (size_t i = 0; i < SV_COUNT(devices); i++)
        sv_layout_add(layout, devices[i].kind, devices[i].path, devices[i].source);
    for (size_t i = 0; i < SV_COUNT(scratch_directories); i++)
        add_scratch(layout, scratch_directories[i], SHARED);
    add_scratch(layout, getenv("XDG_RUNTIME_DIR"), PRIVATE);
}

/* Programs on the PATH keep working wherever they are installed, and so does SentVibe. */
static void show_programs(sv_layout *layout)
{
    SV_AUTO_FREE char *self = realpath("/proc/self/exe", NULL);
    if (self)
        sv_layout_show(layout, self);
    for (size_t i = 0; i < SV_COUNT(essentials); i++)
        sv_layout_show(layout, essentials[i]);
    SV_AUTO_FREE char *list = sv_strdup(getenv("PATH"));
    for (char *rest = list; rest;) {
        const char *directory = strsep(&rest, ":");
        SV_AUTO_FREE char *prefix = sv_path_parent(directory);
        SV_AUTO_FREE char *libraries = sv_path_join(prefix, "lib");
        sv_layout_show(layout, directory);
        if (strcmp(sv_path_name(directory), "bin") == 0 && access(libraries, F_OK) == 0)
            sv_layout_show(layout, prefix);
    }
}

static void hide(sv_policy *policy, const char *path)
{
    SV_AUTO(sv_strings) names = {0};
    sv_aliases_list(&policy->mounts, path, &names);
    for (size_t i = 0; i < names.count; i++)
        sv_layout_add(&policy->layout, SV_PLACE_HIDDEN, names.items[i], NULL);
}

static void hide_secrets(sv_policy *policy, const char *project, const char *account_home)
{
    SV_AUTO(sv_strings) secrets = {0};
    SV_AUTO_FREE char *other_home = resolve_directory(account_home);
    if (policy->home)
        sv_secrets_list_home(policy->home, &secrets);
    if (other_home && (!policy->home || strcmp(other_home, policy->home) != 0))
        sv_secrets_list_home(other_home, &secrets);
    sv_secrets_list_system(&secrets);
    /* A project's own files are for its denyRead to judge, unless the project is the home. */
    bool holds_home = policy->home && sv_path_beneath(policy->home, project);
    for (size_t i = 0; i < secrets.count; i++)
        if (holds_home || !sv_path_beneath(secrets.items[i], project))
            hide(policy, secrets.items[i]);
}

void sv_policy_list_secrets_in(const char *project, sv_strings *paths)
{
    SV_AUTO(sv_strings) secrets = {0};
    SV_AUTO_FREE char *name = sv_user_expand("~");
    SV_AUTO_FREE char *home = resolve_directory(name);
    if (!home || !sv_path_beneath(home, project))
        return;
    sv_secrets_list_home(home, &secrets);
    for (size_t i = 0; i < secrets.count; i++) {
        const char *inside = sv_path_beneath(secrets.items[i], project);
        if (inside && *inside)
            sv_strings_add(paths, inside);
    }
}

static void find_home(sv_policy *policy, const char *account_home)
{
    const char *name = getenv("HOME");
    if (!name || !*name)
        name = account_home;
    policy->home = resolve_directory(name);
    policy->home_name = sv_strdup(policy->home ? name : SV_POLICY_SPARE_HOME);
    if (policy->home)
        sv_layout_show(&policy->layout, policy->home_name);
    else
        sv_layout_add(&policy->layout, SV_PLACE_SCRATCH, SV_POLICY_SPARE_HOME, PRIVATE);
}

static void reserve(sv_policy *policy, const char *name)
{
    SV_AUTO_FREE char *path = name ? sv_user_resolve(name) : NULL;
    if (path)
        sv_aliases_list_deep(&policy->mounts, path, &policy->reserved);
}

/* The configuration widens later jails. Any name on the way to it may be a symlink, and the usual
 * state directory has keys even while another is in use. */
static void reserve_own_files(sv_policy *policy, const char *state)
{
    SV_AUTO_FREE char *file = sv_user_config_path();
    SV_AUTO_FREE char *directory = file ? sv_path_parent(file) : NULL;
    SV_AUTO_FREE char *base = file ? sv_path_parent(directory) : NULL;
    SV_AUTO_FREE char *resolved_base = file ? sv_user_resolve(base) : NULL;
    SV_AUTO_FREE char *usual_state = sv_user_expand("~/" SV_SECRETS_USUAL_STATE);
    reserve(policy, state);
    reserve(policy, usual_state);
    reserve(policy, directory);
    reserve(policy, file);
    if (resolved_base)
        sv_strings_take(&policy->reserved, sv_path_join(resolved_base, sv_path_name(directory)));
}

int sv_policy_start(sv_policy *policy, const char *project, const char *state, sv_error *err)
{
    *policy = (sv_policy){0};
    if (sv_mounts_read(&policy->mounts, err) < 0)
        return -1;
    const struct passwd *account = getpwuid(geteuid());
    SV_AUTO_FREE char *account_home = sv_strdup(account ? account->pw_dir : NULL);
    add_fresh_places(&policy->layout);
    show_programs(&policy->layout);
    find_home(policy, account_home);
    hide(policy, project);
    hide(policy, state);
    hide_secrets(policy, project, account_home);
    sv_policy_guard(policy, project);
    reserve_own_files(policy, state);
    return 0;
}

/* Root has no special access in the jail, so another user's private directory would block the way
 * to a view. An empty one takes its place. */
static void clear_way_for_root(sv_layout *layout, const char *path)
{
    for (const char *end = strchr(path + 1, '/'); end; end = strchr(end + 1, '/')) {
        SV_AUTO_FREE char *above = sv_memdup(path, (size_t)(end - path));
        struct stat st;
        if (stat(above, &st) == 0 && st.st_uid != 0 && !(st.st_mode & S_IXOTH))
            sv_layout_add(layout, SV_PLACE_HIDDEN, above, NULL);
    }
}

void sv_policy_add_view(sv_policy *policy, const char *path, const char *source, void *view)
{
    sv_layout_add(&policy->layout, SV_PLACE_VIEW, path, source)->view = view;
    if (geteuid() == 0)
        clear_way_for_root(&policy->layout, path);
}

void sv_policy_guard(sv_policy *policy, const char *path)
{
    sv_aliases_list_deep(&policy->mounts, path, &policy->guarded);
}

static const char *find_overlap(const sv_strings *paths, const char *path)
{
    for (size_t i = 0; i < paths->count; i++)
        if (sv_path_beneath(paths->items[i], path) || sv_path_beneath(path, paths->items[i]))
            return paths->items[i];
    return NULL;
}

static const char *find_reserved(const sv_policy *policy, const char *path)
{
    for (size_t i = 0; i < SV_COUNT(kernel_directories); i++)
        if (sv_path_beneath(path, kernel_directories[i]) && !sv_path_beneath(path, "/dev/shm"))
            return kernel_directories[i];
    return find_overlap(&policy->reserved, path);
}

static int allow(sv_policy *policy, const char *typed, sv_layout_kind kind, sv_error *err)
{
    const char *access = kind == SV_PLACE_WRITE ? "writes to" : "reads of";
    struct stat st;
    SV_AUTO_FREE char *path = realpath(typed, NULL);
    if (!path || stat(path, &st) < 0) {
        sv_error_errno(err, errno, "cannot allow %s %s", access, typed);
        err->status = SV_EXIT_USAGE;
        return sv_error_remedy(err, "name a file or directory that exists");
    }
    const char *exposed = find_reserved(policy, path) ?: find_overlap(&policy->guarded, path);
    if (exposed) {
        sv_error_set(err, SV_EXIT_USAGE, "allowing %s %s would expose %s", access, typed, exposed);
        return sv_error_remedy(err, "name a path that neither holds nor lies in the project, its "
                                    "repository, SentVibe's own files, /dev, /proc or /sys");
    }
    if (!S_ISDIR(st.st_mode) && st.st_nlink > 1) {
        sv_error_set(err, SV_EXIT_USAGE, "%s has other hard links, which may be in the project",
                     typed);
        return sv_error_remedy(err, "replace it with a copy of itself");
    }
    SV_AUTO_FREE char *shared =
        kind == SV_PLACE_WRITE ? sv_links_find_shared(path, &policy->guarded) : NULL;
    if (shared) {
        sv_error_set(err, SV_EXIT_USAGE,
                     "allowing writes to %s would expose %s, which has a hard link there", typed,
                     shared);
        return sv_error_remedy(err, "install with copies instead of links, or leave that path out");
    }
    sv_layout_add(&policy->layout, kind, path, path);
    sv_layout_show(&policy->layout, typed);
    return 0;
}

int sv_policy_allow_write(sv_policy *policy, const char *typed, sv_error *err)
{
    return allow(policy, typed, SV_PLACE_WRITE, err);
}

int sv_policy_allow_read(sv_policy *policy, const char *typed, sv_error *err)
{
    return allow(policy, typed, SV_PLACE_SHOWN, err);
}

bool sv_policy_is_guarded(const sv_policy *policy, const char *typed)
{
    SV_AUTO_FREE char *path = realpath(typed, NULL);
    return path && !find_reserved(policy, path) && find_overlap(&policy->guarded, path);
}

void sv_policy_reveal(sv_policy *policy, const char *path)
{
    sv_layout *layout = &policy->layout;
    for (size_t i = layout->count; i-- > 0;) {
        sv_layout_place *place = &layout->places[i];
        if (place->kind == SV_PLACE_HIDDEN && strcmp(place->path, path) == 0 &&
            !find_reserved(policy, path) && !sv_strings_contain(&policy->guarded, path)) {
            free(place->path);
            *place = layout->places[--layout->count];
        }
    }
}

static const sv_layout_place *find_inner(const sv_policy *policy, const char *path)
{
    const sv_layout_place *inner = NULL;
    for (size_t i = 0; i < policy->layout.count; i++) {
        const sv_layout_place *place = &policy->layout.places[i];
        bool counts = place->kind == SV_PLACE_HIDDEN || place->kind >= SV_PLACE_SHOWN;
        if (counts && sv_path_beneath(path, place->path) &&
            (!inner || strlen(place->path) > strlen(inner->path)))
            inner = place;
    }
    return inner;
}

bool sv_policy_shows_read_only(const sv_policy *policy, const char *path)
{
    const sv_layout_place *inner = find_inner(policy, path);
    return inner && inner->kind == SV_PLACE_SHOWN;
}

bool sv_policy_covers(const sv_policy *policy, const char *path)
{
    const sv_layout_place *inner = find_inner(policy, path);
    for (size_t i = 0; i < policy->guarded.count; i++)
        if (sv_path_beneath(path, policy->guarded.items[i]))
            return true;
    return (inner && inner->kind != SV_PLACE_VIEW) || find_reserved(policy, path);
}

void sv_policy_free(sv_policy *policy)
{
    sv_layout_free(&policy->layout);
    sv_mounts_free(&policy->mounts);
    sv_strings_free(&policy->guarded);
    sv_strings_free(&policy->reserved);
    free(policy->home);
    free(policy->home_name);
    *policy = (sv_policy){0};
}
