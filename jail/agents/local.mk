libsentvibe_a_SOURCES +=
