/* Showing the scorer a project that has no sandbox. */
#pragma once

#include "lib/sandbox.h"
#include "scorer/input.h"

/* Hands `examine` the real tree as the scorer's input, with no change, and with trees that only
 * open, run and close. Returns what it returns. */
typedef int (*sv_base_examiner)(void *context, const sv_score_input *input, sv_error *err);
int sv_base_examine(const sv_project *project, sv_base_examiner examine, void *context,
                    sv_error *err);
