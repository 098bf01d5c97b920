/* The routes that say where sandboxes stand. */
#include "gate/sandboxes.h"

#include <string.h>

#include "cli/http/call.h"
#include "gate/history/history.h"
#include "gate/past/latest.h"
#include "gate/pending.h"
#include "gate/undo/target.h"
#include "lib/clock.h"
#include "lib/text.h"

int sv_http_token(sv_http_call *call, SV_UNUSED sv_error *err)
{
    call->answer = cJSON_CreateObject();
    sv_token_claims_describe(&call->request->claims, &call->project, call->answer);
    cJSON *routes = cJSON_AddArrayToObject(call->answer, "routes");
    for (const sv_http_route *route = sv_http_routes; route->path; route++) {
        if (route->role > call->request->claims.role)
            continue;
        cJSON *json = sv_json_append_object(routes);
        sv_json_add_text(json, "method", route->method);
        sv_json_add_text(json, "path", route->path);
        sv_json_add_text(json, "role", sv_bearer_names[route->role]);
    }
    return 0;
}

/* A sandbox that is damaged, or removed just now, has a fault and does not spoil the list. */
static cJSON *summarize(const sv_http_call *call, const char *name)
{
    SV_AUTO(sv_sandbox) sandbox = {0};
    SV_AUTO(sv_summary) summary = {0};
    const sv_gate gate = {.sandbox = &sandbox, .listener = call->gate.listener};
    sv_error fault;
    if (sv_sandbox_open(&call->project, name, SV_SANDBOX_EXISTING, &sandbox, &fault) < 0 ||
        sv_summary_read(&gate, &summary, &fault) < 0)
        summary = (sv_summary){.name = sv_strdup(name), .fault = sv_strdup(fault.message)};
    cJSON *json = sv_summary_json(&summary);
    (void)sv_latest_describe(&sandbox, sv_json_get_text(json, "candidate"), summary.conflicts > 0,
                             json, &fault);
    return json;
}

int sv_http_list(sv_http_call *call, sv_error *err)
{
    SV_AUTO(sv_strings) names = {0};
    sv_http_page page;
    const char *only = call->request->claims.sandbox;
    if (sv_http_query_page(call, &page, err) < 0 ||
        sv_project_list_sandboxes(&call->project, &names, err) < 0)
        return -1;
    call->answer = cJSON_CreateObject();
    sv_json_add_path(call->answer, "project", call->project.path);
    cJSON *list = cJSON_AddArrayToObject(call->answer, "sandboxes");
    uint64_t total = 0;
    for (size_t i = 0; i < names.count; i++) {
        if (only && strcmp(only, names.items[i]) != 0)
            continue;
        if (total >= page.offset && total < page.offset + page.limit)
            cJSON_AddItemToArray(list, summarize(call, names.items[i]));
        total++;
    }
    sv_http_describe_page(call->answer, page.offset + page.limit, total);
    return 0;
}

/* Without the promotion lock, so only a hint: `undo` looks again. */
static cJSON *describe_undoable(const sv_http_call *call)
{
    SV_AUTO(sv_target) target = {0};
    sv_error ignored;
    if (sv_target_find(&call->project, call->sandbox.name, &target, &ignored) < 0)
        return cJSON_CreateNull();
    const sv_intent *promotion = &target.archive.intent;
    cJSON *json = cJSON_CreateObject();
    sv_json_add_text(json, "promotion", promotion->id);
    sv_json_add_text(json, "promotedAt", sv_time_format((int64_t)promotion->time).text);
    cJSON_AddNumberToObject(json, "changeCount", sv_json_get_number(target.note, "changeCount", 0));
    return json;
}

int sv_http_pending(sv_http_call *call, sv_error *err)
{
    SV_AUTO(sv_pending) pending = {0};
    if (sv_http_open(call, SV_HTTP_ABSENT_FAILS, err) < 0 ||
        sv_pending_read(&call->gate, NULL, &pending, err) < 0)
        return -1;
    call->answer = sv_pending_json(&pending);
    cJSON_AddItemToObject(call->answer, "undoable", describe_undoable(call));
    return sv_latest_describe(&call->sandbox, sv_json_get_text(call->answer, "candidate"),
                              pending.candidate.conflicts > 0, call->answer, err);
}

/* Turns a page that counts from the newest into one that counts from the oldest. */
static int count_back(const sv_sandbox *sandbox, sv_submissions_query *query, sv_error *err)
{
    SV_AUTO_JSON cJSON *first = NULL;
    if (sv_submissions_read(sandbox, &(sv_submissions_query){.limit = 1}, &first, err) < 0)
        return -1;
    size_t total = (size_t)sv_json_get_number(first, "total", 0);
    size_t end = total - SV_MIN(total, query->after);
    query->limit = SV_MIN(query->limit, end);
    query->after = end ? end - query->limit : INT32_MAX;
    return 0;
}

int sv_http_submissions(sv_http_call *call, sv_error *err)
{
    SV_AUTO_JSON cJSON *read = NULL;
    sv_http_page page;
    if (sv_http_query_page(call, &page, err) < 0)
        return -1;
    sv_submissions_query query = {.after = page.offset, .limit = page.limit};
    if (sv_http_query_choice(call, "full", "false", "true", &query.full, err) < 0 ||
        sv_http_open(call, SV_HTTP_ABSENT_FAILS, err) < 0 ||
        (page.newest_first && count_back(&call->sandbox, &query, err) < 0) ||
        sv_submissions_read(&call->sandbox, &query, &read, err) < 0)
        return -1;
    call->answer = cJSON_CreateObject();
    cJSON *list = cJSON_AddArrayToObject(call->answer, "submissions");
    cJSON *items = cJSON_GetObjectItem(read, "submissions");
    for (cJSON *item; (item = cJSON_DetachItemFromArray(items, 0));)
        sv_http_add_in_order(list, item, &page);
    sv_http_describe_page(call->answer, page.offset + page.limit,
                          (uint64_t)sv_json_get_number(read, "total", 0));
    return 0;
}
