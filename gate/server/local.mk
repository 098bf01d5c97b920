libsentvibe_a_SOURCES += \
	gate/server/confine.c gate/server/confine.h \
	gate/server/control.c gate/server/control.h \
	gate/server/serve.c gate/server/serve.h \
	gate/server/server.c gate/server/server.h \
	gate/server/warm.c gate/server/warm.h \
	gate/server/wire.c gate/server/wire.h
