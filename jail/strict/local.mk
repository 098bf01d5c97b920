libsentvibe_a_SOURCES += \
	jail/strict/filter.c jail/strict/filter.h \
	jail/strict/meter.c jail/strict/meter.h \
	jail/strict/plan.c \
	jail/strict/root.c jail/strict/root.h \
	jail/strict/strict.c jail/strict/strict.h \
	jail/strict/warden.c jail/strict/warden.h \
	jail/strict/watch.c

check_PROGRAMS += tests/unit/strict
TESTS += tests/unit/strict

# For tests/bench/exec.py, which makes it.
EXTRA_PROGRAMS = tests/bench/filter
