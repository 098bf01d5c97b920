libsentvibe_a_SOURCES += \
	gate/git/adopt.c gate/git/adopt.h \
	gate/git/dirs.c gate/git/dirs.h \
	gate/git/follow.c gate/git/follow.h \
	gate/git/import.c gate/git/import.h \
	gate/git/index.c gate/git/index.h \
	gate/git/pins.c gate/git/pins.h \
	gate/git/restart.c gate/git/restart.h \
	gate/git/tips.c gate/git/tips.h \
	gate/git/transfer.c gate/git/transfer.h
