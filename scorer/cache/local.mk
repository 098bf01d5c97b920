libsentvibe_a_SOURCES += \
	scorer/cache/key.c scorer/cache/key.h \
	scorer/cache/runs.c scorer/cache/runs.h \
	scorer/cache/store.c scorer/cache/store.h \
	scorer/cache/surroundings.c scorer/cache/surroundings.h
