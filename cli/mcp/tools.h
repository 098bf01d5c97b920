/* The tools, as data. Each stands for a command of this program, and its schema, its checks and its
 * argument vector all follow from its row. */
#pragma once

#include "lib/json.h"

/* What an argument is, and so how it reaches the command. */
typedef enum {
    SV_MCP_TEXT,     /* --option=TEXT, or an operand if there is no option */
    SV_MCP_NUMBER,   /* --option=N */
    SV_MCP_FLAG,     /* --option, if true */
    SV_MCP_PATHS,    /* operands */
    SV_MCP_CODE,     /* standard input, with the operand "-" */
    SV_MCP_DOCUMENT, /* a text, in a file that --option names */
    SV_MCP_CASES,    /* a list, as JSON in such a file */
} sv_mcp_kind;

typedef struct {
    const char *name;
    sv_mcp_kind kind;
    const char *option;
    const char *description;
    bool required;
} sv_mcp_parameter;

typedef struct {
    const char *name;
    const char *title;
    const char *description;
    const char *command;                /* NULL for the one that the server answers itself */
    const char *action;                 /* its first operand, or NULL */
    const sv_mcp_parameter *parameters; /* ends in a zeroed one */
    bool lands;                         /* it can alter the real tree */
    void (*tidy)(cJSON *document);      /* drops what a model has no use for; or NULL */
} sv_mcp_tool;

extern const sv_mcp_tool sv_mcp_tools[]; /* ends in a zeroed one */

/* The command line of one call. It starts as {0}. */
typedef struct {
    sv_strings argv;
    sv_buf input;
    sv_buf file; /* for the descriptor SV_MCP_FILE_FD */
} sv_mcp_command;

#define SV_MCP_FILE_FD 3

/* The tool's entry in `tools/list`. */
cJSON *sv_mcp_tool_describe(const sv_mcp_tool *tool);
/* Holds the arguments, an object or NULL, against the tool's parameters. */
int sv_mcp_tool_check(const sv_mcp_tool *tool, const cJSON *arguments, sv_error *err);
/* For arguments that have passed. `options` go to every command. No value can read as an option:
 * each is joined to its own, or follows "--". */
void sv_mcp_command_make(const sv_mcp_tool *tool, const cJSON *arguments, const sv_strings *options,
                         sv_mcp_command *command);
void sv_mcp_command_free(sv_mcp_command *command);
