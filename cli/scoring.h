/* The whole of `score` and `submit`, which differ only in the call that they make of the gate. */
#pragma once

#include "cli/command.h"
#include "gate/verdict.h"

typedef int (*sv_verdict_source)(const sv_gate *gate, const sv_request *request,
                                 sv_verdict *verdict, sv_error *err);
extern const sv_option sv_verdict_options[], sv_submit_options[];
int sv_verdict_command(const sv_call *call, sv_verdict_source source, sv_error *err);
