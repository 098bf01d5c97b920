/* The Model Context Protocol, in its revisions with a handshake and in those where each request
 * names its own. Nothing of a handshake needs remembering, so both kinds can be mixed. */
#pragma once

#include "cli/mcp/calls.h"

/* Acts on one line of input, which ends in a NUL. */
void sv_mcp_receive(sv_mcp_calls *calls, const char *line, size_t size);
