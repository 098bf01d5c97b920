libsentvibe_a_SOURCES += \
	jail/obstacle.c jail/obstacle.h
