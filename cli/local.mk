noinst_LIBRARIES += libcli.a
libcli_a_SOURCES = \
	cli/arguments.c \
	cli/arguments.h \
	cli/call.c \
	cli/call.h \
	cli/changes.c \
	cli/changes.h \
	cli/command.h \
	cli/commands.c \
	cli/commands/diff.c \
	cli/commands/discard.c \
	cli/commands/help.c \
	cli/commands/init.c \
	cli/commands/list.c \
	cli/commands/log.c \
	cli/commands/memory.c \
	cli/commands/mount.c \
	cli/commands/promote.c \
	cli/commands/remove.c \
	cli/commands/replay.c \
	cli/commands/resolve.c \
	cli/commands/run.c \
	cli/commands/score.c \
	cli/commands/status.c \
	cli/commands/submit.c \
	cli/commands/unmount.c \
	cli/commands/verify.c \
	cli/help.c \
	cli/help.h \
	cli/output.c \
	cli/output.h \
	cli/report.c \
	cli/report.h

bin_PROGRAMS += sentvibe sentvibe-promote
sentvibe_SOURCES = cli/sentvibe.c
sentvibe_LDADD = libcli.a libsentvibe.a $(DEPS_LIBS) -lm
sentvibe_promote_SOURCES = cli/sentvibe-promote.c
sentvibe_promote_LDADD = $(sentvibe_LDADD)
