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

/* The whole of `score` and `submit`, which differ only in the call that they make of the gate. */
typedef int (*sv_verdict_source)(const sv_gate *gate, const sv_request *request,
                                 sv_verdict *verdict, sv_error *err);
extern const sv_option sv_verdict_options[], sv_submit_options[];
int sv_verdict_command(const sv_call *call, sv_verdict_source source, sv_error *err);
