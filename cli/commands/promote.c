#include "cli/approval/dialogue.h"
#include "cli/arguments.h"
#include "cli/call.h"
#include "cli/changes.h"
#include "cli/output.h"
#include "cli/report.h"

#define MAX_UNASKED_PATCH 1000 /* changes */

static int read_approval(const sv_call *call, sv_approval *approval, sv_error *err)
{
    approval->force = sv_option_given(call, "force");
    approval->reason = sv_option_value(call, "reason");
    if (approval->force && !(approval->reason && *approval->reason))
        return sv_usage_error(call, err, "--force needs --reason TEXT, for the journal");
    return sv_call_check_askable(call, err);
}

/* Nobody waits to read it, and a huge patch would take longer than the promotion. */
static int print_unasked(FILE *out, const sv_verdict *verdict, bool approvable, sv_error *err)
{
    if (approvable) {
        if (verdict->candidate.listed > MAX_UNASKED_PATCH)
            sv_print_line(out, SV_FAINT, "(--yes leaves out the patch of more than %d changes)",
                          MAX_UNASKED_PATCH);
        else if (sv_patch_print(out, &verdict->candidate, err) < 0)
            return -1;
        sv_print_newline(out);
    }
    sv_verdict_print_report(out, verdict);
    return approvable ? sv_output_flush(err) : 0;
}

static int decide(const sv_call *call, const sv_approval *approval, sv_verdict *verdict,
                  bool *rejected, sv_error *err)
{
    bool asks = !sv_option_given(call, "yes");
    size_t listed = verdict->candidate.listed;
    int result = 0;
    if (asks && verdict->scored)
        result = sv_dialogue_hold(call, approval, verdict, rejected, err);
    else if (asks || !call->json)
        result = print_unasked(call->json ? stderr : stdout, verdict,
                               sv_approval_check(approval, verdict, err) == 0, err);
    if (result < 0 || sv_gate_approve(&call->gate, approval, verdict, err) < 0)
        return -1;
    size_t left = listed - SV_MIN(verdict->candidate.listed, listed);
    if (left)
        sv_say("the sandbox keeps the %zu change%s that you skipped", left, sv_plural(left));
    return 0;
}

/* An approval is void once one of its paths changes in the real tree, as when another sandbox got
 * there first. Then the change is merged, scored and shown again, unless it was named by hash. */
static bool is_overtaken(const sv_request *request, const sv_verdict *verdict, const sv_error *err)
{
    return err->status == SV_EXIT_CONFLICT && verdict->scored && !request->candidate;
}

static int promote(sv_call *call, sv_error *err)
{
    SV_AUTO(sv_strings) paths = {0};
    SV_AUTO(sv_verdict) verdict = {0};
    sv_request request = {.paths = &paths, .candidate = sv_option_value(call, "candidate")};
    sv_approval approval = {0};
    if (read_approval(call, &approval, err) < 0 || sv_call_project_paths(call, &paths, err) < 0)
        return -1;
    int result = 0;
    bool rejected = false;
    for (int rescores = 0;; rescores++) {
        if (sv_gate_review(&call->gate, &request, &verdict, err) < 0)
            return -1;
        result = verdict.outcome == SV_OUTCOME_NOTHING
                     ? 0
                     : decide(call, &approval, &verdict, &rejected, err);
        if (result == 0 || rescores == SV_MAX_RESCORES || !is_overtaken(&request, &verdict, err))
            break;
        sv_say("the real tree changed where this would land; scoring again");
        sv_verdict_free(&verdict);
    }
    if (call->json) {
        cJSON *json = sv_verdict_json(&verdict);
        if (rejected)
            cJSON_AddTrueToObject(json, "rejected");
        if (result < 0)
            sv_error_describe(err, json);
        sv_print_json(json);
    } else if (result == 0) {
        sv_verdict_print_outcome(stdout, call, &verdict);
    }
    return result;
}

static const sv_option options[] = {
    {"yes", 'y', NULL, "do not ask"},
    {"candidate", 0, "HASH", "refuse unless this is still the pending change"},
    {"force", 0, NULL, "promote a score under 70; needs --reason"},
    {"reason", 0, "TEXT", "why, for the journal"},
    {0},
};

const sv_command sv_command_promote = {
    .name = "promote",
    .summary = "review a held change, and approve it",
    .usage = "[OPTION...] [PATH...]",
    .description = "Show the pending change and its report, ask, and write exactly that change to "
                   "the real tree. At the question you can also choose file by file, or reject it. "
                   "It must score 70 or more, unless forced; a conflict cannot be "
                   "forced. PATHs make a smaller change, which is scored anew. `sentvibe-promote` "
                   "is the same command.",
    .options = options,
    .max_operands = SV_ANY_NUMBER,
    .run = promote,
};
