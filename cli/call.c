#include "cli/call.h"

#include <string.h>
#include <unistd.h>

#include "cli/approval/prompt.h"
#include "cli/arguments.h"
#include "cli/output.h"
#include "lib/path.h"
#include "lib/text.h"

int sv_call_open_project(sv_call *call, sv_error *err)
{
    if (call->project.path)
        return 0;
    return sv_project_open(sv_option_value(call, "directory"), &call->project, err);
}

int sv_call_open_sandbox(sv_call *call, const char *name, sv_sandbox_use use, sv_error *err)
{
    call->gate = (sv_gate){.sandbox = &call->sandbox, .listener = sv_output_listener};
    return sv_sandbox_open(&call->project, name, use, &call->sandbox, err);
}

int sv_call_open_existing(sv_call *call, sv_error *err)
{
    const char *name = sv_option_value(call, "sandbox");
    bool named = name && strcmp(name, SV_SANDBOX_DEFAULT) != 0;
    if (sv_call_open_project(call, err) < 0)
        return -1;
    return sv_call_open_sandbox(call, name, named ? SV_SANDBOX_EXISTING : SV_SANDBOX_CREATE, err);
}

void sv_call_free(sv_call *call)
{
    sv_sandbox_free(&call->sandbox);
    sv_project_free(&call->project);
    sv_strings_free(&call->operands);
    free(call->options);
}

int sv_call_conclude(const sv_call *call, int status, sv_error *err)
{
    if (status >= 0 && sv_output_flush(err) == 0)
        return status;
    sv_say_error(err);
    if (call->json)
        sv_print_error_json(err);
    (void)fflush(stdout);
    /* A failure must never read as a yes. */
    return err->status == SV_EXIT_YES ? SV_EXIT_FAILED : (int)err->status;
}

int sv_call_project_paths(const sv_call *call, sv_strings *paths, sv_error *err)
{
    for (size_t i = 0; i < call->operands.count; i++) {
        char *path;
        if (sv_project_resolve(&call->project, call->operands.items[i], &path, err) < 0)
            return -1;
        sv_strings_take(paths, path);
    }
    return 0;
}

int sv_call_read_pending(const sv_call *call, sv_pending *pending, sv_error *err)
{
    SV_AUTO(sv_strings) paths = {0};
    if (sv_call_project_paths(call, &paths, err) < 0)
        return -1;
    return sv_pending_read(&call->gate, &paths, pending, err);
}

char *sv_call_host_path(const sv_call *call, const char *typed)
{
    const char *start = sv_option_value(call, "directory");
    return start && *typed && *typed != '/' ? sv_path_join(start, typed) : sv_strdup(typed);
}

char *sv_call_suggest(const sv_call *call, const char *program)
{
    const char *start = sv_option_value(call, "directory");
    const char *sandbox = sv_option_value(call, "sandbox");
    sv_buf line = {0};
    sv_buf_add_text(&line, program);
    if (start) {
        SV_AUTO_FREE char *word = sv_text_to_shell(start, "");
        sv_buf_printf(&line, " -C %s", word);
    }
    if (sandbox)
        sv_buf_printf(&line, " -s %s", sandbox);
    return sv_buf_steal(&line);
}

cJSON *sv_call_json(const sv_call *call)
{
    cJSON *json = cJSON_CreateObject();
    sv_json_add_path(json, "project", call->project.path);
    sv_json_add_text(json, "sandbox", call->sandbox.name);
    return json;
}

int sv_call_prepare_view(const sv_call *call, sv_error *err)
{
    SV_AUTO(sv_control_status) view = {0};
    size_t waiting = 0;
    if (sv_control_query(&call->sandbox, &view, err) < 0)
        return -1;
    /* A sandbox in use is about to be joined or refused, and must not be reset under its user. */
    if (!view.pid && sv_pending_refresh(&call->gate, &waiting, err) < 0)
        return -1;
    if (waiting) {
        SV_AUTO_FREE char *status = sv_call_suggest(call, "sentvibe status");
        sv_say("continuing with %zu pending change%s from earlier; see `%s`", waiting,
               sv_plural(waiting), status);
    }
    return sv_output_flush(err);
}

void sv_call_try_recovery(const sv_call *call)
{
    sv_error err;
    if (sv_gate_recover(&call->project, &sv_output_listener, &err) < 0)
        sv_say_error(&err);
}

int sv_call_check_askable(const sv_call *call, sv_error *err)
{
    if (sv_option_given(call, "yes") || isatty(STDIN_FILENO))
        return 0;
    sv_error_set(err, SV_EXIT_USAGE, "%s asks first, and standard input is not a terminal",
                 call->command->name);
    return sv_error_remedy(err, "run it in a terminal, or answer in advance with --yes");
}

int sv_call_confirm(const sv_call *call, const char *question, sv_error *err)
{
    /* Nobody approves what could not be shown. */
    if (sv_call_check_askable(call, err) < 0 || sv_output_flush(err) < 0)
        return -1;
    if (sv_option_given(call, "yes"))
        return 0;
    SV_AUTO(sv_buf) answer = {0};
    if (sv_prompt_ask(&answer, err, "%s [y/N]", question) < 0)
        return -1;
    return sv_prompt_is(&answer, "yes") ? 0 : sv_prompt_decline(err);
}
