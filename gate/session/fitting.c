#include "gate/session/fitting.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#include "gate/session/party.h"
#include "jail/environment.h"
#include "lib/path.h"

typedef int (*allower)(sv_policy *policy, const char *typed, sv_error *err);

static int unknown_profile(const char *name, sv_error *err)
{
    SV_AUTO(sv_buf) known = {0};
    for (const sv_profile *profile = sv_profiles; profile->name; profile++)
        sv_buf_printf(&known, "%s, ", profile->name);
    sv_error_set(err, SV_EXIT_USAGE, "there is no profile '%s'", name);
    return sv_error_remedy(err, "--profile takes %sor none", known.data);
}

int sv_fitting_open(sv_fitting *fitting, const char *const *argv, const sv_strings *profiles,
                    sv_error *err)
{
    for (char **setting = environ; setting && *setting; setting++)
        sv_strings_add(&fitting->env, *setting);
    const sv_profile *detected = sv_profile_detect(argv, &fitting->env);
    if (detected && !profiles->count)
        sv_strings_add(&fitting->profiles, detected->name);
    for (size_t i = 0; i < profiles->count; i++) {
        const char *name = profiles->items[i];
        if (strcmp(name, "none") == 0)
            sv_strings_free(&fitting->profiles);
        else if (!sv_profile_find(name))
            return unknown_profile(name, err);
        else
            sv_strings_add_once(&fitting->profiles, name);
    }
    return sv_user_config_load(&fitting->config, err);
}

/* Whether the path leads out of a directory in which an earlier run could have put a symlink. */
static bool may_be_planted(const sv_fitting *self, const char *path)
{
    const sv_strings *writable = &self->config.allow_write.paths;
    SV_AUTO_FREE char *target = realpath(path, NULL);
    for (size_t i = 0; target && i <= writable->count; i++) {
        const char *name = i < writable->count ? writable->items[i] : self->sandbox->project->path;
        SV_AUTO_FREE char *directory = sv_path_beneath(path, name) ? realpath(name, NULL) : NULL;
        if (directory && !sv_path_beneath(target, directory))
            return true;
    }
    return false;
}

/* One file serves every project and often several machines, so a path that only makes no sense
 * here is passed over. That grants less, never more. */
static const char *find_objection(const sv_fitting *self, const char *path)
{
    if (access(path, F_OK) < 0 && errno == ENOENT)
        return "does not exist";
    if (sv_policy_is_guarded(&self->views->policy, path))
        return "overlaps this project";
    return may_be_planted(self, path) ? "runs through a symlink that a run could have made" : NULL;
}

static int allow_configured(sv_fitting *self, const sv_user_paths *list, allower allow,
                            sv_error *err)
{
    for (size_t i = 0; i < list->paths.count; i++) {
        const char *path = list->paths.items[i];
        const char *reason = find_objection(self, path);
        if (reason)
            sv_strings_take(&self->notices,
                            sv_format("%s: %s was left out: it %s", list->origin, path, reason));
        else if (allow(&self->views->policy, path, err) < 0)
            return sv_error_context(err, "%s", list->origin);
    }
    return 0;
}

static sv_jailed_view *find_view(sv_views *views, const char *path)
{
    sv_jailed_view *inner = NULL;
    for (sv_jailed_view *view = views->items; view < views->items + views->count; view++)
        if (sv_path_beneath(path, view->options.mountpoint) &&
            (!inner || sv_path_beneath(view->options.mountpoint, inner->options.mountpoint)))
            inner = view;
    return inner;
}

static const char *find_home(const sv_fitting *self)
{
    const char *set = sv_environment_get(self->env.items, "HOME");
    bool moved = set && *set == '/' && strcmp(set, getenv("HOME") ?: "") != 0;
    return moved ? set : self->views->policy.home;
}

/* Outside the home it would be read-only or gone, so it gets a copy-on-write view of its own. */
static int add_directory(sv_fitting *self, const sv_profile_place *place, sv_error *err)
{
    sv_views *views = self->views;
    SV_AUTO_FREE char *path = sv_profile_locate_directory(place, find_home(self), self->env.items);
    if (!path || find_view(views, path) || sv_policy_covers(&views->policy, path))
        return 0;
    if (views->count == SV_VIEWS_MAX) {
        sv_error_set(err, SV_EXIT_USAGE, "too many agents' directories lie outside the home");
        return sv_error_remedy(err, "name fewer profiles");
    }
    SV_AUTO_CLOSE int host = open("/", O_PATH | O_DIRECTORY | O_CLOEXEC);
    int result = sv_path_make_dirs(host, path + 1, 0700);
    if (result < 0)
        return sv_error_errno(err, result, "cannot make the agent's directory %s", path);
    const char *moved =
        place->variable ? sv_environment_get(self->env.items, place->variable) : NULL;
    if (moved && !*place->path)
        sv_layout_show(&views->policy.layout, moved);
    sv_hash hash = sv_hash_bytes(path, strlen(path));
    const char *name = sv_strings_take(
        &self->owned, sv_format(SV_SANDBOX_HOME "-%.16s", sv_hash_format(&hash).text));
    return sv_views_add_outside(views, sv_strings_take(&self->owned, SV_STEAL(path)), SV_SERVE_HOME,
                                self->sandbox->fd, name, err);
}

/* Writing through it could change any file, and running on would lose the next refresh. */
static int refuse_symlink(const char *path, sv_error *err)
{
    sv_error_set(err, SV_EXIT_USAGE, "%s is a symlink, so a refreshed login could not be kept",
                 path);
    return sv_error_remedy(err, "make it a regular file (its directory may be a symlink), or use "
                                "--profile none");
}

/* The agent would spend its token, and have nowhere to put the new one. */
static int refuse_read_only(const char *path, sv_error *err)
{
    sv_error_set(err, SV_EXIT_USAGE,
                 "%s would be read-only, so a refreshed login could not be kept", path);
    return sv_error_remedy(err, "leave it out of --allow-read and \"allowRead\", as the profile "
                                "shows it anyway, or use --profile none");
}

static int add_file(sv_fitting *self, const sv_profile *profile, const sv_profile_file *file,
                    sv_error *err)
{
    sv_policy *policy = &self->views->policy;
    SV_AUTO_FREE char *path =
        sv_profile_locate_file(&file->place, find_home(self), self->env.items);
    SV_AUTO_FREE char *target = path ? sv_user_resolve(path) : NULL;
    if (!target)
        return 0;
    sv_policy_reveal(policy, target);
    bool rotates = file->shapes[0].object && !file->mixed;
    if (rotates && sv_policy_shows_read_only(policy, target) && access(target, F_OK) == 0)
        return refuse_read_only(path, err);
    sv_jailed_view *view = find_view(self->views, path);
    if (view && view->options.kind != SV_SERVE_HOME && !file->mixed && access(path, F_OK) == 0)
        sv_strings_take(
            &self->notices,
            sv_format("%s lies in the project, so a refreshed login stays in the sandbox", path));
    if (!view || view->options.kind != SV_SERVE_HOME || sv_policy_covers(policy, path) ||
        sv_policy_covers(policy, target))
        return 0;
    if (strcmp(path, target) != 0)
        return rotates ? refuse_symlink(path, err) : 0;
    view->holds_root = true;
    *SV_APPEND(self->keeper.mirrors, self->keeper.count) =
        (sv_mirror){.profile = profile, .file = file, .path = SV_STEAL(path)};
    return 0;
}

static int add_profile(sv_fitting *self, const sv_profile *profile, sv_error *err)
{
    for (const sv_profile_place *place = profile->directories; place->path; place++)
        if (add_directory(self, place, err) < 0)
            return -1;
    for (const sv_profile_file *file = profile->files; file->place.path; file++)
        if (add_file(self, profile, file, err) < 0)
            return -1;
    return 0;
}

static int lay_out(void *context, sv_views *views, sv_error *err)
{
    sv_fitting *self = context;
    self->views = views;
    if (allow_configured(self, &self->config.allow_write, sv_policy_allow_write, err) < 0 ||
        allow_configured(self, &self->config.allow_read, sv_policy_allow_read, err) < 0)
        return -1;
    for (size_t i = 0; i < self->allow_read.count; i++)
        if (sv_policy_allow_read(&views->policy, self->allow_read.items[i], err) < 0)
            return sv_error_context(err, "--allow-read");
    for (size_t i = 0; i < self->profiles.count; i++)
        if (add_profile(self, sv_profile_find(self->profiles.items[i]), err) < 0)
            return -1;
    return 0;
}

static int begin(void *context, sv_error *err)
{
    sv_fitting *self = context;
    for (size_t i = 0; i < self->keeper.count; i++) {
        sv_mirror *mirror = &self->keeper.mirrors[i];
        const sv_jailed_view *view = find_view(self->views, mirror->path);
        mirror->inside =
            (size_t)(sv_path_beneath(mirror->path, view->options.mountpoint) - mirror->path);
        mirror->view = view->root;
        mirror->marks = self->sandbox->fd;
    }
    self->keeper.has_users = sv_party_has_guests;
    return sv_keeper_start(&self->keeper, err);
}

static const char *explain(int errnum)
{
    return errnum == EBADMSG  ? "that file is not a JSON object, and needs mending"
           : errnum == EAGAIN ? "another program keeps rewriting that file"
                              : strerror(errnum);
}

static void tell(sv_strings *notices, const sv_mirror *mirror)
{
    const char *title = mirror->profile->title;
    if (mirror->news.carried)
        sv_strings_take(notices, sv_format("%s's new login was saved to %s", title, mirror->path));
    if (mirror->news.declined)
        sv_strings_take(
            notices, sv_format("a login that %s saved in the jail was not kept: it was older than "
                               "that in %s, or of a kind that must be made outside",
                               title, mirror->path));
    if (mirror->news.errnum)
        sv_strings_take(notices,
                        sv_format("cannot save %s's login to %s: %s; the sandbox keeps it, and its "
                                  "next run of %s tries again",
                                  title, mirror->path, explain(mirror->news.errnum), title));
}

static void end(void *context)
{
    sv_fitting *self = context;
    sv_keeper_stop(&self->keeper);
    for (size_t i = 0; i < self->keeper.count; i++)
        tell(&self->notices, &self->keeper.mirrors[i]);
}

sv_run_hooks sv_fitting_hooks(sv_fitting *fitting)
{
    return (sv_run_hooks){.lay_out = lay_out, .begin = begin, .end = end, .context = fitting};
}

void sv_fitting_free(sv_fitting *fitting)
{
    sv_strings_free(&fitting->allow_read);
    sv_strings_free(&fitting->notices);
    sv_user_config_free(&fitting->config);
    sv_strings_free(&fitting->profiles);
    sv_strings_free(&fitting->env);
    sv_strings_free(&fitting->owned);
    sv_keeper_free(&fitting->keeper);
}
