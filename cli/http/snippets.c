/* The routes that run snippets. */
#include <string.h>

#include "cli/http/call.h"
#include "jail/snippet/cases.h"
#include "lib/file.h"
#include "lib/path.h"

#define EXERCISES ".sentvibe/exercises"

static sv_snippet_request request_of(const sv_http_call *call)
{
    const char *code = sv_json_get_text(call->body, "code");
    return (sv_snippet_request){
        .language = sv_json_get_text(call->body, "language"),
        .code = code,
        .code_size = strlen(code),
        .limits = sv_snippet_default_limits,
    };
}

/* An id is one name, and no symlink is followed, so it cannot lead out of the folder. */
static int read_exercise(const sv_http_call *call, const char *id, sv_cases *cases, sv_error *err)
{
    SV_AUTO(sv_buf) text = {0};
    SV_AUTO(sv_veil) veil = {0};
    SV_AUTO_FREE char *name = sv_format("%s.json", id);
    SV_AUTO_FREE char *path = sv_path_join(EXERCISES, name);
    if (!*id || *id == '.' || strchr(id, '/') || !sv_path_name_valid(name))
        return sv_http_fail(err, SV_HTTP_INVALID, "name a file in " EXERCISES ", without .json",
                            "'%s' cannot name an exercise", id);
    if (sv_http_load_veil(call, &veil, err) < 0)
        return -1;
    if (sv_veil_hides_name(&veil, path))
        return sv_http_fail(err, SV_HTTP_FORBIDDEN, NULL, "denyRead hides %s", path);
    int result = sv_file_read(call->project.fd, path, SV_CASES_MAX_SIZE, &text);
    if (result < 0)
        return sv_http_fail(err, SV_HTTP_NOT_FOUND, "an exercise is a regular file of test cases",
                            "cannot read %s: %s", path, strerror(-result));
    return sv_cases_parse(path, sv_buf_text(&text), text.size, cases, err);
}

int sv_http_languages(sv_http_call *call, sv_error *err)
{
    if (sv_http_enter(call, err) < 0)
        return -1;
    call->answer = sv_snippet_languages_json();
    return 0;
}

int sv_http_run(sv_http_call *call, sv_error *err)
{
    SV_AUTO(sv_cases) cases = {0};
    SV_AUTO(sv_snippet_outcome) outcome = {0};
    const sv_snippet_request request = request_of(call);
    const char *id = sv_json_get_text(call->body, "exerciseId");
    const char *input = sv_json_get_text(call->body, "input");
    if (id && read_exercise(call, id, &cases, err) < 0)
        return -1;
    if (!input && cases.count)
        input = cases.items[0].input;
    if (sv_http_enter(call, err) < 0 ||
        sv_snippet_exec(&request, input, input ? strlen(input) : 0, &outcome, err) < 0)
        return -1;
    call->answer = sv_snippet_outcome_json(&outcome);
    return 0;
}

int sv_http_validate(sv_http_call *call, sv_error *err)
{
    SV_AUTO(sv_cases) cases = {0};
    const sv_snippet_request request = request_of(call);
    const char *id = sv_json_get_text(call->body, "exerciseId");
    const cJSON *list = cJSON_GetObjectItemCaseSensitive(call->body, "cases");
    if ((id != NULL) == cJSON_IsArray(list))
        return sv_http_fail(err, SV_HTTP_INVALID, NULL, "give either \"exerciseId\" or \"cases\"");
    int result =
        id ? read_exercise(call, id, &cases, err) : sv_cases_from_json("cases", list, &cases, err);
    if (result < 0 || sv_http_enter(call, err) < 0 || sv_cases_run(&cases, &request, err) < 0)
        return -1;
    call->answer = sv_cases_json(&cases);
    return 0;
}
