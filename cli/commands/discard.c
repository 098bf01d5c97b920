#include "cli/call.h"
#include "cli/changes.h"
#include "cli/output.h"

static int confirm(const sv_call *call, const sv_candidate *candidate, sv_error *err)
{
    FILE *out = call->json ? stderr : stdout;
    sv_changes_print(out, candidate, SV_LIST_BRIEF);
    sv_left_behind_print(out, candidate, SV_LIST_BRIEF);
    return sv_call_confirm(call, "Discard all of that?", err);
}

static int discard(sv_call *call, sv_error *err)
{
    SV_AUTO(sv_pending) pending = {0};
    if (sv_call_read_pending(call, &pending, err) < 0)
        return -1;
    const sv_candidate *candidate = &pending.candidate;
    bool anything = candidate->count || candidate->left_behind_count;
    if (anything &&
        (confirm(call, candidate, err) < 0 || sv_pending_discard(&call->gate, &pending, err) < 0))
        return -1;
    if (call->json) {
        cJSON *json = sv_pending_json(&pending);
        cJSON_AddBoolToObject(json, "discarded", anything);
        sv_print_json(json);
    } else if (anything) {
        SV_AUTO_FREE char *replay = sv_call_suggest(call, "sentvibe replay");
        sv_say("discarded; `%s --to %ju DIR` can still rebuild it", replay,
               (uintmax_t)candidate->seq);
    } else {
        sv_say("nothing to discard");
    }
    return SV_EXIT_YES;
}

static const sv_option options[] = {
    {"yes", 'y', NULL, "do not ask"},
    {0},
};

const sv_command sv_command_discard = {
    .name = "discard",
    .summary = "drop pending changes",
    .usage = "[--yes] [PATH...]",
    .description = "Drop the pending changes at PATHs, or all of them, with the files left behind "
                   "there, so that the view shows the real tree again. The journal keeps them.",
    .options = options,
    .max_operands = SV_ANY_NUMBER,
    .run = discard,
};
