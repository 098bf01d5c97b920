#include "scorer/rules/stage.h"

#include <errno.h>
#include <fcntl.h>

#include "lib/file.h"

#define JOB_TIMEOUT_MS 60000
#define JOB_OUTPUT_LIMIT (32U << 20)

int sv_stage_open(const sv_study *study, sv_stage *stage, sv_error *err)
{
    SV_AUTO_FREE char *path = sv_format("%s/source-XXXXXX", study->input->scratch);
    int fd = sv_dir_make_unique(path);
    if (fd < 0)
        return sv_error_errno(err, fd, "cannot make a directory in %s", study->input->scratch);
    *stage = (sv_stage){SV_STEAL(path), fd};
    return 0;
}

int sv_stage_add(const sv_stage *stage, size_t number, const char *extension, const char *data,
                 size_t size, sv_strings *argv, sv_error *err)
{
    SV_AUTO_FREE char *name = sv_format("%zu.%s", number, extension);
    int result = sv_file_replace(stage->fd, name, data, size, 0644, SV_FILE_ATOMIC);
    if (result < 0)
        return sv_error_errno(err, result, "cannot copy a file to %s", stage->path);
    sv_strings_take(argv, sv_format(SV_JOB_EXCHANGE "/%s", name));
    return 0;
}

int sv_stage_run(const sv_study *study, const sv_stage *stage, sv_workspace *workspace,
                 const sv_strings *argv, sv_job_result *result, sv_error *err)
{
    const sv_trees *trees = &study->input->trees;
    const sv_job job = {
        .argv = (const char *const *)argv->items,
        .env = (const char *const[]){"LC_ALL=C", "NO_COLOR=1", NULL},
        .exchange = stage->path,
        .timeout_ms = JOB_TIMEOUT_MS,
        .output_limit = JOB_OUTPUT_LIMIT,
        .merge_output = true,
    };
    return trees->run(trees->context, workspace, &job, result, err);
}

void sv_stage_free(sv_stage *stage)
{
    if (stage->path)
        sv_fd_close(&stage->fd);
    free(SV_STEAL(stage->path));
}
