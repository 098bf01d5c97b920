#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#include "cli/arguments.h"
#include "cli/call.h"
#include "cli/inside/desk.h"
#include "cli/output.h"
#include "cli/report.h"
#include "cli/standing.h"
#include "cli/story.h"
#include "gate/session/fitting.h"
#include "gate/session/run.h"
#include "scorer/catalog.h"

static int read_network(const sv_call *call, bool *network, sv_error *err)
{
    const char *net = sv_option_value(call, "net") ?: "host";
    *network = strcmp(net, "host") == 0;
    if (!*network && strcmp(net, "none") != 0)
        return sv_usage_error(call, err, "--net is 'host' or 'none', not '%s'", net);
    return 0;
}

static void read_paths(const sv_call *call, const char *option, sv_strings *paths)
{
    SV_AUTO(sv_strings) typed = {0};
    sv_option_values(call, option, &typed);
    for (size_t i = 0; i < typed.count; i++)
        sv_strings_take(paths, sv_call_host_path(call, typed.items[i]));
}

/* Under --json standard output carries the document alone, so the command's goes with messages. */
static int run_jailed(const sv_call *call, const sv_config *config, const sv_run_options *options,
                      sv_run_ending *ending, sv_error *err)
{
    if (!call->json)
        return sv_session_run(&call->sandbox, config, options, ending, err);
    SV_AUTO_CLOSE int output = fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 0);
    if (output < 0 || dup2(STDERR_FILENO, STDOUT_FILENO) < 0)
        return sv_error_errno(err, errno, "cannot redirect the command's output");
    int result = sv_session_run(&call->sandbox, config, options, ending, err);
    if (dup2(output, STDOUT_FILENO) < 0)
        return sv_error_errno(err, errno, "cannot restore standard output");
    return result;
}

static int run_fitted(sv_call *call, const sv_config *config, sv_run_options options,
                      sv_run_ending *ending, sv_error *err)
{
    SV_AUTO(sv_fitting) fitting = {.sandbox = &call->sandbox};
    SV_AUTO(sv_strings) profiles = {0};
    sv_run_hooks hooks = sv_fitting_hooks(&fitting);
    sv_desk desk = {.sandbox = &call->sandbox,
                    .config = config,
                    .intent = options.intent,
                    .ungated = options.ungated};
    sv_run_service service = sv_desk_service(&desk);
    read_paths(call, "allow-read", &fitting.allow_read);
    sv_option_values(call, "profile", &profiles);
    options.hooks = &hooks;
    options.service = &service;
    options.widened = fitting.allow_read.count || profiles.count;
    if (sv_fitting_open(&fitting, options.argv, &profiles, err) < 0 ||
        sv_call_prepare_view(call, err) < 0)
        return -1;
    int result = run_jailed(call, config, &options, ending, err);
    for (size_t i = 0; i < fitting.notices.count; i++)
        sv_say("%s", fitting.notices.items[i]);
    if (ending->joined && ending->exit_code && fitting.profiles.count)
        sv_say("a run that joins another has only that one's logins; if %s lacked its own, give it "
               "another sandbox with -s",
               fitting.profiles.items[0]);
    return result;
}

static void print_document(cJSON *json, const sv_run_ending *ending)
{
    cJSON_AddNumberToObject(json, "exitCode", ending->exit_code);
    cJSON_AddBoolToObject(json, "joined", ending->joined);
    sv_json_add_optional(json, "signal", ending->signal != 0, ending->signal);
    sv_print_json(json);
}

static int finish_ungated(const sv_call *call, const sv_run_ending *ending, sv_error *err)
{
    SV_AUTO(sv_pending) pending = {0};
    if (!call->json)
        return ending->exit_code;
    if (sv_pending_read(&call->gate, NULL, &pending, err) < 0)
        return -1;
    print_document(sv_pending_json(&pending), ending);
    return ending->exit_code;
}

static void print_report(const sv_call *call, const sv_run_ending *ending,
                         const sv_verdict *verdict)
{
    if (verdict->outcome == SV_OUTCOME_NOTHING && !verdict->candidate.left_behind_count)
        return;
    if (verdict->scored && ending->signal)
        sv_say("the run was interrupted by signal %d, so its change is only scored",
               ending->signal);
    else if (verdict->scored && ending->exit_code)
        sv_say("the command exited with %d, so its change is only scored", ending->exit_code);
    else if (verdict->scored && ending->guest_failed)
        sv_say("a run that joined this one failed or gave --no-gate, so the change is only scored");
    sv_verdict_print_report(stderr, verdict);
    sv_story_print_feedback(stderr, verdict->feedback);
    if (verdict->feedback)
        sv_print_newline(stderr);
    sv_verdict_print_outcome(stderr, call, verdict);
}

/* SentVibe's own failure must not hide behind the command's success. */
static int finish_unjudged(const sv_call *call, const sv_run_ending *ending, const sv_error *err)
{
    bool gate_status = sv_option_given(call, "gate-status") || err->status == SV_EXIT_FAILED;
    sv_say_error(err);
    sv_say("the command's work is kept in sandbox %s", call->sandbox.name);
    if (call->json)
        sv_print_error_json(err);
    return ending->exit_code == 0 && gate_status ? (int)err->status : ending->exit_code;
}

static int finish_gated(const sv_call *call, const sv_run_options *options,
                        const sv_run_ending *ending, sv_error *err)
{
    sv_request request = {.intent = options->intent, .no_network = !options->network};
    SV_AUTO(sv_verdict) verdict = {0};
    bool succeeded = ending->exit_code == 0 && !ending->signal && !ending->guest_failed;
    if ((succeeded ? sv_gate_submit : sv_gate_score)(&call->gate, &request, &verdict, err) < 0)
        return finish_unjudged(call, ending, err);
    if (call->json)
        print_document(sv_verdict_json(&verdict), ending);
    else
        print_report(call, ending, &verdict);
    if (ending->exit_code || !sv_option_given(call, "gate-status"))
        return ending->exit_code;
    /* After a signal that the command caught, even a passing change has not landed. */
    return verdict.outcome == SV_OUTCOME_PASSED ? SV_EXIT_NO : (int)sv_verdict_status(&verdict);
}

static int never_ran(const char *program, const sv_run_ending *ending, sv_error *err)
{
    sv_error_errno(err, ending->exec_errno, "cannot run %s", program);
    err->status = (sv_exit)ending->exit_code;
    if (ending->exec_errno == ENOENT)
        sv_error_remedy(err, "check its name and PATH; the jail has a /tmp of its own, and a "
                             "shell command needs `sh -c`");
    return -1;
}

static int run(sv_call *call, sv_error *err)
{
    SV_AUTO(sv_config) config = {0};
    SV_AUTO(sv_strings) allow_write = {0};
    sv_run_ending ending = {0};
    sv_run_options options = {
        .argv = (const char *const *)call->operands.items,
        .intent = sv_option_value(call, "intent"),
        .allow_write = &allow_write,
        .listener = &call->gate.listener,
        .network_unsaid = !sv_option_given(call, "net"),
        .ungated = sv_option_given(call, "no-gate"),
        .must_gate = sv_option_given(call, "gate-status"),
    };
    bool gated = !options.ungated;
    if (!gated && sv_option_given(call, "gate-status"))
        return sv_usage_error(call, err, "with --no-gate there is no --gate-status to give");
    if (!gated && sv_option_given(call, "gate"))
        return sv_usage_error(call, err, "--gate does not go with --no-gate");
    read_paths(call, "allow-write", &allow_write);
    if (sv_standing_gate_idle(call, &options.gate_idle_ms, err) < 0 ||
        read_network(call, &options.network, err) < 0 ||
        sv_config_load(call->project.fd, &config, err) < 0 || sv_catalog_check(&config, err) < 0 ||
        run_fitted(call, &config, options, &ending, err) < 0)
        return -1;
    if (ending.exec_errno)
        return never_ran(options.argv[0], &ending, err);
    if (ending.gate.promoted)
        sv_say("the standing gate made %zu promotion%s during the run; see `sentvibe history`",
               ending.gate.promoted, sv_plural(ending.gate.promoted));
    return gated && !ending.joined ? finish_gated(call, &options, &ending, err)
                                   : finish_ungated(call, &ending, err);
}

static const sv_option options[] = {
    {"no-gate", 0, NULL, "leave the change pending, without scoring it"},
    {"gate", 0, NULL, "also submit whenever COMMAND's writes go quiet"},
    {"idle", 0, "SECONDS", "with --gate, for how long; 5 unless given"},
    {"gate-status", 0, NULL, "if COMMAND succeeds, exit as `submit` would"},
    {"net", 0, "host|none", "keep the network (the default), or cut it off"},
    {"allow-write", 0, "PATH", "let COMMAND really write PATH; may be repeated"},
    {"allow-read", 0, "PATH", "show a hidden PATH, read-only; may be repeated"},
    {"profile", 0, "NAME", "treat COMMAND as this agent, or as 'none'"},
    {"intent", 0, "TEXT", "say what the change is for"},
    {0},
};

const sv_command sv_command_run = {
    .name = "run",
    .summary = "run a command in a jail, then submit what it changed",
    .usage = "[OPTION...] -- COMMAND [ARG...]",
    .description = "Run COMMAND in a jail, where it sees the project at its usual path and every "
                   "write goes to the sandbox's journal. When it succeeds, its change is scored, "
                   "and promoted from 95 up. After a signal or a non-zero exit it is only scored. "
                   "The report goes to standard error, and the exit status is COMMAND's.",
    .options = options,
    .operand = "a command to run",
    .min_operands = 1,
    .max_operands = SV_ANY_NUMBER,
    .takes_command = true,
    .run = run,
};
