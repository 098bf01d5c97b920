#include "cli/call.h"
#include "cli/output.h"
#include "gate/proposal.h"

static void print_json(const sv_call *call, const sv_proposals *proposals, bool written)
{
    cJSON *json = cJSON_CreateObject();
    sv_json_add_path(json, "project", call->project.path);
    sv_json_add_text(json, "path", SV_CONFIG_PATH);
    cJSON_AddBoolToObject(json, "written", written);
    cJSON *checks = cJSON_AddObjectToObject(json, "checks");
    cJSON *absent = cJSON_AddArrayToObject(json, "notInstalled");
    for (size_t kind = 0; kind < SV_CHECK_KINDS; kind++) {
        const sv_proposal *proposal = &proposals->kinds[kind];
        if (proposal->command)
            sv_json_add_text(checks, sv_check_names[kind], proposal->command);
        for (size_t i = 0; i < proposal->absent.count; i++)
            cJSON_AddItemToArray(absent, sv_json_text(proposal->absent.items[i]));
    }
    sv_print_json(json);
}

static void print_text(const sv_proposals *proposals, bool written)
{
    for (size_t kind = 0; kind < SV_CHECK_KINDS; kind++) {
        const sv_proposal *proposal = &proposals->kinds[kind];
        if (proposal->command)
            sv_print_line(stdout, SV_PLAIN, "%-12s %s", sv_check_names[kind], proposal->command);
        for (size_t i = 0; i < proposal->absent.count; i++)
            sv_print_line(stdout, SV_FAINT, "%-12s %s (left out: not installed)",
                          sv_check_names[kind], proposal->absent.items[i]);
    }
    if (written)
        sv_say("wrote " SV_CONFIG_PATH);
    else
        sv_say(SV_CONFIG_PATH " exists and was left as it is; copy in what you want of the above");
    if (written && !proposals->kinds[SV_CHECK_UNIT].command)
        sv_say("no tests were found: changes to code wait for review until checks.unit names some");
}

static int run(sv_call *call, sv_error *err)
{
    bool written;
    SV_AUTO(sv_proposals) proposals = {0};
    if (sv_proposals_detect(&call->project, &proposals, err) < 0 ||
        sv_proposals_write(&call->project, &proposals, &written, err) < 0)
        return -1;
    if (call->json)
        print_json(call, &proposals, written);
    else
        print_text(&proposals, written);
    return SV_EXIT_YES;
}

const sv_command sv_command_init = {
    .name = "init",
    .summary = "write down the checks that are detected",
    .usage = "",
    .description = "Show the project's build, tests, linters and type checkers, and write them to "
                   ".sentvibe/config.json for you to edit. A file that exists is left as it is. "
                   "No other command needs this one first.",
    .needs = SV_NEEDS_PROJECT,
    .run = run,
};
