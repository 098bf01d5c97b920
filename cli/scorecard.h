/* A scorer's report for people: checks, findings, earlier work, and last the score. */
#pragma once

#include "cli/flow.h"
#include "gate/verdict.h"

void sv_scorecard_print(FILE *out, const sv_verdict *verdict);
/* Adds its path and line, as far as it has them. */
void sv_finding_print_place(sv_flow *flow, const sv_finding *finding);
sv_style sv_score_style(int score);
/* A short name for a component: "syntax". */
const char *sv_component_label(sv_component component);
