libsentvibe_a_SOURCES += lib/error.c lib/error.h
