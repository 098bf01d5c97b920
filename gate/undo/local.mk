libsentvibe_a_SOURCES += \
	gate/undo/holds.c gate/undo/holds.h \
	gate/undo/indexed.c gate/undo/indexed.h \
	gate/undo/loss.c gate/undo/loss.h \
	gate/undo/reject.c \
	gate/undo/reopen.c gate/undo/reopen.h \
	gate/undo/reversal.c gate/undo/reversal.h \
	gate/undo/target.c gate/undo/target.h \
	gate/undo/undo.c gate/undo/undo.h

EXTRA_DIST += tests/promotion-command-sweep
