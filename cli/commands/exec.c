#include <unistd.h>

#include "cli/arguments.h"
#include "cli/output.h"
#include "cli/snippet.h"

static int list_languages(const sv_call *call, sv_error *err)
{
    if (call->operands.count)
        return sv_usage_error(call, err, "--languages takes no file");
    if (sv_snippet_call_enter(call, err) < 0)
        return -1;
    SV_AUTO_JSON cJSON *json = sv_snippet_languages_json();
    if (call->json) {
        sv_print_json(SV_STEAL(json));
        return SV_EXIT_YES;
    }
    const cJSON *entry;
    cJSON_ArrayForEach(entry, cJSON_GetObjectItem(json, "languages"))
        sv_print_line(stdout, SV_PLAIN, "%-11s %-9s %s", sv_json_get_text(entry, "name"),
                      sv_json_get_text(entry, "version") ?: "-",
                      sv_json_get_text(entry, "path") ?: "not installed");
    return SV_EXIT_YES;
}

static void print_outcome(const sv_snippet_outcome *outcome)
{
    const sv_buf *errors = &outcome->errors;
    sv_print_contents(stdout, &outcome->output);
    fflush(stdout);
    sv_print_contents(stderr, errors);
    if (outcome->verdict == SV_SNIPPET_OK)
        return;
    if (errors->size && errors->data[errors->size - 1] != '\n' && !isatty(STDERR_FILENO))
        sv_print_newline(stderr);
    sv_say("%s: %s", sv_snippet_verdict_name(outcome->verdict), outcome->message);
}

static int exec(sv_call *call, sv_error *err)
{
    if (sv_option_given(call, "languages"))
        return list_languages(call, err);
    SV_AUTO(sv_snippet_call) snippet = {0};
    SV_AUTO(sv_snippet_outcome) outcome = {0};
    if (sv_snippet_call_read(call, "input", SV_SNIPPET_MAX_INPUT, &snippet, err) < 0 ||
        sv_snippet_exec(&snippet.request, snippet.data.data, snippet.data.size, &outcome, err) < 0)
        return -1;
    if (call->json)
        sv_print_json(sv_snippet_outcome_json(&outcome));
    else
        print_outcome(&outcome);
    return outcome.verdict == SV_SNIPPET_OK ? SV_EXIT_YES : SV_EXIT_NO;
}

static const sv_option options[] = {
    SV_SNIPPET_OPTIONS,
    {"input", 0, "FILE", "give it FILE as its standard input; - for this one's"},
    {"languages", 0, NULL, "list the languages and their installed runtimes"},
    {0},
};

const sv_command sv_command_exec = {
    .name = "exec",
    .summary = "run an untrusted snippet under strict limits",
    .usage = "--lang LANG [OPTION...] FILE|-\n--languages",
    .description = "Check a snippet's syntax, then run it with no network, no project, no home and "
                   "none of this environment. Exit 0 if it succeeds, and 1 if it fails or meets a "
                   "limit. JavaScript reads its input with readInput() or readLine().",
    .options = options,
    .max_operands = 1,
    .needs = SV_NEEDS_NOTHING,
    .run = exec,
};
