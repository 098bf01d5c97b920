#include "cli/arguments.h"
#include "cli/report.h"

static int score(sv_call *call, sv_error *err)
{
    sv_request request = {.intent = sv_option_value(call, "intent")};
    SV_AUTO(sv_verdict) verdict = {0};
    if (sv_gate_score(&call->gate, &request, &verdict, err) < 0)
        return -1;
    return sv_verdict_show(call, &verdict);
}

static const sv_option options[] = {
    {"intent", 0, "TEXT", "say what the change is for"},
    {0},
};

const sv_command sv_command_score = {
    .name = "score",
    .summary = "score the pending change, and never promote it",
    .usage = "[--intent TEXT]",
    .description =
        "Run the checks on the pending change, in a jail, and report its score. The real tree is "
        "not touched. Exits with 0 from 95 up, 1 below that, and 3 on a conflict.",
    .options = options,
    .run = score,
};
