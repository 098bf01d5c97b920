#include <inttypes.h>

#include "cli/call.h"
#include "cli/output.h"
#include "gate/sandboxes.h"

static void print_losses(FILE *out, const sv_summary *summary)
{
    SV_AUTO_FREE char *size = sv_format_size(summary->bytes);
    sv_print_line(out, SV_BOLD, "Removing sandbox %s (%s) loses, for good:", summary->name, size);
    if (summary->fault) {
        sv_print_line(out, SV_BAD, "  whatever its damaged journal holds (%s)", summary->fault);
    } else {
        sv_print_line(out, summary->changes ? SV_BAD : SV_PLAIN, "  %zu pending change%s",
                      summary->changes, sv_plural(summary->changes));
        sv_print_line(out, SV_PLAIN, "  a journal of %" PRIu64 " record%s", summary->seq,
                      sv_plural(summary->seq));
    }
    if (summary->own_commits)
        sv_print_line(out, SV_BAD, "  commits that the real repository lacks");
    if (summary->left_behind_files)
        sv_print_line(out, SV_PLAIN, "  %zu file%s left behind", summary->left_behind_files,
                      sv_plural(summary->left_behind_files));
    sv_print_line(out, SV_PLAIN, "  what commands wrote to its home directory, such as logins");
}

static int refuse_in_use(const sv_summary *summary, sv_error *err)
{
    sv_error_set(err, SV_EXIT_NO, "sandbox %s is in use at %s", summary->name,
                 summary->view.mountpoint);
    if (summary->view.jailed)
        return sv_error_remedy(err, "wait for its `sentvibe run` to end");
    return sv_error_remedy(err, "run `sentvibe unmount -s %s` first", summary->name);
}

static int remove_sandbox(sv_call *call, sv_error *err)
{
    SV_AUTO(sv_summary) summary = {0};
    if (sv_call_open_sandbox(call, call->operands.items[0], SV_SANDBOX_EXISTING, err) < 0 ||
        sv_summary_read(&call->gate, &summary, err) < 0)
        return -1;
    if (summary.view.pid)
        return refuse_in_use(&summary, err);
    /* On standard error, so that a full disk under standard output cannot stop it. */
    print_losses(stderr, &summary);
    if (sv_call_confirm(call, "Remove it?", err) < 0 || sv_gate_remove(&call->gate, err) < 0)
        return -1;
    if (call->json) {
        cJSON *json = sv_summary_json(&summary);
        cJSON_AddTrueToObject(json, "removed");
        sv_print_json(json);
    } else {
        sv_say("removed sandbox %s", summary.name);
    }
    return SV_EXIT_YES;
}

static const sv_option options[] = {
    {"yes", 'y', NULL, "do not ask"},
    {0},
};

const sv_command sv_command_remove = {
    .name = "remove",
    .summary = "delete a sandbox and its journal",
    .usage = "[--yes] NAME",
    .description = "Say what would be lost, ask, and delete the sandbox NAME with its journal and "
                   "its copy-on-write home. The real tree is not touched.",
    .options = options,
    .operand = "the name of a sandbox",
    .min_operands = 1,
    .max_operands = 1,
    .needs = SV_NEEDS_PROJECT,
    .run = remove_sandbox,
};
