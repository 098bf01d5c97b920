#include "cli/command.h"

#include <string.h>

#include "cli/arguments.h"
#include "cli/call.h"
#include "cli/completion/complete.h"
#include "cli/help.h"
#include "cli/inside/client.h"
#include "cli/output.h"
#include "gate/session/veil.h"
#include "lib/text.h"

/* In the order of the help, whose headings are in cli/help.c. */
const sv_command *const sv_commands[] = {
    &sv_command_run,
    &sv_command_mount,
    &sv_command_unmount,
    &sv_command_gate,
    &sv_command_status,
    &sv_command_diff,
    &sv_command_score,
    &sv_command_submit,
    &sv_command_promote,
    &sv_command_reject,
    &sv_command_resolve,
    &sv_command_discard,
    &sv_command_undo,
    &sv_command_rewind,
    &sv_command_serve,
    &sv_command_history,
    &sv_command_log,
    &sv_command_verify,
    &sv_command_export,
    &sv_command_replay,
    &sv_command_init,
    &sv_command_rules,
    &sv_command_memory,
    &sv_command_calibrate,
    &sv_command_guidance,
    &sv_command_mcp,
    &sv_command_exec,
    &sv_command_validate,
    &sv_command_token,
    &sv_command_list,
    &sv_command_remove,
    &sv_command_gc,
    &sv_command_doctor,
    &sv_command_help,
    NULL,
};

const sv_option sv_global_options[] = {
    {"directory", 'C', "DIR", "start from DIR, not from the working directory"},
    {"sandbox", 's', "NAME", "use the sandbox NAME, not `default`"},
    {"json", 0, NULL, "print one JSON document on standard output"},
    {"progress", 0, NULL, "tell each step, also where there is no terminal"},
    {"help", 'h', NULL, "show the help"},
    {"version", 0, NULL, "show the version"},
    {0},
};

/* What other tools call the same thing. These are suggested, and never run. */
static const struct {
    const char *word;
    const sv_command *command;
} synonyms[] = {
    {"accept", &sv_command_promote},  {"apply", &sv_command_promote},
    {"approve", &sv_command_promote}, {"commit", &sv_command_submit},
    {"config", &sv_command_init},     {"ls", &sv_command_list},
    {"reset", &sv_command_discard},   {"revert", &sv_command_undo},
    {"review", &sv_command_promote},  {"rm", &sv_command_remove},
};

/* Names with the same first letter go first, to win ties: "umount" does not mean "mount". */
static const char *nearest_command(const char *word)
{
    for (size_t i = 0; i < SV_COUNT(synonyms); i++)
        if (strcmp(word, synonyms[i].word) == 0)
            return synonyms[i].command->name;
    const char *names[SV_COUNT(sv_commands)];
    size_t count = 0;
    for (int same_start = 1; same_start >= 0; same_start--)
        for (const sv_command *const *command = sv_commands; *command; command++)
            if (((*command)->name[0] == word[0]) == same_start)
                names[count++] = (*command)->name;
    return sv_text_nearest(word, names, count);
}

int sv_command_find(const char *name, const sv_command **command, sv_error *err)
{
    for (size_t i = 0; sv_commands[i]; i++) {
        if (strcmp(name, sv_commands[i]->name) == 0) {
            *command = sv_commands[i];
            return 0;
        }
    }
    const char *nearest = nearest_command(name);
    sv_error_set(err, SV_EXIT_USAGE, "'%s' is not a command", name);
    if (nearest)
        return sv_error_remedy(err, "did you mean `sentvibe %s`?", nearest);
    return sv_error_remedy(err, "`sentvibe --help` lists the commands");
}

static int show_version(const sv_call *call)
{
    if (call->json) {
        cJSON *json = cJSON_CreateObject();
        sv_json_add_text(json, "version", PACKAGE_VERSION);
        sv_print_json(json);
    } else {
        sv_print_line(stdout, SV_PLAIN, "sentvibe " PACKAGE_VERSION);
    }
    return SV_EXIT_YES;
}

static int open_needs(sv_call *call, sv_error *err)
{
    sv_needs needs = call->command->needs;
    const char *name = sv_option_value(call, "sandbox");
    if (needs == SV_NEEDS_NOTHING)
        return 0;
    if (needs == SV_NEEDS_EXISTING_SANDBOX)
        return sv_call_open_existing(call, err);
    if (sv_call_open_project(call, err) < 0)
        return -1;
    if (needs == SV_NEEDS_PROJECT)
        return 0;
    return sv_call_open_sandbox(call, name, SV_SANDBOX_CREATE, err);
}

/* The user's commands, which the gate may start, do not inherit the variable. */
static int run_for_agent(sv_call *call, sv_error *err)
{
    const sv_sandbox project_only = {.project = &call->project, .fd = -1};
    SV_AUTO(sv_veil) veil = {.sandbox = call->sandbox.project ? &call->sandbox : &project_only};
    unsetenv(SV_FOR_AGENT);
    call->veil = &veil;
    int status = call->command->run(call, err);
    call->veil = NULL;
    return status;
}

static int dispatch(sv_call *call, char **argv, sv_error *err)
{
    if (sv_arguments_parse(call, argv, err) < 0)
        return -1;
    if (sv_option_given(call, "help")) {
        sv_help_print(stdout, call->command);
        return SV_EXIT_YES;
    }
    if (sv_option_given(call, "version"))
        return show_version(call);
    if (!call->command) {
        sv_help_print(stderr, NULL);
        return SV_EXIT_USAGE;
    }
    if (sv_client_is_needed(call))
        return sv_client_call(call, err);
    sv_output_tell_steps(sv_option_given(call, "progress"));
    if (sv_arguments_check(call, err) < 0 || open_needs(call, err) < 0)
        return -1;
    return getenv(SV_FOR_AGENT) ? run_for_agent(call, err) : call->command->run(call, err);
}

int sv_command_main(const sv_command *command, char **argv)
{
    SV_AUTO(sv_call) call = {.command = command};
    sv_error err = {0};
    sv_output_start();
    if (argv[0] && argv[1] && strcmp(argv[1], "--complete") == 0)
        return sv_complete(command, argv + 2);
    int status = dispatch(&call, argv[0] ? argv + 1 : argv, &err);
    return sv_call_conclude(&call, status, &err);
}
