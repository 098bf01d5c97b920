/* Writing down the checks that detection finds in a project. */
#pragma once

#include "lib/sandbox.h"
#include "scorer/checks/plan.h"

/* Hands `examine` the real tree as the scorer's input, with no change, and with trees that only
 * open, run and close. Returns what it returns. */
typedef int (*sv_base_examiner)(void *context, const sv_score_input *input, sv_error *err);
int sv_base_examine(const sv_project *project, sv_base_examiner examine, void *context,
                    sv_error *err);

/* *proposals starts as {0}, and can be freed after either outcome. */
int sv_proposals_detect(const sv_project *project, sv_proposals *proposals, sv_error *err);
/* Creates the configuration, whole or not at all. Whatever already has its name is left alone, and
 * *written is then false. */
int sv_proposals_write(const sv_project *project, const sv_proposals *proposals, bool *written,
                       sv_error *err);
