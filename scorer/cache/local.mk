libsentvibe_a_SOURCES += \
	scorer/cache/key.c scorer/cache/key.h \
	scorer/cache/runs.c scorer/cache/runs.h \
	scorer/cache/store.c scorer/cache/store.h \
	scorer/cache/surroundings.c scorer/cache/surroundings.h

check_PROGRAMS += tests/unit/cache
TESTS += tests/unit/cache
tests_unit_cache_SOURCES = tests/unit/cache.c tests/unit/scratch.h
