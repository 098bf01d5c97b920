#include "jail/policy.h"

#include <errno.h>
#include <fcntl.h>
#include <pwd.h>
#include <string.h>
#include <unistd.h>

#include "jail/secrets.h"
#include "lib/path.h"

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
    sv_aliases_list(&policy->aliases, path, &names);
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

/* The user's own configuration names commands that run outside any jail. */
static void guard_configuration(sv_policy *policy)
{
    SV_AUTO_FREE char *base = resolve_directory(getenv("XDG_CONFIG_HOME"));
    if (!base && policy->home)
        base = sv_path_join(policy->home, ".config");
    if (!base)
        return;
    SV_AUTO_FREE char *resolved_base = resolve_directory(base);
    SV_AUTO_FREE char *own = sv_path_join(resolved_base ? resolved_base : base, "sentvibe");
    SV_AUTO_FREE char *resolved = resolve_directory(own);
    sv_policy_guard(policy, own);
    if (resolved)
        sv_policy_guard(policy, resolved);
}

int sv_policy_start(sv_policy *policy, const char *project, const char *state, sv_error *err)
{
    *policy = (sv_policy){0};
    if (sv_aliases_read(&policy->aliases, err) < 0)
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
    sv_policy_guard(policy, state);
    guard_configuration(policy);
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
    sv_aliases_list_deep(&policy->aliases, path, &policy->guarded);
}

static const char *find_exposed(const sv_policy *policy, const char *path)
{
    for (size_t i = 0; i < policy->guarded.count; i++) {
        const char *guarded = policy->guarded.items[i];
        if (sv_path_beneath(guarded, path) || sv_path_beneath(path, guarded))
            return guarded;
    }
    if (sv_path_beneath(path, "/dev/shm"))
        return NULL;
    for (size_t i = 0; i < SV_COUNT(kernel_directories); i++)
        if (sv_path_beneath(path, kernel_directories[i]))
            return kernel_directories[i];
    return NULL;
}

int sv_policy_allow_write(sv_policy *policy, const char *typed, sv_error *err)
{
    struct stat st;
    SV_AUTO_FREE char *path = realpath(typed, NULL);
    if (!path || stat(path, &st) < 0) {
        sv_error_errno(err, errno, "cannot allow writing to %s", typed);
        err->status = SV_EXIT_USAGE;
        return sv_error_remedy(err, "--allow-write takes a file or directory that exists");
    }
    const char *exposed = find_exposed(policy, path);
    if (exposed) {
        sv_error_set(err, SV_EXIT_USAGE, "allowing writes to %s would expose %s", typed, exposed);
        return sv_error_remedy(err, "name a path that neither holds nor lies in the project, its "
                                    "repository, SentVibe's own files, /dev, /proc or /sys");
    }
    if (!S_ISDIR(st.st_mode) && st.st_nlink > 1) {
        sv_error_set(err, SV_EXIT_USAGE, "%s has other hard links, which may be in the project",
                     typed);
        return sv_error_remedy(err, "replace it with a copy of itself");
    }
    sv_layout_add(&policy->layout, SV_PLACE_WRITE, path, path);
    sv_layout_show(&policy->layout, typed);
    return 0;
}

void sv_policy_free(sv_policy *policy)
{
    sv_layout_free(&policy->layout);
    sv_aliases_free(&policy->aliases);
    sv_strings_free(&policy->guarded);
    free(policy->home);
    free(policy->home_name);
    *policy = (sv_policy){0};
}
