#include "cli/arguments.h"
#include "cli/call.h"
#include "cli/changes.h"
#include "cli/output.h"
#include "gate/undo/undo.h"

static int reject(sv_call *call, sv_error *err)
{
    SV_AUTO(sv_strings) paths = {0};
    SV_AUTO(sv_candidate) candidate = {0};
    const sv_refusal refusal = {.reason = sv_option_value(call, "reason")};
    if (sv_call_project_paths(call, &paths, err) < 0 ||
        sv_gate_reject(&call->gate, &paths, &refusal, &candidate, err) < 0)
        return -1;
    if (call->json) {
        cJSON *json = sv_call_json(call);
        sv_rejection_describe(&candidate, &refusal, json);
        sv_print_json(json);
        return SV_EXIT_YES;
    }
    SV_AUTO_FREE char *discard = sv_call_suggest(call, "sentvibe discard");
    sv_changes_print(stdout, &candidate, SV_LIST_BRIEF);
    sv_print_newline(stdout);
    sv_print(stdout, SV_WARN, "Rejected: ");
    sv_print_line(stdout, SV_PLAIN, "the change stays for the agent to mend; `%s` drops it.",
                  discard);
    return SV_EXIT_YES;
}

static const sv_option options[] = {
    {"reason", 0, "TEXT", "why, for the agent and the journal"},
    {0},
};

const sv_command sv_command_reject = {
    .name = "reject",
    .summary = "refuse the pending change, and tell the agent why",
    .usage = "--reason TEXT [PATH...]",
    .description = "Refuse the pending changes at PATHs, or all of them. They stay in the sandbox, "
                   "and the agent's next report gives the reason. Nothing lands at those paths "
                   "until a person approves or discards it.",
    .options = options,
    .max_operands = SV_ANY_NUMBER,
    .needs = SV_NEEDS_EXISTING_SANDBOX,
    .run = reject,
};
