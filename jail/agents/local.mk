libsentvibe_a_SOURCES += \
	jail/agents/document.c jail/agents/document.h \
	jail/agents/keeper.c jail/agents/keeper.h \
	jail/agents/login.c jail/agents/login.h \
	jail/agents/mirror.c jail/agents/mirror.h \
	jail/agents/profile.c jail/agents/profile.h \
	jail/agents/table.c

check_PROGRAMS += tests/unit/agents
TESTS += tests/unit/agents
