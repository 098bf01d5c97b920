libsentvibe_a_SOURCES += jail/strict/strict.h
