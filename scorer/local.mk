libsentvibe_a_SOURCES += \
	scorer/catalog.c scorer/catalog.h \
	scorer/feedback.c scorer/feedback.h \
	scorer/input.h \
	scorer/report.c scorer/report.h \
	scorer/report_json.c \
	scorer/sarif.c scorer/sarif.h \
	scorer/score.c scorer/score.h \
	scorer/steps.h

check_PROGRAMS += tests/unit/report
TESTS += tests/unit/report
