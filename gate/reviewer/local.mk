libsentvibe_a_SOURCES += \
	gate/reviewer/reviewer.h \
	lib/hook.c lib/hook.h
