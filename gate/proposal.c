#include "gate/proposal.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

#include "gate/base.h"
#include "gate/scratch.h"
#include "gate/session/workspace.h"
#include "lib/file.h"
#include "lib/json.h"
#include "lib/path.h"

/* Detection only opens the base and runs jobs there, so a throwaway view will do as a workspace. */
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

static int propose(void *proposals, const sv_score_input *input, sv_error *err)
{
    return sv_proposals_make(input, proposals, err);
}

int sv_proposals_detect(const sv_project *project, sv_proposals *proposals, sv_error *err)
{
    return sv_base_examine(project, propose, proposals, err);
}

/* A kind with no command is left out, not null, so that it is found once the project has it. */
static void format_config(const sv_proposals *proposals, sv_buf *text)
{
    const char *separator = "";
    sv_buf_add_text(text, "{\n  \"checks\": {");
    for (size_t kind = 0; kind < SV_CHECK_KINDS; kind++) {
        if (!proposals->kinds[kind].command)
            continue;
        SV_AUTO_JSON cJSON *command = sv_json_text(proposals->kinds[kind].command);
        SV_AUTO_FREE char *quoted = sv_json_print(command);
        sv_buf_printf(text, "%s\n    \"%s\": %s", separator, sv_check_names[kind], quoted);
        separator = ",";
    }
    sv_buf_add_text(text, *separator ? "\n  }\n}\n" : "}\n}\n");
}

/* Some filesystems lack the first way, and others the second. */
static int place(int directory, const char *from, const char *to)
{
    if (renameat2(directory, from, directory, to, RENAME_NOREPLACE) == 0)
        return 0;
    int result = errno == EINVAL && linkat(directory, from, directory, to, 0) == 0 ? 0 : -errno;
    unlinkat(directory, from, 0);
    return result;
}

static int create(int project, const sv_buf *text)
{
    SV_AUTO_FREE char *parent = sv_path_parent(SV_CONFIG_PATH);
    int result = sv_path_make_dirs(project, parent, 0777);
    if (result < 0)
        return result == -EEXIST ? -ENOTDIR : result;
    SV_AUTO_CLOSE int directory = sv_path_open(project, parent, O_RDONLY | O_DIRECTORY, 0);
    if (directory < 0)
        return directory;
    SV_AUTO_FREE char *draft = sv_format(".sentvibe-init-%d", (int)getpid());
    result = sv_file_replace(directory, draft, text->data, text->size, 0666, SV_FILE_DURABLE);
    return result < 0 ? result : place(directory, draft, sv_path_name(SV_CONFIG_PATH));
}

int sv_proposals_write(const sv_project *project, const sv_proposals *proposals, bool *written,
                       sv_error *err)
{
    struct stat st;
    SV_AUTO(sv_buf) text = {0};
    format_config(proposals, &text);
    int result =
        sv_path_stat(project->fd, SV_CONFIG_PATH, &st) == 0 ? -EEXIST : create(project->fd, &text);
    *written = result == 0;
    if (result == 0 || result == -EEXIST)
        return 0;
    sv_error_errno(err, result, "cannot write " SV_CONFIG_PATH);
    return sv_error_remedy(err, "make .sentvibe a directory that you can write to");
}
