#include "gate/git/import.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>

#include "gate/git/adopt.h"
#include "gate/git/transfer.h"
#include "gate/repository.h"
#include "lib/file.h"
#include "lib/path.h"
#include "lib/text.h"

/* A ref of this name and an id never moves, so none of the agent's own may start with it. */
#define KEPT "kept-"
#define MOST_NOTICES 10

typedef struct {
    const sv_gate *gate;
    git_repository *real;
    char *prefix; /* refs/sentvibe/NAME/ */
    size_t told;
} importer;

static void importer_free(importer *self)
{
    git_repository_free(self->real);
    free(self->prefix);
}

static int open_real(const sv_git_view *view, const sv_git_dir *dir, git_repository **real,
                     sv_error *err)
{
    SV_AUTO_FREE char *path = sv_path_join(view->sandbox->project->path, dir->own);
    if (sv_git_start(err) < 0)
        return -1;
    if (git_repository_open_ext(real, path, GIT_REPOSITORY_OPEN_NO_SEARCH, NULL) < 0)
        return sv_git_error(err, "open", path);
    return 0;
}

static char *prefix_for(const char *sandbox)
{
    char *prefix = sv_format(SV_GIT_IMPORTS "/%s/", sandbox);
    if (strstr(sandbox, "..") || *sandbox == '.' || sv_text_ends(sandbox, ".lock"))
        for (char *dot; (dot = strchr(prefix, '.'));)
            *dot = '_';
    return prefix;
}

static char *kept_name(const importer *self, const git_oid *id)
{
    return sv_format("%s" KEPT "%s", self->prefix, git_oid_tostr_s(id));
}

static bool names(const importer *self, const char *ref, const git_oid *id)
{
    git_oid found;
    return git_reference_name_to_id(&found, self->real, ref) == 0 && git_oid_equal(&found, id);
}

/* libgit2 syncs a ref and its directory, but not those above that it had to make. */
static int sync_parents(const importer *self, const char *ref, sv_error *err)
{
    SV_AUTO_CLOSE int root =
        open(git_repository_commondir(self->real), O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    SV_AUTO_FREE char *dir = sv_path_parent(ref);
    int result = root < 0 ? -errno : 0;
    for (char *slash; result == 0 && (slash = strrchr(dir, '/'));) {
        *slash = '\0';
        result = sv_dir_sync(root, dir);
    }
    /* Some tools make refs/ a symlink. */
    return result < 0 && result != -ELOOP ? sv_error_errno(err, result, "cannot sync %s", ref) : 0;
}

/* It fails if the ref is no longer `old`, or with a NULL `old` if it exists. */
static int write_ref(const importer *self, const char *ref, const git_oid *id, const git_oid *old,
                     sv_error *err)
{
    git_reference *made = NULL;
    if (git_reference_create_matching(&made, self->real, ref, id, old != NULL, old, "sentvibe") < 0)
        return sv_git_error(err, "write", ref);
    git_reference_free(made);
    return sync_parents(self, ref, err);
}

static int move_ref(const importer *self, const char *ref, const git_oid *id, sv_error *err)
{
    git_oid old;
    if (git_reference_name_to_id(&old, self->real, ref) < 0)
        return write_ref(self, ref, id, NULL, err);
    SV_AUTO_FREE char *kept = kept_name(self, &old);
    if (!sv_git_reaches(self->real, id, &old) && !names(self, kept, &old)) {
        if (write_ref(self, kept, &old, NULL, err) < 0)
            return -1;
        sv_listener_notice(&self->gate->listener, "what %s held before is now %s", ref, kept);
    }
    return write_ref(self, ref, id, &old, err);
}

static void tell(importer *self, const sv_git_tip *tip, const char *ref)
{
    if (++self->told > MOST_NOTICES)
        return;
    SV_AUTO_FREE char *command = sv_git_adopt_command(self->gate->sandbox, self->real, tip, ref);
    sv_listener_notice(&self->gate->listener,
                       "saved the agent's commits as %s; their history was not scored. To adopt "
                       "them: %s",
                       ref, command);
}

static int publish(importer *self, const sv_git_tip *tip, sv_error *err)
{
    git_oid theirs;
    SV_AUTO_FREE char *ref = sv_format("%s%s", self->prefix, tip->name);
    SV_AUTO_FREE char *kept = kept_name(self, &tip->id);
    /* A stash's or a detached HEAD's name in the real repository is too fleeting to rely on. */
    bool lasting = tip->kind == SV_TIP_BRANCH || tip->kind == SV_TIP_OTHER;
    if (names(self, ref, &tip->id) || names(self, kept, &tip->id) ||
        (lasting && git_reference_name_to_id(&theirs, self->real, tip->ref) == 0 &&
         sv_git_reaches(self->real, &theirs, &tip->id)))
        return 0;
    /* The name can be in the way of an earlier one, as a/b is of a. */
    bool named = !sv_text_starts(tip->name, KEPT) && move_ref(self, ref, &tip->id, err) == 0;
    if (!named && write_ref(self, kept, &tip->id, NULL, err) < 0)
        return -1;
    tell(self, tip, named ? ref : kept);
    return 0;
}

static int import_tips(importer *self, sv_git_transfer *transfer, const sv_git_tips *tips,
                       sv_error *err)
{
    int result = 0;
    sv_error fault;
    SV_AUTO_FREE bool *sound = sv_alloc(tips->count * sizeof *sound);
    for (size_t i = 0; i < tips->count; i++) {
        sound[i] = sv_git_transfer_add(transfer, &tips->items[i], &fault) == 0;
        if (!sound[i]) {
            *err = fault;
            result = sv_error_context(err, "cannot import %s", tips->items[i].ref);
        }
    }
    if (sv_git_transfer_commit(transfer, err) < 0)
        return -1;
    for (size_t i = 0; i < tips->count; i++) {
        if (sound[i] && publish(self, &tips->items[i], &fault) < 0) {
            *err = fault;
            result = -1;
        }
    }
    if (self->told > MOST_NOTICES)
        sv_listener_notice(&self->gate->listener, "and %zu more: see `git for-each-ref %s`",
                           self->told - MOST_NOTICES, self->prefix);
    return result;
}

/* Commits only point at what Git LFS and git-annex keep here, and that is not imported. */
static int check_large_files(const sv_git_view *view, const sv_git_dir *dir, sv_error *err)
{
    static const char *const stores[] = {"lfs/objects", "annex/objects"};
    for (size_t i = 0; i < view->changes.count; i++) {
        const sv_change *change = &view->changes.items[i];
        const char *inside = sv_path_beneath(change->path, dir->common);
        for (size_t s = 0; inside && S_ISREG(change->now.mode) && s < SV_COUNT(stores); s++) {
            struct stat st;
            if (sv_path_beneath(inside, stores[s]) &&
                sv_path_stat(view->sandbox->project->fd, change->path, &st) < 0)
                return sv_error_set(err, SV_EXIT_NO, "large files in %s exist only in the sandbox",
                                    stores[s]);
        }
    }
    return 0;
}

int sv_git_import_dir(const sv_gate *gate, const sv_git_view *view, const sv_git_dir *dir,
                      sv_error *err)
{
    SV_AUTO(sv_git_tips) tips = {0};
    SV_AUTO(importer) self = {.gate = gate, .prefix = prefix_for(gate->sandbox->name)};
    if (sv_git_tips_list(view, dir, &tips, err) < 0)
        return -1;
    if (!tips.count)
        return check_large_files(view, dir, err);
    if (open_real(view, dir, &self.real, err) < 0)
        return -1;
    SV_AUTO(sv_git_transfer)
    transfer = {.project = gate->sandbox->project, .view = view, .dir = dir, .real = self.real};
    return import_tips(&self, &transfer, &tips, err) < 0 ? -1 : check_large_files(view, dir, err);
}

void sv_git_import(const sv_gate *gate)
{
    sv_error err;
    SV_AUTO(sv_git_views) views = {0};
    sv_git_views_open(&views, gate->sandbox, NULL);
    if (views.count == 1 && !views.items[0].dir_count)
        return;
    if (sv_git_views_read(&views, &err) < 0) {
        sv_listener_notice(&gate->listener, "cannot look for commits to save: %s", err.message);
        return;
    }
    for (const sv_git_view *view = views.items; view < views.items + views.count; view++)
        for (size_t i = 0; i < view->dir_count; i++)
            if (sv_git_import_dir(gate, view, &view->dirs[i], &err) < 0)
                sv_listener_notice(&gate->listener, "not all of the agent's commits are saved: %s",
                                   err.message);
}

bool sv_git_has_unsaved(const sv_git_view *view, const sv_git_dir *dir)
{
    sv_error ignored;
    SV_AUTO(sv_git_tips) tips = {0};
    SV_AUTO(importer) self = {0};
    git_odb *objects = NULL;
    if (sv_git_tips_list(view, dir, &tips, &ignored) < 0 ||
        check_large_files(view, dir, &ignored) < 0)
        return true;
    bool unsaved = tips.count && (open_real(view, dir, &self.real, &ignored) < 0 ||
                                  git_repository_odb(&objects, self.real) < 0);
    for (size_t i = 0; i < tips.count && !unsaved; i++)
        unsaved = !git_odb_exists(objects, &tips.items[i].id);
    git_odb_free(objects);
    return unsaved;
}
