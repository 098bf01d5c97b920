libsentvibe_a_SOURCES += \
	scorer/evidence/catalog.c scorer/evidence/catalog.h \
	scorer/evidence/compiled.c scorer/evidence/compiled.h \
	scorer/evidence/declarations.c \
	scorer/evidence/embedded.c scorer/evidence/embedded.h \
	scorer/evidence/gaming.c \
	scorer/evidence/hollow.c \
	scorer/evidence/hunks.c scorer/evidence/hunks.h \
	scorer/evidence/judge.c scorer/evidence/judge.h \
	scorer/evidence/judge_files.c \
	scorer/evidence/judge_tests.c \
	scorer/evidence/mutate.c scorer/evidence/mutate.h \
	scorer/evidence/mutate_shell.c \
	scorer/evidence/mutations.c \
	scorer/evidence/needs.c \
	scorer/evidence/performance.c \
	scorer/evidence/probe.c scorer/evidence/probe.h \
	scorer/evidence/readers.c \
	scorer/evidence/repeat.c scorer/evidence/repeat.h \
	scorer/evidence/special_case.c \
	scorer/evidence/steady.c scorer/evidence/steady.h \
	scorer/evidence/suites.c \
	scorer/evidence/timing.c scorer/evidence/timing.h \
	scorer/evidence/unrun.c \
	scorer/evidence/witness.c

check_PROGRAMS += tests/unit/judge tests/unit/witness
TESTS += tests/unit/judge tests/unit/witness
tests_unit_judge_SOURCES = tests/unit/judge.c tests/unit/scene.c tests/unit/scene.h
