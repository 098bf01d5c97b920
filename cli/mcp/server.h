/* The MCP server on standard input and output. It opens neither a project nor the state. */
#pragma once

#include "lib/buf.h"

/* Serves until the input has ended and every call is answered, or until nobody reads the output.
 * `options` go to every command that it runs. */
int sv_mcp_serve(const sv_strings *options, sv_error *err);
