#include "cli/mcp/rpc.h"

#include "cli/output.h"

cJSON *sv_rpc_echo(const cJSON *id)
{
    if (!cJSON_IsNumber(id))
        return cJSON_Duplicate(id, false);
    SV_AUTO_FREE char *digits = sv_format("%.17g", id->valuedouble);
    return cJSON_CreateRaw(digits);
}

static cJSON *start(const sv_rpc_caller *caller)
{
    cJSON *message = cJSON_CreateObject();
    sv_json_add_text(message, "jsonrpc", "2.0");
    /* MCP leaves out an id that JSON-RPC would give as null. */
    if (caller && caller->id)
        cJSON_AddItemToObject(message, "id", sv_rpc_echo(caller->id));
    return message;
}

static void send_message(cJSON *message)
{
    sv_print_json(message);
    fflush(stdout);
}

cJSON *sv_rpc_server_info(void)
{
    cJSON *info = cJSON_CreateObject();
    sv_json_add_text(info, "name", "sentvibe");
    sv_json_add_text(info, "title", "SentVibe");
    sv_json_add_text(info, "version", PACKAGE_VERSION);
    return info;
}

void sv_rpc_answer(const sv_rpc_caller *caller, cJSON *result)
{
    if (caller->stateless) {
        sv_json_add_text(result, "resultType", "complete");
        cJSON_AddItemToObject(cJSON_AddObjectToObject(result, "_meta"),
                              "io.modelcontextprotocol/serverInfo", sv_rpc_server_info());
    }
    cJSON *message = start(caller);
    cJSON_AddItemToObject(message, "result", result);
    send_message(message);
}

void sv_rpc_refuse(const sv_rpc_caller *caller, sv_rpc_code code, const char *message, cJSON *data)
{
    cJSON *response = start(caller);
    cJSON *error = cJSON_AddObjectToObject(response, "error");
    cJSON_AddNumberToObject(error, "code", code);
    sv_json_add_text(error, "message", message);
    if (data)
        cJSON_AddItemToObject(error, "data", data);
    send_message(response);
}

void sv_rpc_notify(const char *method, cJSON *params)
{
    cJSON *message = start(NULL);
    sv_json_add_text(message, "method", method);
    cJSON_AddItemToObject(message, "params", params);
    send_message(message);
}
