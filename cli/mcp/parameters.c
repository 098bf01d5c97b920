/* From a tool's parameters to its schema, and from a call's arguments to a command line. */
#include <limits.h>
#include <string.h>

#include "cli/mcp/tools.h"

/* Far below what execve takes. */
#define MAX_TEXT 16384
#define MAX_PATHS 64

static bool is_text(const cJSON *value)
{
    return cJSON_IsString(value) && strlen(value->valuestring) <= MAX_TEXT;
}

static bool is_string(const cJSON *value)
{
    return cJSON_IsString(value);
}

static bool is_number(const cJSON *value)
{
    return cJSON_IsNumber(value) && value->valuedouble >= 0 && value->valuedouble <= INT_MAX &&
           value->valuedouble == value->valueint;
}

static bool is_flag(const cJSON *value)
{
    return cJSON_IsBool(value);
}

static bool is_list(const cJSON *value)
{
    return cJSON_IsArray(value);
}

static bool is_paths(const cJSON *value)
{
    for (const cJSON *path = value->child; path; path = path->next)
        if (!is_text(path))
            return false;
    return is_list(value) && cJSON_GetArraySize(value) <= MAX_PATHS;
}

#define STRING "{\"type\":\"string\"}"

static const struct {
    bool (*fits)(const cJSON *value);
    const char *wanted;
    const char *schema;
} kinds[] = {
    [SV_MCP_TEXT] = {is_text, "a string of at most 16 KiB", STRING},
    [SV_MCP_NUMBER] = {is_number, "a whole number, from 0", "{\"type\":\"integer\",\"minimum\":0}"},
    [SV_MCP_FLAG] = {is_flag, "true or false", "{\"type\":\"boolean\"}"},
    [SV_MCP_PATHS] = {is_paths, "a list of at most 64 paths",
                      "{\"type\":\"array\",\"items\":" STRING "}"},
    [SV_MCP_CODE] = {is_string, "a string", STRING},
    [SV_MCP_DOCUMENT] = {is_string, "a string", STRING},
    [SV_MCP_CASES] = {is_list, "a list of cases",
                      "{\"type\":\"array\",\"items\":{\"type\":\"object\",\"required\":["
                      "\"expected\"],\"properties\":{\"name\":" STRING ",\"input\":" STRING
                      ",\"expected\":" STRING "}}}"},
};

static void add_schema(const sv_mcp_tool *tool, cJSON *entry)
{
    cJSON *schema = cJSON_AddObjectToObject(entry, "inputSchema");
    sv_json_add_text(schema, "type", "object");
    cJSON *properties = cJSON_AddObjectToObject(schema, "properties");
    cJSON *required = cJSON_AddArrayToObject(schema, "required");
    for (const sv_mcp_parameter *parameter = tool->parameters; parameter->name; parameter++) {
        cJSON *property = cJSON_Parse(kinds[parameter->kind].schema);
        sv_json_add_text(property, "description", parameter->description);
        cJSON_AddItemToObject(properties, parameter->name, property);
        if (parameter->required)
            cJSON_AddItemToArray(required, sv_json_text(parameter->name));
    }
    cJSON_AddFalseToObject(schema, "additionalProperties");
}

cJSON *sv_mcp_tool_describe(const sv_mcp_tool *tool)
{
    cJSON *entry = cJSON_CreateObject();
    sv_json_add_text(entry, "name", tool->name);
    sv_json_add_text(entry, "title", tool->title);
    sv_json_add_text(entry, "description", tool->description);
    add_schema(tool, entry);
    cJSON *hints = cJSON_AddObjectToObject(entry, "annotations");
    cJSON_AddBoolToObject(hints, "readOnlyHint", !tool->lands);
    cJSON_AddBoolToObject(hints, "destructiveHint", tool->lands);
    cJSON_AddFalseToObject(hints, "openWorldHint");
    return entry;
}

/* Models often send null for an argument that they mean to leave out. */
static const cJSON *given(const cJSON *arguments, const sv_mcp_parameter *parameter)
{
    const cJSON *value = cJSON_GetObjectItemCaseSensitive(arguments, parameter->name);
    return cJSON_IsNull(value) ? NULL : value;
}

static int check_name(const sv_mcp_tool *tool, const char *name, sv_error *err)
{
    SV_AUTO(sv_buf) known = {0};
    for (const sv_mcp_parameter *parameter = tool->parameters; parameter->name; parameter++) {
        if (strcmp(name, parameter->name) == 0)
            return 0;
        sv_buf_printf(&known, "%s%s", known.size ? ", " : "", parameter->name);
    }
    sv_error_set(err, SV_EXIT_USAGE, "%s has no argument '%.80s'", tool->name, name);
    return sv_error_remedy(err, "it takes %s", known.size ? known.data : "none");
}

int sv_mcp_tool_check(const sv_mcp_tool *tool, const cJSON *arguments, sv_error *err)
{
    const cJSON *value;
    cJSON_ArrayForEach(value, arguments) if (check_name(tool, value->string, err) < 0) return -1;
    for (const sv_mcp_parameter *parameter = tool->parameters; parameter->name; parameter++) {
        value = given(arguments, parameter);
        if (value ? !kinds[parameter->kind].fits(value) : parameter->required)
            return sv_error_set(err, SV_EXIT_USAGE, "%s needs '%s' to be %s", tool->name,
                                parameter->name, kinds[parameter->kind].wanted);
    }
    return 0;
}

static void add_argument(const sv_mcp_parameter *parameter, const cJSON *value,
                         sv_mcp_command *command, sv_strings *operands)
{
    const char *option = parameter->option;
    switch (parameter->kind) {
    case SV_MCP_TEXT:
        if (option)
            sv_strings_take(&command->argv, sv_format("--%s=%s", option, value->valuestring));
        else
            sv_strings_add(operands, value->valuestring);
        break;
    case SV_MCP_NUMBER:
        sv_strings_take(&command->argv, sv_format("--%s=%d", option, value->valueint));
        break;
    case SV_MCP_FLAG:
        if (cJSON_IsTrue(value))
            sv_strings_take(&command->argv, sv_format("--%s", option));
        break;
    case SV_MCP_PATHS:
        for (const cJSON *path = value->child; path; path = path->next)
            sv_strings_add(operands, path->valuestring);
        break;
    case SV_MCP_CODE:
        sv_buf_add_text(&command->input, value->valuestring);
        sv_strings_add(operands, "-");
        break;
    case SV_MCP_DOCUMENT:
    case SV_MCP_CASES: {
        SV_AUTO_FREE char *list = cJSON_IsString(value) ? NULL : sv_json_print(value);
        sv_buf_add_text(&command->file, list ?: value->valuestring);
        sv_strings_take(&command->argv, sv_format("--%s=/proc/self/fd/%d", option, SV_MCP_FILE_FD));
    }
    }
}

void sv_mcp_command_make(const sv_mcp_tool *tool, const cJSON *arguments, const sv_strings *options,
                         sv_mcp_command *command)
{
    SV_AUTO(sv_strings) operands = {0};
    sv_strings_add(&command->argv, "sentvibe");
    sv_strings_add(&command->argv, tool->command);
    for (size_t i = 0; i < options->count; i++)
        sv_strings_add(&command->argv, options->items[i]);
    sv_strings_add(&operands, "--");
    if (tool->action)
        sv_strings_add(&operands, tool->action);
    for (const sv_mcp_parameter *parameter = tool->parameters; parameter->name; parameter++)
        if (given(arguments, parameter))
            add_argument(parameter, given(arguments, parameter), command, &operands);
    for (size_t i = 0; i < operands.count; i++)
        sv_strings_add(&command->argv, operands.items[i]);
}

void sv_mcp_command_free(sv_mcp_command *command)
{
    sv_strings_free(&command->argv);
    sv_buf_free(&command->input);
    sv_buf_free(&command->file);
}
