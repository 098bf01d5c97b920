libsentvibe_a_SOURCES += \
	scorer/rules/memory.c scorer/rules/memory.h \
	scorer/rules/rules.h
