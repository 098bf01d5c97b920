/* A throwaway view is only a pair of journals. Each job gets fresh servers for them, so between
 * jobs they can be edited directly and no kernel cache can be stale. */
#include "gate/session/workspace.h"

#include <errno.h>
#include <fcntl.h>
#include <malloc.h>
#include <unistd.h>

#include "gate/session/views.h"
#include "lib/file.h"
#include "lib/path.h"

#define PROJECT_JOURNAL "project"
#define HOME_JOURNAL "home"

struct sv_throwaway {
    const sv_throwaway_site *site;
    char *path; /* the directory that holds its journals */
    int fd;
};

int sv_throwaway_open(const sv_throwaway_site *site, sv_throwaway **view, sv_error *err)
{
    SV_AUTO_FREE char *path = sv_path_join(site->scratch, "view-XXXXXX");
    int fd = mkdtemp(path) ? open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC) : -1;
    if (fd < 0)
        return sv_error_errno(err, errno, "cannot make a throwaway view in %s", site->scratch);
    *view = sv_alloc(sizeof **view);
    **view = (sv_throwaway){.site = site, .path = SV_STEAL(path), .fd = fd};
    return 0;
}

int sv_throwaway_edit(sv_throwaway *view, const sv_edit *edits, size_t count, sv_error *err)
{
    return sv_edit_throwaway(view->site->project->fd, view->fd, PROJECT_JOURNAL, edits, count, err);
}

static int add_views(sv_views *views, const sv_throwaway *view, sv_error *err)
{
    sv_server_options *project = sv_views_add_project(views, SV_SERVE_THROWAWAY, view->fd,
                                                      PROJECT_JOURNAL, SV_MOUNT_SUBTYPE);
    project->deny_read = &view->site->config->deny_read;
    if (views->repository)
        sv_layout_show(&views->policy.layout, views->repository);
    return sv_views_add_outside(views, views->policy.home, SV_SERVE_THROWAWAY, view->fd,
                                HOME_JOURNAL, err);
}

/* A job forks up to three times. Each child would copy the page tables of all that was freed, and
 * then every such page, when its first allocation tidies the free lists. */
static void tidy_heap(void)
{
#ifdef __GLIBC__
    malloc_trim(0);
#endif
}

int sv_throwaway_run(const sv_throwaway_site *site, sv_throwaway *view, const sv_job *job,
                     sv_job_result *result, sv_error *err)
{
    *result = (sv_job_result){0};
    tidy_heap();
    SV_AUTO(sv_views) views = {0};
    if (sv_views_open(&views, site->project, err) < 0 || (view && add_views(&views, view, err) < 0))
        return -1;
    if (job->exchange)
        sv_layout_add(&views.policy.layout, SV_PLACE_WRITE, SV_JOB_EXCHANGE, job->exchange);
    sv_jail_spec spec = {
        .layout = &views.policy.layout,
        .directory = view ? site->project->path : "/tmp",
        .serve = sv_views_serve,
    };
    sv_job stored = *job;
    stored.store = view ? view->path : NULL;
    if (sv_views_start(&views, err) == 0 &&
        sv_job_run(&spec, views.policy.home_name, &stored, result, err) == 0 &&
        sv_views_stop(&views, err) == 0)
        return 0;
    sv_job_result_free(result);
    return -1;
}

void sv_throwaway_close(sv_throwaway *view)
{
    if (!view)
        return;
    sv_fd_close(&view->fd);
    /* What cannot be removed now goes with the scratch directory. */
    SV_AUTO_CLOSE int scratch = open(view->site->scratch, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (scratch >= 0)
        sv_dir_remove(scratch, sv_path_name(view->path));
    free(view->path);
    free(view);
}
