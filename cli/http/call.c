#include "cli/http/call.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#include "lib/text.h"

#define SEE_OPENAPI "docs/openapi.yaml describes every request"

void sv_http_request_free(sv_http_request *request)
{
    free(request->name);
    sv_token_claims_free(&request->claims);
    sv_strings_free(&request->query);
}

static int parse_body(const sv_buf *body, cJSON **json, sv_error *err)
{
    const char *end = NULL;
    if (!body->size) {
        *json = cJSON_CreateObject();
        return 0;
    }
    if (strlen(body->data) != body->size || sv_json_escapes_nul(body->data) ||
        !sv_text_is_utf8(body->data, body->size))
        return sv_http_fail(err, SV_HTTP_INVALID, "send UTF-8 without U+0000",
                            "the body is not text");
    *json = cJSON_ParseWithOpts(body->data, &end, true);
    if (!*json)
        return sv_http_fail(err, SV_HTTP_INVALID, SEE_OPENAPI, "the body is not JSON, at byte %td",
                            end ? end - body->data : 0);
    if (!cJSON_IsObject(*json))
        return sv_http_fail(err, SV_HTTP_INVALID, SEE_OPENAPI, "the body is not a JSON object");
    return 0;
}

static const char *type_name(int types)
{
    if (types == cJSON_String)
        return "a string";
    return types == cJSON_Array ? "a list" : "true or false";
}

/* A reviewer's request may have no stray member: with `path` for `paths`, all would be approved. */
static int check_member(const sv_http_route *route, const cJSON *item, sv_error *err)
{
    const sv_http_member *member = route->members;
    while (member->name && strcmp(member->name, item->string) != 0)
        member++;
    if (!member->name && route->role == SV_BEARER_REVIEWER)
        return sv_http_fail(err, SV_HTTP_INVALID, SEE_OPENAPI, "this route takes no \"%s\"",
                            item->string);
    if (member->name && !cJSON_IsNull(item) && !(item->type & member->types))
        return sv_http_fail(err, SV_HTTP_INVALID, SEE_OPENAPI, "\"%s\" must be %s", member->name,
                            type_name(member->types));
    return 0;
}

static int read_body(sv_http_call *call, const sv_buf *body, sv_error *err)
{
    const sv_http_route *route = call->request->route;
    if (!route->members)
        return 0;
    if (parse_body(body, &call->body, err) < 0)
        return -1;
    for (const cJSON *item = call->body->child; item; item = item->next)
        if (check_member(route, item, err) < 0)
            return -1;
    for (const sv_http_member *member = route->members; member->name; member++) {
        const cJSON *item = cJSON_GetObjectItemCaseSensitive(call->body, member->name);
        if (member->required && (!item || cJSON_IsNull(item)))
            return sv_http_fail(err, SV_HTTP_INVALID, SEE_OPENAPI, "\"%s\" is missing",
                                member->name);
    }
    return 0;
}

static int reopen(const sv_project *project, sv_project *again, sv_error *err)
{
    if (sv_project_open(project->path, again, err) < 0)
        return sv_http_recast(err, SV_HTTP_FAILED);
    if (strcmp(again->state_path, project->state_path) != 0)
        return sv_http_fail(err, SV_HTTP_FAILED, "start `sentvibe serve` again",
                            "%s is no longer the project that was being served", project->path);
    return 0;
}

static void keep_notice(void *call, const char *message)
{
    sv_strings_add(&((sv_http_call *)call)->notices, message);
}

sv_http_fault sv_http_perform(const sv_project *project, const sv_http_request *request,
                              const sv_buf *body, sv_http_call *call)
{
    sv_error err = {0};
    sv_http_fault fault = SV_HTTP_FINE;
    call->request = request;
    call->sandbox = (sv_sandbox){.project = &call->project, .fd = -1};
    call->gate.listener.context = call;
    call->gate.listener.notice = keep_notice;
    if (read_body(call, body, &err) < 0 || reopen(project, &call->project, &err) < 0 ||
        request->route->handle(call, &err) < 0) {
        cJSON_Delete(call->answer);
        call->answer = sv_http_error_json(&err);
        fault = sv_http_fault_of(&err);
    }
    if (call->notices.count)
        sv_json_add_strings(call->answer, "notices", &call->notices);
    return fault;
}

void sv_http_call_free(sv_http_call *call)
{
    cJSON_Delete(call->answer);
    cJSON_Delete(call->body);
    sv_strings_free(&call->notices);
    sv_sandbox_free(&call->sandbox);
    sv_project_free(&call->project);
}

/* A directory that has been removed is empty, and stays so. */
static int stand_in(sv_sandbox *sandbox, sv_error *err)
{
    SV_AUTO_FREE char *path = sv_format("%s/absent.XXXXXX", sandbox->project->state_path);
    if (!mkdtemp(path))
        return sv_error_errno(err, errno, "cannot make %s", path);
    sandbox->fd = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    int reason = errno;
    (void)rmdir(path);
    return sandbox->fd < 0 ? sv_error_errno(err, reason, "cannot open %s", path) : 0;
}

int sv_http_open(sv_http_call *call, sv_http_absence absence, sv_error *err)
{
    sv_sandbox_use use =
        absence == SV_HTTP_ABSENT_IS_MADE ? SV_SANDBOX_CREATE : SV_SANDBOX_EXISTING;
    call->gate.sandbox = &call->sandbox;
    if (sv_sandbox_open(&call->project, call->request->name, use, &call->sandbox, err) == 0)
        return 0;
    /* Only a name that is well formed gets as far as a path. */
    if (err->status != SV_EXIT_USAGE || !call->sandbox.path || use == SV_SANDBOX_CREATE)
        return -1;
    return absence == SV_HTTP_ABSENT_IS_EMPTY ? stand_in(&call->sandbox, err)
                                              : sv_http_recast(err, SV_HTTP_NOT_FOUND);
}

int sv_http_enter(const sv_http_call *call, sv_error *err)
{
    return chdir(call->project.path) < 0
               ? sv_error_errno(err, errno, "cannot enter %s", call->project.path)
               : 0;
}

int sv_http_load_veil(const sv_http_call *call, sv_veil *veil, sv_error *err)
{
    bool sees_all = call->request->claims.role == SV_BEARER_REVIEWER;
    veil->sandbox = &call->sandbox;
    return sees_all ? 0 : sv_veil_load(veil, err);
}
