#include <errno.h>
#include <unistd.h>

#include "cli/arguments.h"
#include "cli/mcp/server.h"
#include "cli/output.h"

static int mcp(sv_call *call, sv_error *err)
{
    static const char *const passed_on[] = {"directory", "sandbox"};
    SV_AUTO(sv_strings) options = {0};
    sv_strings_add(&options, "--json");
    sv_strings_add(&options, "--progress");
    for (size_t i = 0; i < SV_COUNT(passed_on); i++) {
        const char *value = sv_option_value(call, passed_on[i]);
        if (value)
            sv_strings_take(&options, sv_format("--%s=%s", passed_on[i], value));
    }
    if (setenv(SV_FOR_AGENT, "1", 1) < 0)
        return sv_error_errno(err, errno, "cannot set " SV_FOR_AGENT);
    if (isatty(STDIN_FILENO))
        sv_say("this command is for an agent to start; it waits for JSON-RPC until Ctrl-D");
    return sv_mcp_serve(&options, err);
}

const sv_command sv_command_mcp = {
    .name = "mcp",
    .summary = "serve an agent's commands as MCP tools",
    .usage = "",
    .description = "Speak the Model Context Protocol on standard input and output. The tools give "
                   "guidance, status, diff, score, submit, history and memory search, and run and "
                   "test snippets. None can approve, undo, or change memory.",
    .needs = SV_NEEDS_NOTHING,
    .run = mcp,
};
