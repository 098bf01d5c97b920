#include "cli/arguments.h"
#include "cli/report.h"

static int submit(sv_call *call, sv_error *err)
{
    sv_request request = {.intent = sv_option_value(call, "intent")};
    SV_AUTO(sv_verdict) verdict = {0};
    if (sv_gate_submit(&call->gate, &request, &verdict, err) < 0)
        return -1;
    return sv_verdict_show(call, &verdict);
}

static const sv_option options[] = {
    {"intent", 0, "TEXT", "say what the change is for"},
    {0},
};

const sv_command sv_command_submit = {
    .name = "submit",
    .summary = "score the pending change, and promote it from 95 up",
    .usage = "[--intent TEXT]",
    .description = "Score the pending change, and write it to the real tree if it reaches the "
                   "threshold. Exits with 0 if it was promoted or there was nothing to promote, 1 "
                   "if it is held, and 3 on a conflict.",
    .options = options,
    .run = submit,
};
