/* One run of this same program. Inside `run` that forwards its command to the gate, and so the
 * server has no more power than the agent has without it. */
#pragma once

#include <poll.h>
#include <sys/types.h>

#include "cli/mcp/tools.h"

#define SV_MCP_CHILD_FDS 2

/* It starts as {0}, and is sent SIGTERM if the server ends first. */
typedef struct {
    pid_t pid; /* 0 until it has started */
    int pidfd;
    int output; /* a file, so that it needs no draining */
    int errors; /* a pipe; -1 once that has ended */
    sv_buf partial;
    char *said; /* its latest line on standard error, or NULL */
} sv_mcp_child;

int sv_mcp_child_start(sv_mcp_child *child, const sv_mcp_command *command, sv_error *err);
/* Says what to wait for. */
void sv_mcp_child_watch(const sv_mcp_child *child, struct pollfd fds[SV_MCP_CHILD_FDS]);
/* Reads what it has said meanwhile, and returns whether that makes a new line. */
bool sv_mcp_child_listen(sv_mcp_child *child);
bool sv_mcp_child_has_ended(const sv_mcp_child *child);
/* Reaps it, and sets *document to the object that it printed. */
int sv_mcp_child_finish(sv_mcp_child *child, cJSON **document, sv_error *err);
/* Asks it to stop. It first clears away what it has made. */
void sv_mcp_child_stop(const sv_mcp_child *child);
void sv_mcp_child_free(sv_mcp_child *child);
