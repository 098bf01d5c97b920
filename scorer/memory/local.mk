libsentvibe_a_SOURCES += \
	scorer/memory/catalog.c scorer/memory/catalog.h \
	scorer/memory/decisions.c \
	scorer/memory/history.c \
	scorer/memory/memory.c scorer/memory/memory.h
