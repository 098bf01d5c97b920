/* The scorer's one entry point. sentvibe-scoring(7) has the rubric. */
#pragma once

#include "scorer/input.h"
#include "scorer/report.h"

/* Scores a change into a zeroed report and finishes it. A change that is bad, or that cannot be
 * measured, is a verdict; only a failure of the jail or of the workspaces is an error. It runs on
 * the calling thread, one job at a time, and closes every workspace that it opened. *report can be
 * freed after either outcome. */
int sv_score_change(const sv_score_input *input, sv_report *report, sv_error *err);
