#include "gate/session/views.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>
#include <xxhash.h>

#include "gate/git/dirs.h"
#include "gate/server/warm.h"
#include "lib/path.h"
#include "lib/process.h"

/* A command that is over by then would only have paid for the walk. */
#define WALK_DELAY_MS 25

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
    view->root = -1;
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

void sv_views_share(sv_views *views, const sv_sandbox *sandbox, sv_yard *yard)
{
    sv_layout *layout = &views->policy.layout;
    sv_layout_settle(layout);
    for (size_t i = 0; i < layout->count; i++) {
        sv_jailed_view *view = layout->places[i].view;
        if (!view)
            continue;
        const char *path = layout->places[i].path;
        view->options.hidden = &layout->places[i].hidden;
        view->source = layout->places[i].source;
        view->point =
            sv_format("%s/view-%016" PRIx64, sandbox->path, XXH3_64bits(path, strlen(path)));
        view->yard = yard;
    }
}

int sv_views_start(sv_views *views, const sv_sandbox *sandbox, sv_yard *yard, sv_error *err)
{
    sv_views_share(views, sandbox, yard);
    for (size_t i = 0; i < views->count; i++)
        if (sv_server_start(&views->items[i].options, &views->items[i].server, err) < 0)
            return -1;
    return 0;
}

/* The yard lies in this pid namespace, so the server can name the writers of every jail. */
static int mount_in_yard(sv_jailed_view *view, sv_error *err)
{
    if (mkdir(view->point, 0700) < 0 && errno != EEXIST)
        return sv_error_errno(err, errno, "cannot make %s", view->point);
    SV_AUTO_CLOSE int proc = open("/proc", O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    SV_AUTO_CLOSE int fuse = sv_yard_mount(view->yard, view->point, view->source, err);
    return fuse < 0 ? -1 : sv_server_serve(&view->server, fuse, proc, err);
}

int sv_views_serve(void *context, sv_error *err)
{
    sv_jailed_view *view = context;
    bool own = view->server.pid;
    if (own && mount_in_yard(view, err) < 0)
        return -1;
    SV_AUTO_CLOSE int root = sv_yard_copy(view->yard, view->point, err);
    if (root < 0)
        return -1;
    if (view->holds_root && (view->root = fcntl(root, F_DUPFD_CLOEXEC, 0)) < 0)
        return sv_error_errno(err, errno, "cannot hold the view of %s", view->options.mountpoint);
    if (own && view->walks_ahead)
        view->warm = sv_warm_start(root, WALK_DELAY_MS);
    return sv_fd_steal(&root);
}

void sv_views_abandon(sv_views *views)
{
    for (size_t i = 0; i < views->count; i++)
        sv_server_abandon(&views->items[i].server);
}

/* The project's server goes last: its lock is what tells others that the sandbox is in use. */
int sv_views_stop(sv_views *views, sv_error *err)
{
    int result = 0;
    pid_t leaving[SV_VIEWS_MAX] = {0};
    for (size_t i = views->count; i-- > 0;) {
        sv_jailed_view *view = &views->items[i];
        sv_process_end(view->warm);
        view->warm = 0;
        sv_fd_close(&view->root);
        if (sv_server_dismiss(&view->server, &leaving[i], err) < 0)
            result = sv_error_context(err, "the view of %s failed", view->options.mountpoint);
    }
    /* Taking the mounts down and the servers' exits each wait for the kernel, so they overlap. */
    if (views->count && views->items[0].yard)
        sv_yard_free(views->items[0].yard);
    for (size_t i = 0; i < views->count; i++)
        if (leaving[i])
            sv_process_wait(leaving[i]);
    return result;
}

void sv_views_free(sv_views *views)
{
    sv_error ignored;
    sv_views_stop(views, &ignored);
    for (size_t i = 0; i < views->count; i++) {
        if (views->items[i].options.real != views->project->fd)
            sv_fd_close(&views->items[i].options.real);
        free(views->items[i].point);
    }
    sv_policy_free(&views->policy);
    free(views->repository);
    *views = (sv_views){0};
}
