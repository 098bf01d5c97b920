libcli_a_SOURCES += \
	cli/mcp/calls.c cli/mcp/calls.h \
	cli/mcp/child.c cli/mcp/child.h \
	cli/mcp/parameters.c \
	cli/mcp/protocol.c cli/mcp/protocol.h \
	cli/mcp/rpc.c cli/mcp/rpc.h \
	cli/mcp/server.c cli/mcp/server.h \
	cli/mcp/shelf.c cli/mcp/shelf.h \
	cli/mcp/tools.c cli/mcp/tools.h
EXTRA_DIST += tests/mcp-client.js
