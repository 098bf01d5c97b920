libcli_a_SOURCES += \
	cli/inside/attendant.c cli/inside/attendant.h \
	cli/inside/client.c cli/inside/client.h \
	cli/inside/desk.c cli/inside/desk.h \
	cli/inside/offer.c cli/inside/offer.h \
	cli/inside/wire.c cli/inside/wire.h \
	cli/inside/worker.c cli/inside/worker.h

EXTRA_DIST += contrib/agents/codex.rules
