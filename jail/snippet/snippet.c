/* Syntax is judged only in a jail where none of the snippet runs, so no snippet can forge that
 * verdict. A compiler has such a jail anyway. An interpreter would have to start twice, so there
 * the run itself parses the whole text before it executes any, and the separate check follows only
 * a run that looks as if it ended there.
 */
#include "jail/snippet/snippet.h"

#include <string.h>

#include "jail/snippet/launch.h"
#include "jail/snippet/source.h"
#include "jail/snippet/trace.h"

const sv_strict_limits sv_snippet_default_limits = {
    .time_ms = 5000,
    .memory = 64 << 20,
    .output = 65536,
    .stack = 256 << 10,
    .processes = 32,
    .scratch = 16 << 20,
};

struct sv_snippet {
    sv_launcher launcher;
    sv_strict_limits limits;
    bool checked;
    sv_snippet_outcome rejection; /* its verdict is ok unless there is one */
};

static bool is_rejected(const sv_snippet *snippet)
{
    return snippet->rejection.verdict != SV_SNIPPET_OK;
}

static bool failed(const sv_strict_result *result)
{
    return result->ending != SV_STRICT_EXITED || result->exit_code != 0;
}

/* A compiler that lacks its linker or libraries rejects everything, through no snippet's fault. */
static int prove_checker(const sv_launcher *launcher, sv_error *err)
{
    SV_AUTO(sv_strict_result) result = {0};
    SV_AUTO(sv_buf) least = {0};
    sv_buf_add_text(&least, launcher->language->least ?: "");
    sv_launcher trial = {launcher->language, launcher->runtime, least, {0}};
    int launched = sv_launch_check(&trial, &result, err);
    sv_buf_free(&trial.program);
    if (launched < 0 || !failed(&result))
        return launched;
    const char *said = sv_buf_text(&result.errors);
    sv_error_set(err, SV_EXIT_FAILED, "%s does not work in the jail (status %d): %.*s",
                 launcher->runtime.program, result.exit_code, (int)strcspn(said, "\n"), said);
    return sv_error_remedy(err, "complete its installation, or put another first on PATH");
}

static int check(sv_snippet *snippet, sv_error *err)
{
    sv_launcher *launcher = &snippet->launcher;
    SV_AUTO(sv_strict_result) result = {0};
    snippet->checked = true;
    if (sv_launch_check(launcher, &result, err) < 0)
        return -1;
    if (failed(&result)) {
        sv_trace_tidy(launcher->language, &result.errors);
        bool placed = strstr(sv_buf_text(&result.errors), launcher->language->file);
        if (result.ending == SV_STRICT_EXITED && !placed && prove_checker(launcher, err) < 0)
            return -1;
        sv_snippet_outcome_reject(&snippet->rejection, &result, launcher->language->tool_limits);
    } else if (launcher->language->compiled && !launcher->program.size) {
        return sv_error_set(err, SV_EXIT_FAILED, "%s left no program", launcher->runtime.program);
    }
    return 0;
}

static int prepare(sv_snippet *snippet, const sv_snippet_request *request, sv_error *err)
{
    sv_launcher *launcher = &snippet->launcher;
    if (sv_snippet_language_find(request->language, &launcher->language, err) < 0)
        return -1;
    if (request->code_size > SV_SNIPPET_MAX_CODE) {
        sv_error_set(err, SV_EXIT_USAGE, "the snippet is too long: the limit is 1 MiB");
        return sv_error_remedy(err, "move its data to the input");
    }
    sv_error fault = {0};
    int decoded = sv_source_decode(launcher->language->file, request->code, request->code_size,
                                   &launcher->source, &fault);
    launcher->language = sv_snippet_language_adapt(launcher->language, &launcher->source);
    if (sv_runtime_find(launcher->language, &launcher->runtime, err) < 0)
        return -1;
    if (decoded < 0) {
        SV_AUTO(sv_strict_result) result = {.exit_code = 1};
        sv_buf_printf(&result.errors, "%s; %s\n", fault.message, fault.remedy);
        sv_snippet_outcome_reject(&snippet->rejection, &result, &snippet->limits);
        return 0;
    }
    return launcher->language->compiled ? check(snippet, err) : 0;
}

int sv_snippet_open(const sv_snippet_request *request, sv_snippet **snippet, sv_error *err)
{
    *snippet = sv_alloc(sizeof **snippet);
    (*snippet)->limits = request->limits;
    if (prepare(*snippet, request, err) == 0)
        return 0;
    sv_snippet_close(snippet);
    return -1;
}

static bool may_not_have_parsed(const sv_snippet_language *language, const sv_strict_result *result)
{
    return result->ending == SV_STRICT_EXITED && result->exit_code != 0 && !result->output.size &&
           sv_trace_mentions(&result->errors, language->syntax_signs);
}

int sv_snippet_run(sv_snippet *snippet, const char *input, size_t input_size,
                   sv_snippet_outcome *outcome, sv_error *err)
{
    const sv_launcher *launcher = &snippet->launcher;
    SV_AUTO(sv_strict_result) result = {0};
    *outcome = (sv_snippet_outcome){0};
    if (!is_rejected(snippet) &&
        sv_launch_run(launcher, &snippet->limits, input, input_size, &result, err) < 0)
        return -1;
    if (!snippet->checked && may_not_have_parsed(launcher->language, &result) &&
        check(snippet, err) < 0)
        return -1;
    if (is_rejected(snippet)) {
        sv_snippet_outcome_copy(outcome, &snippet->rejection);
        return 0;
    }
    bool overflowed = sv_trace_explain(launcher, &result);
    sv_snippet_outcome_judge(outcome, &result, overflowed, &snippet->limits);
    return 0;
}

void sv_snippet_close(sv_snippet **snippet)
{
    if (!*snippet)
        return;
    sv_launcher_free(&(*snippet)->launcher);
    sv_snippet_outcome_free(&(*snippet)->rejection);
    free(SV_STEAL(*snippet));
}

int sv_snippet_exec(const sv_snippet_request *request, const char *input, size_t input_size,
                    sv_snippet_outcome *outcome, sv_error *err)
{
    SV_AUTO_SNIPPET sv_snippet *snippet = NULL;
    *outcome = (sv_snippet_outcome){0};
    if (sv_snippet_open(request, &snippet, err) < 0)
        return -1;
    return sv_snippet_run(snippet, input, input_size, outcome, err);
}

/* The first word that is digits and dots, as in "go version go1.22.1 linux/amd64". */
static char *ask_version(const sv_launcher *launcher)
{
    SV_AUTO(sv_strict_result) result = {0};
    sv_error ignored;
    const char *argv[] = {launcher->runtime.program, launcher->language->version_option, NULL};
    if (sv_launch_tool(launcher, argv, &result, &ignored) < 0 || result.exit_code != 0)
        return NULL;
    for (const char *at = sv_buf_text(&result.output); *at;) {
        size_t size = strspn(at, "0123456789.");
        if (size > 2 && memchr(at, '.', size))
            return sv_memdup(at, size);
        at += size ?: 1;
    }
    return NULL;
}

cJSON *sv_snippet_languages_json(void)
{
    cJSON *json = cJSON_CreateObject();
    cJSON *list = cJSON_AddArrayToObject(json, "languages");
    for (const sv_snippet_language *language = sv_snippet_languages; language->name; language++) {
        SV_AUTO(sv_launcher) launcher = {.language = language};
        sv_error ignored;
        bool installed = sv_runtime_find(language, &launcher.runtime, &ignored) == 0;
        SV_AUTO_FREE char *version = installed ? ask_version(&launcher) : NULL;
        cJSON *entry = sv_json_append_object(list);
        sv_json_add_text(entry, "name", language->name);
        cJSON_AddBoolToObject(entry, "installed", installed);
        sv_json_add_path(entry, "path", launcher.runtime.program);
        sv_json_add_text(entry, "version", version);
    }
    return json;
}
