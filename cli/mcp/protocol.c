#include "cli/mcp/protocol.h"

#include <math.h>
#include <string.h>

#include "lib/text.h"

#define META "io.modelcontextprotocol/"
#define CACHE_MS 3600000

/* Newest first. Those after the first have a handshake. */
static const char *const revisions[] = {"2026-07-28", "2025-11-25", "2025-06-18", "2025-03-26",
                                        "2024-11-05"};

static const char instructions[] =
    "Your edits to this project wait in a SentVibe sandbox, and reach the real project only "
    "through its gate. Call guidance before you edit. Edit files with your usual tools. When the "
    "change is whole, call submit with its intent. If it is held, mend what the feedback names and "
    "submit again; never weaken a test to pass. If you cannot, submit with askReview and tell the "
    "user. Only a person can approve or undo a change.";

typedef struct {
    sv_mcp_calls *calls;
    sv_rpc_caller caller;
    const cJSON *params;
} request;

static cJSON *member(const cJSON *object, const char *key)
{
    return cJSON_GetObjectItemCaseSensitive(object, key);
}

static bool is_id(const cJSON *value)
{
    return cJSON_IsString(value) || (cJSON_IsNumber(value) && isfinite(value->valuedouble));
}

static size_t find_revision(const char *name)
{
    size_t i = 0;
    while (i < SV_COUNT(revisions) && strcmp(name, revisions[i]) != 0)
        i++;
    return i;
}

static cJSON *list_revisions(void)
{
    return cJSON_CreateStringArray(revisions, SV_COUNT(revisions));
}

static cJSON *introduce(void)
{
    cJSON *result = cJSON_CreateObject();
    cJSON_AddObjectToObject(cJSON_AddObjectToObject(result, "capabilities"), "tools");
    sv_json_add_text(result, "instructions", instructions);
    return result;
}

static void answer_cacheable(const request *r, cJSON *result)
{
    if (r->caller.stateless) {
        cJSON_AddNumberToObject(result, "ttlMs", CACHE_MS);
        sv_json_add_text(result, "cacheScope", "public");
    }
    sv_rpc_answer(&r->caller, result);
}

static void initialize(request *r)
{
    const char *wanted = sv_json_get_text(r->params, "protocolVersion");
    if (!wanted) {
        sv_rpc_refuse(&r->caller, SV_RPC_INVALID_PARAMS, "protocolVersion is missing", NULL);
        return;
    }
    size_t known = find_revision(wanted) % SV_COUNT(revisions);
    cJSON *result = introduce();
    sv_json_add_text(result, "protocolVersion", revisions[known ?: 1]);
    cJSON_AddItemToObject(result, "serverInfo", sv_rpc_server_info());
    sv_rpc_answer(&r->caller, result);
}

static void discover(request *r)
{
    cJSON *result = introduce();
    cJSON_AddItemToObject(result, "supportedVersions", list_revisions());
    r->caller.stateless = true;
    answer_cacheable(r, result);
}

static void ping(request *r)
{
    sv_rpc_answer(&r->caller, cJSON_CreateObject());
}

static void list_tools(request *r)
{
    cJSON *result = cJSON_CreateObject();
    cJSON *tools = cJSON_AddArrayToObject(result, "tools");
    for (const sv_mcp_tool *tool = sv_mcp_tools; tool->name; tool++)
        cJSON_AddItemToArray(tools, sv_mcp_tool_describe(tool));
    answer_cacheable(r, result);
}

static void call_tool(request *r)
{
    const char *name = sv_json_get_string(r->params, "name");
    const cJSON *arguments = member(r->params, "arguments");
    const cJSON *token = member(member(r->params, "_meta"), "progressToken");
    const sv_mcp_tool *tool = sv_mcp_tools;
    while (tool->name && strcmp(tool->name, name) != 0)
        tool++;
    SV_AUTO_FREE char *unknown = sv_format("there is no tool '%.80s'", name);
    if (!tool->name)
        sv_rpc_refuse(&r->caller, SV_RPC_INVALID_PARAMS, unknown, NULL);
    else if (arguments && !cJSON_IsObject(arguments) && !cJSON_IsNull(arguments))
        sv_rpc_refuse(&r->caller, SV_RPC_INVALID_PARAMS, "arguments must be an object", NULL);
    else
        sv_mcp_calls_add(r->calls, &r->caller, tool, arguments, is_id(token) ? token : NULL);
}

static const struct {
    const char *name;
    void (*serve)(request *r);
} methods[] = {
    {"initialize", initialize}, {"server/discover", discover}, {"ping", ping},
    {"tools/list", list_tools}, {"tools/call", call_tool},
};

/* Returns whether the request can be served. */
static bool agree_revision(request *r)
{
    const cJSON *meta = member(r->params, "_meta");
    const char *wanted = sv_json_get_text(meta, META "protocolVersion");
    if (wanted && find_revision(wanted) == SV_COUNT(revisions)) {
        cJSON *data = cJSON_CreateObject();
        cJSON_AddItemToObject(data, "supported", list_revisions());
        sv_json_add_text(data, "requested", wanted);
        sv_rpc_refuse(&r->caller, SV_RPC_UNSUPPORTED_VERSION, "unsupported protocol version", data);
        return false;
    }
    r->caller.stateless = wanted && find_revision(wanted) == 0;
    if (!r->caller.stateless || cJSON_IsObject(member(meta, META "clientCapabilities")))
        return true;
    sv_rpc_refuse(&r->caller, SV_RPC_INVALID_PARAMS, "_meta lacks " META "clientCapabilities",
                  NULL);
    return false;
}

static void serve(request *r, const char *method)
{
    if (!agree_revision(r))
        return;
    for (size_t i = 0; i < SV_COUNT(methods); i++) {
        if (strcmp(method, methods[i].name) == 0) {
            methods[i].serve(r);
            return;
        }
    }
    SV_AUTO_FREE char *message = sv_format("there is no method '%.80s'", method);
    sv_rpc_refuse(&r->caller, SV_RPC_NO_SUCH_METHOD, message, NULL);
}

/* Why the message is neither a request nor a notification, or NULL. */
static const char *find_fault(const cJSON *message)
{
    const cJSON *id = member(message, "id");
    const cJSON *params = member(message, "params");
    if (!cJSON_IsObject(message))
        return "a message must be one object; batches are not supported";
    if (strcmp(sv_json_get_string(message, "jsonrpc"), "2.0") != 0)
        return "jsonrpc must be \"2.0\"";
    if (id && !is_id(id))
        return "id must be a string or a number";
    if (!sv_json_get_text(message, "method"))
        return "method must be a string";
    return params && !cJSON_IsObject(params) && !cJSON_IsNull(params) ? "params must be an object"
                                                                      : NULL;
}

void sv_mcp_receive(sv_mcp_calls *calls, const char *line, size_t size)
{
    if (strspn(line, " \t\r") == size)
        return;
    bool is_text = strlen(line) == size && sv_text_is_utf8(line, size);
    SV_AUTO_JSON cJSON *message = is_text ? cJSON_ParseWithOpts(line, NULL, true) : NULL;
    cJSON *id = member(message, "id");
    request r = {calls, {.id = is_id(id) ? id : NULL}, member(message, "params")};
    const char *method = sv_json_get_text(message, "method");
    const char *fault = find_fault(message);
    /* A response is never answered, or two peers could go on for ever. */
    if (!method && (member(message, "result") || member(message, "error")))
        return;
    if (!message)
        sv_rpc_refuse(&r.caller, SV_RPC_PARSE_ERROR, "the line is not JSON in UTF-8", NULL);
    else if (fault || !method)
        sv_rpc_refuse(&r.caller, SV_RPC_INVALID_REQUEST, fault, NULL);
    else if (id && sv_mcp_calls_have(calls, id))
        sv_rpc_refuse(&r.caller, SV_RPC_INVALID_REQUEST, "a call with this id is under way", NULL);
    else if (id && sv_json_escapes_nul(line))
        sv_rpc_refuse(&r.caller, SV_RPC_INVALID_PARAMS, "a string cannot hold U+0000", NULL);
    else if (id)
        serve(&r, method);
    else if (strcmp(method, "notifications/cancelled") == 0)
        sv_mcp_calls_cancel(calls, member(r.params, "requestId"));
}
