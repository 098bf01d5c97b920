#include "gate/git/restart.h"

#include <string.h>

#include "gate/git/import.h"
#include "gate/repository.h"
#include "gate/server/control.h"
#include "lib/path.h"
#include "lib/text.h"

static bool is_new_file(const sv_git_view *view, const sv_change *change, const char *name)
{
    struct stat st;
    return S_ISREG(change->now.mode) && change->seq &&
           strcmp(sv_path_name(change->path), name) == 0 &&
           sv_path_stat(view->sandbox->project->fd, change->path, &st) < 0;
}

char *sv_git_find_new_repository(const sv_git_view *view, const char *path)
{
    for (size_t i = 0; i < view->changes.count; i++) {
        const sv_change *head = &view->changes.items[i];
        if (!sv_path_beneath(head->path, path) || !is_new_file(view, head, "HEAD"))
            continue;
        sv_change change;
        SV_AUTO_FREE char *dir = sv_path_parent(head->path);
        SV_AUTO_FREE char *objects = sv_path_join(dir, "objects");
        if (sv_changes_find(view->journal, objects, &change) && change.now.mode)
            return SV_STEAL(dir);
    }
    return NULL;
}

/* A worktree that the agent added in the project would be cut off from its HEAD and index. */
static char *find_new_worktree(const sv_git_view *project, const sv_git_view *view,
                               const sv_git_dir *top)
{
    SV_AUTO_FREE char *worktrees = sv_path_join(top->common, "worktrees");
    if (!sv_git_view_has_written(view, worktrees))
        return NULL;
    for (size_t i = 0; i < project->changes.count; i++)
        if (is_new_file(project, &project->changes.items[i], ".git"))
            return sv_path_parent(project->changes.items[i].path);
    return NULL;
}

/* Fails unless the real repositories now have all that `top` and its submodules hold. */
static int save(const sv_gate *gate, const sv_git_views *views, const sv_git_view *view,
                const sv_git_dir *top, sv_error *err)
{
    int result = 0;
    for (const sv_git_dir *dir = top; dir && dir < view->dirs + view->dir_count; dir++) {
        sv_error fault;
        if (sv_path_beneath(dir->common, top->common) &&
            sv_git_import_dir(gate, view, dir, &fault) < 0) {
            *err = fault;
            result = -1;
        }
    }
    SV_AUTO_FREE char *own = sv_git_find_new_repository(view, top->common)
                                 ?: find_new_worktree(&views->items[0], view, top);
    if (own)
        return sv_error_set(err, SV_EXIT_NO, "%s exists only in the sandbox", own);
    return result;
}

static int drop(const sv_gate *gate, const sv_git_view *view, const char *path, sv_error *err)
{
    if (view->sandbox != gate->sandbox)
        return sv_git_drop_outside_view(gate->sandbox, err);
    return sv_control_edit(gate->sandbox, &(sv_edit){.kind = SV_EDIT_DISCARD, .path = path}, 1,
                           err);
}

static int restart_view(const sv_gate *gate, const sv_git_views *views, const sv_git_view *view,
                        sv_error *err)
{
    const sv_git_dir *top = NULL;
    for (size_t i = 0; i < view->dir_count; i++) {
        if (top && sv_path_beneath(view->dirs[i].common, top->common))
            continue;
        top = &view->dirs[i];
        sv_error why;
        const char *name = *top->common ? top->common : ".git";
        if (!sv_git_view_has_written(view, top->common))
            continue;
        if (save(gate, views, view, top, &why) < 0)
            sv_listener_notice(&gate->listener,
                               "the sandbox keeps its own %s: %s; `sentvibe discard %s` drops it",
                               name, why.message, name);
        else if (drop(gate, view, top->common, err) < 0)
            return -1;
    }
    return 0;
}

/* Pins must not outlive the repository that they were taken from. */
static bool has_orphaned_pins(const sv_git_view *view)
{
    sv_change change;
    return (!view->dir_count || view->dirs[0].embedded) &&
           sv_changes_find(view->journal, ".git/HEAD", &change) &&
           !sv_git_view_has_written(view, ".git");
}

int sv_git_restart(const sv_gate *gate, sv_journal *journal, sv_error *err)
{
    sv_change change;
    SV_AUTO(sv_git_views) views = {0};
    sv_git_views_open(&views, gate->sandbox, journal);
    const sv_git_view *project = &views.items[0];
    if (views.count == 1 && !project->dir_count && !sv_changes_find(journal, ".git", &change))
        return 0;
    if (sv_git_views_read(&views, err) < 0 ||
        (has_orphaned_pins(project) && drop(gate, project, ".git", err) < 0))
        return -1;
    for (size_t i = 0; i < views.count; i++)
        if (restart_view(gate, &views, &views.items[i], err) < 0)
            return -1;
    return 0;
}
