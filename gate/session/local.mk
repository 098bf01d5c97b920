libsentvibe_a_SOURCES += gate/session/mount.h gate/session/run.h gate/session/workspace.h
