# The sources and tests of this folder.
libsentvibe_a_SOURCES += gate/guide/guide.h
