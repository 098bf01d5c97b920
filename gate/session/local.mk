libsentvibe_a_SOURCES += \
	gate/session/ahead.c gate/session/ahead.h \
	gate/session/fitting.c gate/session/fitting.h \
	gate/session/mount.c gate/session/mount.h \
	gate/session/mountpoint.c gate/session/mountpoint.h \
	gate/session/party.c gate/session/party.h \
	gate/session/run.c gate/session/run.h \
	gate/session/standing.c gate/session/standing.h \
	gate/session/supervisor.c gate/session/supervisor.h \
	gate/session/terms.c gate/session/terms.h \
	gate/session/veil.c gate/session/veil.h \
	gate/session/views.c gate/session/views.h \
	gate/session/workspace.c gate/session/workspace.h

check_PROGRAMS += tests/unit/workspace
TESTS += tests/unit/workspace
tests_unit_workspace_SOURCES = tests/unit/workspace.c tests/unit/scratch.h
