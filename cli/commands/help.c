#include "cli/help.h"

static int help(sv_call *call, sv_error *err)
{
    const sv_command *command = NULL;
    if (call->operands.count && sv_command_find(call->operands.items[0], &command, err) < 0)
        return -1;
    sv_help_print(stdout, command);
    return SV_EXIT_YES;
}

const sv_command sv_command_help = {
    .name = "help",
    .summary = "explain a command",
    .usage = "[COMMAND]",
    .description = "Show what COMMAND does and its options, or list the commands.",
    .max_operands = 1,
    .needs = SV_NEEDS_NOTHING,
    .run = help,
};
