#include "cli/arguments.h"
#include "cli/call.h"
#include "cli/output.h"
#include "gate/session/mount.h"

static int unmount_own(sv_call *call, sv_error *err)
{
    const char *name = sv_option_value(call, "sandbox");
    if (sv_call_open_project(call, err) < 0 ||
        sv_call_open_sandbox(call, name, name ? SV_SANDBOX_EXISTING : SV_SANDBOX_CREATE, err) < 0)
        return -1;
    return sv_session_unmount(&call->sandbox, NULL, err);
}

static int unmount_at(const sv_call *call, sv_error *err)
{
    SV_AUTO_FREE char *directory = sv_call_host_path(call, call->operands.items[0]);
    return sv_session_unmount(NULL, directory, err);
}

static int unmount(sv_call *call, sv_error *err)
{
    if ((call->operands.count ? unmount_at(call, err) : unmount_own(call, err)) < 0)
        return -1;
    if (call->json) {
        cJSON *json = cJSON_CreateObject();
        cJSON_AddTrueToObject(json, "unmounted");
        sv_print_json(json);
    }
    return SV_EXIT_YES;
}

const sv_command sv_command_unmount = {
    .name = "unmount",
    .summary = "unmount a view; its changes stay in the sandbox",
    .usage = "[DIR]",
    .description = "Flush and unmount the view at DIR, or the sandbox's own view. Pending changes "
                   "stay in the sandbox. This also clears a mount whose server was killed.",
    .max_operands = 1,
    .needs = SV_NEEDS_NOTHING,
    .run = unmount,
};
