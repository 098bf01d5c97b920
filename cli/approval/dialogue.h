/* A person decides on a scored change, at a terminal. */
#pragma once

#include "cli/command.h"
#include "gate/verdict.h"

/* Shows the verdict and asks. 0 means that the person approves *verdict, which by then may be that
 * of the files that they chose. Leaving and rejecting are SV_EXIT_NO; *rejected tells which. */
int sv_dialogue_hold(const sv_call *call, const sv_approval *approval, sv_verdict *verdict,
                     bool *rejected, sv_error *err);
