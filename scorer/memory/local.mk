libsentvibe_a_SOURCES += \
	scorer/memory/catalog.c scorer/memory/catalog.h \
	scorer/memory/commits.c \
	scorer/memory/decisions.c \
	scorer/memory/history.c \
	scorer/memory/imprint.c scorer/memory/imprint.h \
	scorer/memory/lineage.c scorer/memory/lineage.h \
	scorer/memory/memory.c scorer/memory/memory.h \
	scorer/memory/precedent.c \
	scorer/memory/repository.c scorer/memory/repository.h \
	scorer/memory/search.c scorer/memory/search.h \
	scorer/memory/splice.c scorer/memory/splice.h \
	scorer/memory/words.c scorer/memory/words.h \
	scorer/memory/work.c scorer/memory/work.h

check_PROGRAMS += tests/unit/memory
TESTS += tests/unit/memory
tests_unit_memory_SOURCES = tests/unit/memory.c tests/unit/scene.c tests/unit/scene.h
