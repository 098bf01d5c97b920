libsentvibe_a_SOURCES += \
	lib/buf.c lib/buf.h \
	lib/clock.c lib/clock.h \
	lib/config.c lib/config.h \
	lib/dir.c \
	lib/error.c lib/error.h \
	lib/file.c lib/file.h \
	lib/hash.c lib/hash.h \
	lib/hook.c lib/hook.h \
	lib/json.c lib/json.h \
	lib/json_relaxed.c \
	lib/lazy/archive.h lib/lazy/git2.h lib/lazy/jwt.h lib/lazy/microhttpd.h \
	lib/lazy/lazy.c lib/lazy/lazy.h \
	lib/libgit2.c lib/libgit2.h \
	lib/lock.c lib/lock.h \
	lib/mem.c lib/mem.h \
	lib/mounts.c lib/mounts.h \
	lib/path.c lib/path.h \
	lib/pattern.c lib/pattern.h \
	lib/proc.c lib/proc.h \
	lib/process.c lib/process.h \
	lib/project.c lib/project.h \
	lib/rights.c lib/rights.h \
	lib/sandbox.c lib/sandbox.h \
	lib/settings.c lib/settings.h \
	lib/table.c lib/table.h \
	lib/text.c lib/text.h \
	lib/user.c lib/user.h

check_PROGRAMS += tests/unit/lib
TESTS += tests/unit/lib
tests_unit_lib_SOURCES = tests/unit/lib.c tests/unit/scratch.h
