libsentvibe_a_SOURCES += \
	scorer/reviewer/catalog.c scorer/reviewer/catalog.h
