libsentvibe_a_SOURCES += \
	scorer/catalog.c scorer/catalog.h \
	scorer/feedback.c scorer/feedback.h \
	scorer/input.h \
	scorer/report.c scorer/report.h \
	scorer/report_json.c \
	scorer/sarif.c scorer/sarif.h \
	scorer/score.c scorer/score.h \
	scorer/steps.h

libcli_a_SOURCES += \
	cli/commands/rules.c \
	cli/flow.c cli/flow.h \
	cli/progress.c cli/progress.h \
	cli/sarif.c cli/sarif.h \
	cli/scorecard.c cli/scorecard.h

check_PROGRAMS += tests/unit/report
TESTS += tests/unit/report

dist_man_MANS += man/sentvibe-scoring.7
EXTRA_DIST += man/rules.py
