/* A directory of copies for one job, which sees them under SV_JOB_EXCHANGE. They are named by
 * number, so no name that an agent chose reaches a command line or a tool's output. */
#pragma once

#include "scorer/rules/study.h"

typedef struct {
    char *path;
    int fd;
} sv_stage;

int sv_stage_open(const sv_study *study, sv_stage *stage, sv_error *err);
/* Writes NUMBER.EXTENSION and appends the job's path for it to argv. */
int sv_stage_add(const sv_stage *stage, size_t number, const char *extension, const char *data,
                 size_t size, sv_strings *argv, sv_error *err);
/* Runs argv with the stage as its exchange directory and both streams in result->output. */
int sv_stage_run(const sv_study *study, const sv_stage *stage, sv_workspace *workspace,
                 const sv_strings *argv, sv_job_result *result, sv_error *err);
void sv_stage_free(sv_stage *stage);
