libsentvibe_a_SOURCES += \
	jail/aliases.c jail/aliases.h \
	jail/appetite.c jail/appetite.h \
	jail/confine.c \
	jail/device.c jail/device.h \
	jail/environment.c jail/environment.h \
	jail/init.c \
	jail/inside.h \
	jail/interrupt.c jail/interrupt.h \
	jail/jail.c jail/jail.h \
	jail/job.c jail/job.h \
	jail/layout.c jail/layout.h \
	jail/links.c jail/links.h \
	jail/message.c \
	jail/mount.c jail/mount.h \
	jail/obstacle.c \
	jail/obstacle.h \
	jail/places.c \
	jail/policy.c jail/policy.h \
	jail/probe.c \
	jail/probe.h \
	jail/relay.c jail/relay.h \
	jail/screen.c jail/screen.h \
	jail/seccomp.c \
	jail/secrets.c jail/secrets.h \
	jail/streams.c jail/streams.h \
	jail/terminal.c jail/terminal.h \
	jail/yard.c jail/yard.h

check_PROGRAMS += tests/unit/job
TESTS += tests/unit/job
check_PROGRAMS += tests/unit/seccomp
TESTS += tests/unit/seccomp
EXTRA_DIST += tests/jail-terminal.py
