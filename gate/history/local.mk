libsentvibe_a_SOURCES += \
	gate/history/history.c gate/history/history.h \
	gate/history/memo.c gate/history/memo.h \
	gate/history/record.c gate/history/record.h \
	gate/history/signals.c gate/history/signals.h \
	gate/history/tally.c gate/history/tally.h

check_PROGRAMS += tests/unit/feedback
TESTS += tests/unit/feedback
