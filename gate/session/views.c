#include "gate/session/views.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#include "gate/git/dirs.h"
#include "gate/server/warm.h"
#include "lib/path.h"

int sv_views_open(sv_views *views, const sv_project *project, sv_error *err)
{
    *views = (sv_views){.project = project};
    if (sv_policy_start(&views->policy, project->path, project->state_root, err) < 0)
        return -1;
    views->repository = sv_git_find_outside(project);
    if (views->repository)
        sv_policy_guard(&views->policy, views->repository);
    return 0;
}

static sv_server_options *add(sv_views *views, sv_server_options options, const char *source)
{
    sv_jailed_view *view = &views->items[views->count++];
    view->options = options;
    view->options.jailed = true;
    sv_policy_add_view(&views->policy, options.mountpoint, source, view);
    return &view->options;
}

sv_server_options *sv_views_add_project(sv_views *views, sv_serve_kind kind, int parent,
                                        const char *name, const char *source)
{
    sv_server_options options = {
        .kind = kind,
        .real = views->project->fd,
        .parent = parent,
        .name = name,
        .mountpoint = views->project->path,
    };
    views->items[views->count].walks_ahead = kind == SV_SERVE_SANDBOX;
    return add(views, options, source);
}

int sv_views_add_outside(sv_views *views, const char *directory, sv_serve_kind kind, int parent,
                         const char *name, sv_error *err)
{
    if (!directory || sv_path_beneath(directory, views->project->path))
        return 0;
    if (sv_path_beneath(directory, views->project->state_root)) {
        sv_error_set(err, SV_EXIT_USAGE, "%s lies in the state directory %s", directory,
                     views->project->state_root);
        return sv_error_remedy(err, "set SENTVIBE_STATE_DIR to a directory of its own");
    }
    sv_server_options options = {
        .kind = kind,
        .real = open(directory, O_RDONLY | O_DIRECTORY | O_CLOEXEC),
        .parent = parent,
        .name = name,
        .mountpoint = directory,
    };
    if (options.real < 0) {
        sv_error_errno(err, errno, "cannot open %s", directory);
        return sv_error_remedy(err, "check that HOME names a directory of your own");
    }
    add(views, options, SV_MOUNT_SUBTYPE);
    return 0;
}

int sv_views_start(sv_views *views, sv_error *err)
{
    sv_layout *layout = &views->policy.layout;
    sv_layout_settle(layout);
    for (size_t i = 0; i < layout->count; i++) {
        sv_jailed_view *view = layout->places[i].view;
        if (view)
            view->options.hidden = &layout->places[i].hidden;
    }
    for (size_t i = 0; i < views->count; i++)
        if (sv_server_start(&views->items[i].options, &views->items[i].server, err) < 0)
            return -1;
    return 0;
}

int sv_views_serve(const sv_jail_mount *mount, sv_error *err)
{
    sv_jailed_view *view = mount->view;
    if (sv_server_serve(&view->server, mount->fuse, mount->proc, err) < 0)
        return -1;
    if (view->walks_ahead)
        view->warm = sv_warm_start(mount->root);
    return 0;
}

/* The project's server goes last: its lock is what tells others that the sandbox is in use. */
int sv_views_stop(sv_views *views, sv_error *err)
{
    int result = 0;
    for (size_t i = views->count; i-- > 0;) {
        sv_jailed_view *view = &views->items[i];
        sv_warm_stop(view->warm);
        view->warm = 0;
        if (sv_server_stop(&view->server, err) < 0)
            result = sv_error_context(err, "the view of %s failed", view->options.mountpoint);
    }
    return result;
}

void sv_views_free(sv_views *views)
{
    sv_error ignored;
    sv_views_stop(views, &ignored);
    for (size_t i = 0; i < views->count; i++)
        if (views->items[i].options.real != views->project->fd)
            sv_fd_close(&views->items[i].options.real);
    sv_policy_free(&views->policy);
    free(views->repository);
    *views = (sv_views){0};
}
