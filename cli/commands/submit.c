#include "cli/scoring.h"

static int submit(sv_call *call, sv_error *err)
{
    return sv_verdict_command(call, sv_gate_submit, err);
}

const sv_command sv_command_submit = {
    .name = "submit",
    .summary = "score the pending change, and promote it from 95 up",
    .usage = "[--intent TEXT] [--sarif FILE]\n--ask-review [--reason TEXT] [--intent TEXT]",
    .description = "Score the pending change, and write it to the real tree if it reaches the "
                   "threshold. Exits with 0 if it was promoted or there was nothing to promote, 1 "
                   "if it is held, and 3 on a conflict.",
    .options = sv_submit_options,
    .run = submit,
};
