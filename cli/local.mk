noinst_LIBRARIES += libcli.a
libcli_a_SOURCES = \
	cli/arguments.c cli/arguments.h \
	cli/audit.c cli/audit.h \
	cli/call.c cli/call.h \
	cli/changes.c cli/changes.h \
	cli/command.h \
	cli/commands.c \
	cli/flow.c cli/flow.h \
	cli/help.c cli/help.h \
	cli/output.c cli/output.h \
	cli/progress.c cli/progress.h \
	cli/records.c cli/records.h \
	cli/report.c cli/report.h \
	cli/sarif.c cli/sarif.h \
	cli/scorecard.c cli/scorecard.h \
	cli/scoring.c cli/scoring.h \
	cli/snippet.c cli/snippet.h \
	cli/standing.c cli/standing.h \
	cli/story.c cli/story.h

bin_PROGRAMS += sentvibe sentvibe-promote
sentvibe_SOURCES = cli/sentvibe.c
sentvibe_LDADD = libcli.a libsentvibe.a $(DEPS_LIBS) -lm
sentvibe_promote_SOURCES = cli/sentvibe-promote.c
sentvibe_promote_LDADD = $(sentvibe_LDADD)
