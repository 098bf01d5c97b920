/* Writing down the checks that detection finds in a project. */
#pragma once

#include "lib/sandbox.h"
#include "scorer/checks/plan.h"

/* *proposals starts as {0}, and can be freed after either outcome. */
int sv_proposals_detect(const sv_project *project, sv_proposals *proposals, sv_error *err);
/* Creates the configuration, whole or not at all. Whatever already has its name is left alone, and
 * *written is then false. */
int sv_proposals_write(const sv_project *project, const sv_proposals *proposals, bool *written,
                       sv_error *err);
