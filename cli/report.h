/* A verdict for people. The score and what to do next come last, where the eye is. */
#pragma once

#include <stdio.h>

#include "cli/command.h"
#include "gate/verdict.h"

/* The change, the checks, the findings and the score. */
void sv_verdict_print_report(FILE *out, const sv_verdict *verdict);
/* What became of the change, and the commands that move it on. */
void sv_verdict_print_outcome(FILE *out, const sv_call *call, const sv_verdict *verdict);
/* The commands that lead out of a conflict. */
void sv_conflicts_print_ways(FILE *out, const sv_call *call);
