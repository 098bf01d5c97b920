libsentvibe_a_SOURCES += \
	scorer/catalog.c scorer/catalog.h \
	scorer/faults.c scorer/faults.h \
	scorer/feedback.c scorer/feedback.h \
	scorer/input.h \
	scorer/progress.c scorer/progress.h \
	scorer/question.c \
	scorer/report.c scorer/report.h \
	scorer/report_json.c \
	scorer/sarif.c scorer/sarif.h \
	scorer/score.c scorer/score.h \
	scorer/steps.h \
	scorer/wording.c scorer/wording.h

check_PROGRAMS += tests/unit/report
TESTS += tests/unit/report

dist_man_MANS += man/sentvibe-scoring.7
EXTRA_DIST += man/rules.py
