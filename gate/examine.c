#include "gate/examine.h"

#include "gate/base.h"
#include "gate/scratch.h"
#include "gate/session/workspace.h"

/* An examiner only opens the base and runs jobs there, so a throwaway view will do as a workspace.
 */
static int open_view(void *site, sv_workspace **workspace, sv_error *err)
{
    sv_throwaway *view = NULL;
    int result = sv_throwaway_open(site, &view, err);
    *workspace = (sv_workspace *)view;
    return result;
}

static int run_job(void *site, sv_workspace *workspace, const sv_job *job, sv_job_result *result,
                   sv_error *err)
{
    return sv_throwaway_run(site, (sv_throwaway *)workspace, job, result, err);
}

static void close_view(sv_workspace *workspace)
{
    sv_throwaway_close((sv_throwaway *)workspace);
}

static int list_files(const sv_project *project, sv_base *base, sv_error *err)
{
    sv_ignore *ignore = sv_ignore_new(project, NULL);
    int result =
        sv_base_walk(project, ignore, base, err) < 0 ? -1 : sv_base_sift(base, ignore, err);
    sv_ignore_free(ignore);
    return result;
}

int sv_base_examine(const sv_project *project, sv_base_examiner examine, void *context,
                    sv_error *err)
{
    SV_AUTO(sv_config) config = {0};
    SV_AUTO(sv_base) base = {0};
    SV_AUTO(sv_scratch) scratch = {0};
    SV_AUTO(sv_scratch) for_scorer = {0};
    if (sv_config_load(project->fd, &config, err) < 0 || list_files(project, &base, err) < 0 ||
        sv_scratch_open(project, &scratch, err) < 0 ||
        sv_scratch_open(project, &for_scorer, err) < 0)
        return -1;
    SV_AUTO(sv_throwaway_site) site = {
        .project = project, .config = &config, .scratch = scratch.path};
    const sv_score_input input = {
        .base = project->fd,
        .project_path = project->path,
        .base_files = &base.files,
        .config = &config,
        .trees = {.context = &site, .open = open_view, .run = run_job, .close = close_view},
        .project_state = project->state_fd,
        .scratch = for_scorer.path,
    };
    return examine(context, &input, err);
}
