libsentvibe_a_SOURCES += \
	scorer/feedback.c scorer/feedback.h \
	scorer/input.h \
	scorer/report.c scorer/report.h \
	scorer/report_json.c \
	scorer/score.c scorer/score.h \
	scorer/steps.h

check_PROGRAMS += tests/unit/report
TESTS += tests/unit/report
