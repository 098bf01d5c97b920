/* The tool calls that have been accepted and not yet answered. A few run at once, and the others
 * wait in the order in which they came. */
#pragma once

#include "cli/mcp/child.h"
#include "cli/mcp/rpc.h"
#include "cli/mcp/shelf.h"

#define SV_MCP_MAX_RUNNING 4
#define SV_MCP_MAX_CALLS 64
#define SV_MCP_CALL_FDS (SV_MCP_MAX_RUNNING * SV_MCP_CHILD_FDS)

typedef struct sv_mcp_call sv_mcp_call;

/* It starts as {0}, but for `options`. */
typedef struct {
    const sv_strings *options; /* for every command */
    sv_mcp_call *first;
    sv_mcp_shelf shelf;
} sv_mcp_calls;

/* Answers at once or later. A fault in the arguments is a result with `isError`, which a model gets
 * to read. `progress_token` may be NULL. Nothing is taken over. */
void sv_mcp_calls_add(sv_mcp_calls *calls, const sv_rpc_caller *caller, const sv_mcp_tool *tool,
                      const cJSON *arguments, const cJSON *progress_token);
/* Whether a call with this id still awaits its answer. */
bool sv_mcp_calls_have(const sv_mcp_calls *calls, const cJSON *id);
/* That call gets no answer. An unknown id is passed over. */
void sv_mcp_calls_cancel(sv_mcp_calls *calls, const cJSON *id);

/* Starts, reports on and answers whatever is due. Then says what to wait for, and returns the most
 * milliseconds to wait, or -1. */
int sv_mcp_calls_advance(sv_mcp_calls *calls, struct pollfd fds[SV_MCP_CALL_FDS]);
void sv_mcp_calls_free(sv_mcp_calls *calls);
