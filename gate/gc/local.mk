libsentvibe_a_SOURCES += \
	gate/gc/gc.c gate/gc/gc.h \
	gate/gc/janitor.c
