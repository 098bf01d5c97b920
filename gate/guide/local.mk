# The sources and tests of this folder.
libgate_a_SOURCES += gate/guide/guide.h
