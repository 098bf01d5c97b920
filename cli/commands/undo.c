#include "gate/undo/undo.h"

#include "cli/arguments.h"
#include "cli/call.h"
#include "cli/output.h"

#define MAX_LISTED 20

static void print_changes(const cJSON *undone, size_t count)
{
    size_t listed = 0;
    for (const cJSON *item = sv_json_get_first(undone, "changes"); item && listed < MAX_LISTED;
         item = item->next, listed++) {
        SV_AUTO_FREE char *path = sv_json_get_path(item, "path");
        sv_print_line(stdout, SV_PLAIN, "  %-9s %s", sv_json_get_string(item, "kind"), path ?: "");
    }
    sv_print_omitted(stdout, count, listed);
}

static void print_exceptions(const cJSON *undone, const char *key, const char *what)
{
    for (const cJSON *item = sv_json_get_first(undone, key); item; item = item->next) {
        SV_AUTO_FREE char *path = sv_json_get_path(item, "path");
        sv_print_line(stdout, SV_WARN, "%s %s", path ?: "", what);
    }
}

static void print_undone(const cJSON *undone)
{
    size_t count = sv_json_get_count(undone, "changeCount");
    sv_print_line(stdout, SV_BOLD, "The promotion of %.19sZ",
                  sv_json_get_text(undone, "promotedAt"));
    print_changes(undone, count);
    sv_print_newline(stdout);
    print_exceptions(undone, "merged", "keeps the edits that were made since");
    print_exceptions(undone, "spared", "was changed since, and stays as it is");
    sv_print(stdout, SV_GOOD, "Undone: ");
    if (!sv_json_get_bool(undone, "pending")) {
        sv_print_line(stdout, SV_PLAIN, "nothing of it was left in the real tree.");
        return;
    }
    sv_print_line(stdout, SV_PLAIN,
                  "the change is pending again in the sandbox '%s', until a person approves or "
                  "discards it.",
                  sv_json_get_text(undone, "sandbox"));
}

static int undo(sv_call *call, sv_error *err)
{
    SV_AUTO_JSON cJSON *undone = NULL;
    const sv_refusal refusal = {.reason = sv_option_value(call, "reason")};
    const char *sandbox = sv_option_value(call, "sandbox") ?: call->project.view_sandbox;
    if (sv_gate_undo(&call->project, sandbox, &refusal, &sv_output_listener, &undone, err) < 0)
        return -1;
    if (call->json)
        sv_print_json(SV_STEAL(undone));
    else
        print_undone(undone);
    return SV_EXIT_YES;
}

static const sv_option options[] = {
    {"reason", 0, "TEXT", "why, for the agent and the journal"},
    {0},
};

const sv_command sv_command_undo = {
    .name = "undo",
    .summary = "take back the last promotion",
    .usage = "[--reason TEXT]",
    .description = "Take the project's last promotion, or with -s that sandbox's, out of the real "
                   "tree; again for the one before. Later edits stay, or else nothing is written. "
                   "The change is pending again, and does not land without a person's approval.",
    .options = options,
    .needs = SV_NEEDS_PROJECT,
    .run = undo,
};
