#include "cli/scoring.h"

static int score(sv_call *call, sv_error *err)
{
    return sv_verdict_command(call, sv_gate_score, err);
}

const sv_command sv_command_score = {
    .name = "score",
    .summary = "score the pending change, and never promote it",
    .usage = "[--intent TEXT] [--sarif FILE]",
    .description =
        "Run the checks on the pending change, in a jail, and report its score. The real tree is "
        "not touched. Exits with 0 from 95 up, 1 below that, and 3 on a conflict.",
    .options = sv_verdict_options,
    .run = score,
};
