#include "gate/gc/gc.h"
#include "cli/arguments.h"
#include "cli/call.h"
#include "cli/output.h"
#include "gate/scratch.h"
#include "lib/config.h"
#include "scorer/cache/store.h"

static int collect(const sv_call *call, const char *name, uint64_t budget, cJSON *list,
                   sv_error *err)
{
    SV_AUTO(sv_sandbox) sandbox = {0};
    sv_gc_result result;
    if (sv_sandbox_open(&call->project, name, SV_SANDBOX_EXISTING, &sandbox, err) < 0 ||
        sv_gc_sandbox(&sandbox, budget, &result, err) < 0)
        return sv_error_context(err, "sandbox '%s'", name);
    cJSON *item = sv_json_append_object(list);
    sv_json_add_text(item, "sandbox", name);
    cJSON_AddNumberToObject(item, "erasedBytes", (double)result.erased_bytes);
    cJSON_AddNumberToObject(item, "keptBytes", (double)result.kept_bytes);
    SV_AUTO_FREE char *erased = sv_format_size(result.erased_bytes);
    SV_AUTO_FREE char *kept = sv_format_size(result.kept_bytes);
    if (!call->json)
        sv_print_line(stdout, SV_PLAIN, "%s: erased %s of ignored files' history, and kept %s",
                      name, erased, kept);
    return 0;
}

static int gc(sv_call *call, sv_error *err)
{
    SV_AUTO(sv_config) config = {0};
    SV_AUTO(sv_strings) names = {0};
    const char *only = sv_option_value(call, "sandbox");
    if (only)
        sv_strings_add(&names, only);
    if (sv_config_load(call->project.fd, &config, err) < 0 ||
        (!only && sv_project_list_sandboxes(&call->project, &names, err) < 0))
        return -1;
    uint64_t budget = sv_option_given(call, "all") ? 0 : (uint64_t)config.history_budget_mib << 20;
    sv_scratch_sweep(&call->project);
    sv_store_trim(call->project.state_fd, sv_option_given(call, "all") ? 0 : SV_STORE_BUDGET);

    SV_AUTO_JSON cJSON *json = cJSON_CreateObject();
    sv_json_add_path(json, "project", call->project.path);
    cJSON *list = cJSON_AddArrayToObject(json, "sandboxes");
    /* One busy or damaged sandbox must not keep the others from giving space back. */
    int status = SV_EXIT_YES;
    for (size_t i = 0; i < names.count; i++) {
        if (collect(call, names.items[i], budget, list, err) == 0)
            continue;
        if (only)
            return -1;
        sv_say_error(err);
        status = (int)err->status;
    }
    if (call->json)
        sv_print_json(SV_STEAL(json));
    else if (!names.count)
        sv_say("%s has no sandboxes yet", call->project.path);
    return status;
}

static const sv_option options[] = {
    {"all", 0, NULL, "keep none of that history, whatever the budget"},
    {0},
};

const sv_command sv_command_gc = {
    .name = "gc",
    .summary = "reclaim the space that old build output takes",
    .usage = "[--all]",
    .description = "Erase the oldest contents of ignored files, down to historyBudgetMiB, in every "
                   "sandbox or the one that -s names. Their records and hashes stay, and so does "
                   "all that the view shows.",
    .options = options,
    .needs = SV_NEEDS_PROJECT,
    .run = gc,
};
