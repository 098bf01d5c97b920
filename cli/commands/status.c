#include <inttypes.h>

#include "cli/call.h"
#include "cli/changes.h"
#include "cli/output.h"
#include "cli/report.h"

static void print_status(const sv_call *call, const sv_pending *pending)
{
    const sv_candidate *candidate = &pending->candidate;
    sv_print_line(stdout, SV_PLAIN, "Sandbox %s of %s, at record %" PRIu64, call->sandbox.name,
                  call->project.path, candidate->seq);
    if (pending->view.jailed)
        sv_print_line(stdout, SV_PLAIN, "In use by `sentvibe run` (server %d)", pending->view.pid);
    else if (pending->view.pid)
        sv_print_line(stdout, SV_PLAIN, "Mounted at %s (server %d)", pending->view.mountpoint,
                      pending->view.pid);
    if (pending->gate.pid)
        sv_print_line(stdout, SV_PLAIN, "A gate is standing (pid %d)", pending->gate.pid);
    if (pending->gate.trouble)
        sv_print_line(stdout, SV_WARN, "It cannot submit: %s", pending->gate.trouble);
    sv_print_newline(stdout);
    if (!candidate->count)
        sv_print_line(stdout, SV_PLAIN, "Nothing is pending.");
    sv_changes_print(stdout, candidate, SV_LIST_ALL);
    sv_left_behind_print(stdout, candidate, SV_LIST_ALL);
    if (candidate->conflicts) {
        sv_print_newline(stdout);
        sv_conflicts_print_ways(stdout, call);
    }
}

static int status(sv_call *call, sv_error *err)
{
    SV_AUTO(sv_pending) pending = {0};
    if (sv_call_read_pending(call, &pending, err) < 0)
        return -1;
    if (call->json)
        sv_print_json(sv_pending_json(&pending));
    else
        print_status(call, &pending);
    return SV_EXIT_YES;
}

const sv_command sv_command_status = {
    .name = "status",
    .summary = "list the pending changes",
    .usage = "[PATH...]",
    .description = "List what the sandbox would change in the real tree, where both sides "
                   "changed, and what a promotion would leave behind.",
    .max_operands = SV_ANY_NUMBER,
    .run = status,
};
