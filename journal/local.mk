libsentvibe_a_SOURCES += \
	journal/apply.c journal/apply.h \
	journal/audit.h \
	journal/chain.c journal/chain.h \
	journal/changes.c journal/changes.h \
	journal/compact.c journal/compact.h \
	journal/describe.c \
	journal/edit.c journal/edit.h \
	journal/extents.c journal/extents.h \
	journal/internal.h \
	journal/journal.h \
	journal/links.c \
	journal/load.c \
	journal/mutate.c \
	journal/objects.c journal/objects.h \
	journal/overlay.c journal/overlay.h \
	journal/pin.c \
	journal/prune.c journal/prune.h \
	journal/ranges.c journal/ranges.h \
	journal/reader.c journal/reader.h \
	journal/record.c journal/record.h \
	journal/replay.c \
	journal/rewind.c \
	journal/rewind.h \
	journal/settle.c journal/settle.h \
	journal/survey.c \
	journal/sizes.h \
	journal/tree.c journal/tree.h \
	journal/verify.c \
	journal/write.c

check_PROGRAMS += tests/unit/journal
TESTS += tests/unit/journal
tests_unit_journal_SOURCES = tests/unit/journal.c tests/unit/scratch.h
