libcli_a_SOURCES += \
	cli/http/admit.c cli/http/admit.h \
	cli/http/call.c cli/http/call.h \
	cli/http/crowd.c cli/http/crowd.h \
	cli/http/diff.c \
	cli/http/exchange.c cli/http/exchange.h \
	cli/http/fault.c cli/http/fault.h \
	cli/http/gate.c \
	cli/http/journal.c \
	cli/http/pool.c cli/http/pool.h \
	cli/http/routes.c cli/http/routes.h \
	cli/http/sandboxes.c \
	cli/http/server.c cli/http/server.h \
	cli/http/snippets.c \
	cli/http/token.c cli/http/token.h \
	cli/http/values.c \
	cli/http/worker.c cli/http/worker.h
