#include "gate/session/mount.h"
#include "cli/arguments.h"
#include "cli/call.h"
#include "cli/output.h"
#include "cli/standing.h"
#include "scorer/catalog.h"

static char *join_mount_options(const sv_call *call)
{
    SV_AUTO(sv_strings) values = {0};
    sv_buf joined = {0};
    sv_option_values(call, "options", &values);
    for (size_t i = 0; i < values.count; i++)
        sv_buf_printf(&joined, "%s%s", i ? "," : "", values.items[i]);
    return values.count ? sv_buf_steal(&joined) : NULL;
}

static int announce(const sv_call *call, sv_error *err)
{
    SV_AUTO(sv_control_status) view = {0};
    if (sv_control_query(&call->sandbox, &view, err) < 0)
        return -1;
    if (call->json) {
        cJSON *json = sv_call_json(call);
        sv_pending_describe_view(&view, json);
        sv_print_json(json);
    } else if (view.pid) {
        sv_say("sandbox %s is mounted at %s%s", call->sandbox.name, view.mountpoint,
               sv_option_given(call, "gate") ? ", and a gate is standing" : "");
    }
    return SV_EXIT_YES;
}

static int mount_view(sv_call *call, sv_error *err)
{
    SV_AUTO(sv_config) config = {0};
    SV_AUTO_FREE char *directory = sv_call_host_path(call, call->operands.items[0]);
    SV_AUTO_FREE char *joined = join_mount_options(call);
    sv_mount_options options = {
        .directory = directory,
        .options = joined,
        .foreground = sv_option_given(call, "foreground"),
    };
    sv_watch_voice voice = sv_standing_gate_voice(call);
    sv_watch_options gate = {.with = "mount", .voice = options.foreground ? &voice : NULL};
    if (sv_standing_gate_idle(call, &gate.idle_ms, err) < 0)
        return -1;
    options.gate = gate.idle_ms ? &gate : NULL;
    if (sv_config_load(call->project.fd, &config, err) < 0 || sv_catalog_check(&config, err) < 0 ||
        sv_call_prepare_view(call, err) < 0 ||
        sv_session_mount(&call->sandbox, &config, &options, err) < 0)
        return -1;
    return announce(call, err);
}

static const sv_option options[] = {
    {"foreground", 'f', NULL, "stay until the view is unmounted, or Ctrl-C"},
    {"gate", 0, NULL, "keep a gate standing until the view is unmounted"},
    {"idle", 0, "SECONDS", "the quiet that it waits for; 5 unless given"},
    {"options", 'o', "OPTS", "mount options, such as allow_other"},
    {0},
};

const sv_command sv_command_mount = {
    .name = "mount",
    .summary = "show the project with a sandbox's changes at another path",
    .usage = "[-f] [--gate [--idle SECONDS]] [-o OPTS] DIR",
    .description = "Mount the sandbox's view at DIR, outside the project, and return when it is "
                   "ready. Only what goes through DIR is guarded: unlike `run`, this does not stop "
                   "a program from opening the real tree by its own path.",
    .options = options,
    .operand = "a directory to mount on",
    .min_operands = 1,
    .max_operands = 1,
    .run = mount_view,
};
