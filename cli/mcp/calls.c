#include "cli/mcp/calls.h"

#include "cli/output.h"
#include "lib/clock.h"
#include "lib/text.h"

/* Clients that time a call out start afresh with each report. */
#define REPORT_MS 2000

struct sv_mcp_call {
    sv_mcp_call *next;
    sv_rpc_caller caller;
    const sv_mcp_tool *tool;
    sv_mcp_command command;
    sv_mcp_child child;
    bool cancelled;
    cJSON *progress_token; /* or NULL */
    int reports;
    int64_t reported_ms;
};

/* Takes the document over. Its text is for clients that pass on nothing else. */
static void answer(const sv_rpc_caller *caller, cJSON *document)
{
    SV_AUTO_FREE char *text = sv_json_print(document);
    cJSON *result = cJSON_CreateObject();
    cJSON *block = sv_json_append_object(cJSON_AddArrayToObject(result, "content"));
    sv_json_add_text(block, "type", "text");
    sv_json_add_text(block, "text", text);
    /* A held change and a failed snippet are answers. A snippet's "error" is a text. */
    cJSON_AddBoolToObject(result, "isError",
                          cJSON_IsObject(cJSON_GetObjectItem(document, "error")));
    cJSON_AddItemToObject(result, "structuredContent", document);
    sv_rpc_answer(caller, result);
}

static void answer_error(const sv_rpc_caller *caller, const sv_error *err)
{
    cJSON *document = cJSON_CreateObject();
    sv_error_describe(err, document);
    answer(caller, document);
}

static int read_more(const sv_mcp_calls *calls, const sv_rpc_caller *caller, const cJSON *arguments,
                     sv_error *err)
{
    cJSON *page = NULL;
    if (sv_mcp_shelf_read(&calls->shelf, (int)sv_json_get_number(arguments, "result", 0),
                          sv_json_get_text(arguments, "at"),
                          (size_t)sv_json_get_number(arguments, "offset", 0), &page, err) < 0)
        return -1;
    answer(caller, page);
    return 0;
}

static int enqueue(sv_mcp_calls *calls, const sv_rpc_caller *caller, const sv_mcp_tool *tool,
                   const cJSON *arguments, const cJSON *progress_token, sv_error *err)
{
    sv_mcp_call **link = &calls->first;
    size_t count = 0;
    for (; *link; link = &(*link)->next)
        count++;
    if (count == SV_MCP_MAX_CALLS) {
        sv_error_set(err, SV_EXIT_NO, "%d calls are under way already", SV_MCP_MAX_CALLS);
        return sv_error_remedy(err, "wait for their answers, and call again");
    }
    sv_mcp_call *call = *link = sv_alloc(sizeof *call);
    call->caller = (sv_rpc_caller){cJSON_Duplicate(caller->id, false), caller->stateless};
    call->tool = tool;
    call->progress_token = cJSON_Duplicate(progress_token, false);
    call->reported_ms = sv_time_monotonic_ms();
    sv_mcp_command_make(tool, arguments, calls->options, &call->command);
    return 0;
}

void sv_mcp_calls_add(sv_mcp_calls *calls, const sv_rpc_caller *caller, const sv_mcp_tool *tool,
                      const cJSON *arguments, const cJSON *progress_token)
{
    sv_error err = {0};
    if (sv_mcp_tool_check(tool, arguments, &err) < 0 ||
        (tool->command ? enqueue(calls, caller, tool, arguments, progress_token, &err)
                       : read_more(calls, caller, arguments, &err)) < 0)
        answer_error(caller, &err);
}

static sv_mcp_call *find(const sv_mcp_calls *calls, const cJSON *id)
{
    sv_mcp_call *call = calls->first;
    while (call && (call->cancelled || !cJSON_Compare(call->caller.id, id, true)))
        call = call->next;
    return call;
}

bool sv_mcp_calls_have(const sv_mcp_calls *calls, const cJSON *id)
{
    return find(calls, id) != NULL;
}

void sv_mcp_calls_cancel(sv_mcp_calls *calls, const cJSON *id)
{
    sv_mcp_call *call = find(calls, id);
    if (!call)
        return;
    call->cancelled = true;
    sv_mcp_child_stop(&call->child);
}

static void report(sv_mcp_call *call, bool news)
{
    int64_t now = sv_time_monotonic_ms();
    if (!call->progress_token || call->cancelled || (!news && now - call->reported_ms < REPORT_MS))
        return;
    call->reported_ms = now;
    cJSON *params = cJSON_CreateObject();
    cJSON_AddItemToObject(params, "progressToken", sv_rpc_echo(call->progress_token));
    cJSON_AddNumberToObject(params, "progress", ++call->reports);
    sv_json_add_text(params, "message",
                     call->child.said ?: (call->child.pid ? "working" : "waiting for its turn"));
    sv_rpc_notify("notifications/progress", params);
}

static void finish(sv_mcp_calls *calls, sv_mcp_call *call)
{
    SV_AUTO_JSON cJSON *document = NULL;
    sv_error err = {0};
    int result = sv_mcp_child_finish(&call->child, &document, &err);
    if (call->cancelled)
        return;
    if (result < 0) {
        answer_error(&call->caller, &err);
        return;
    }
    if (call->tool->tidy)
        call->tool->tidy(document);
    answer(&call->caller, sv_mcp_shelf_fit(&calls->shelf, SV_STEAL(document)));
}

/* Returns whether the call is over. */
static bool advance(sv_mcp_calls *calls, sv_mcp_call *call, bool has_room)
{
    sv_error err = {0};
    if (!call->child.pid && call->cancelled)
        return true;
    if (!call->child.pid && has_room &&
        sv_mcp_child_start(&call->child, &call->command, &err) < 0) {
        answer_error(&call->caller, &err);
        return true;
    }
    if (call->child.pid && sv_mcp_child_has_ended(&call->child)) {
        finish(calls, call);
        return true;
    }
    report(call, call->child.pid && sv_mcp_child_listen(&call->child));
    return false;
}

static void remove_call(sv_mcp_call **link)
{
    sv_mcp_call *call = *link;
    *link = call->next;
    cJSON_Delete(call->caller.id);
    cJSON_Delete(call->progress_token);
    sv_mcp_command_free(&call->command);
    sv_mcp_child_free(&call->child);
    free(call);
}

int sv_mcp_calls_advance(sv_mcp_calls *calls, struct pollfd fds[SV_MCP_CALL_FDS])
{
    size_t running = 0;
    int timeout = -1;
    for (int i = 0; i < SV_MCP_CALL_FDS; i++)
        fds[i] = (struct pollfd){.fd = -1};
    /* Calls start in order, so all that run come before any that waits. */
    for (sv_mcp_call **link = &calls->first; *link;) {
        sv_mcp_call *call = *link;
        if (advance(calls, call, running < SV_MCP_MAX_RUNNING)) {
            remove_call(link);
            continue;
        }
        if (call->child.pid)
            sv_mcp_child_watch(&call->child, &fds[SV_MCP_CHILD_FDS * running++]);
        if (call->progress_token)
            timeout = REPORT_MS / 4;
        link = &call->next;
    }
    return timeout;
}

void sv_mcp_calls_free(sv_mcp_calls *calls)
{
    while (calls->first)
        remove_call(&calls->first);
    sv_mcp_shelf_free(&calls->shelf);
}
