# Built on request: .ci/fuzz builds the first, with clang's libFuzzer. See docs/fuzzing.md.
EXTRA_PROGRAMS += tests/fuzz/fuzz tests/fuzz/stretch
EXTRA_DIST += tests/fuzz/seeds tests/fuzz/dictionary

fuzz_targets = \
	tests/fuzz/bundle.c \
	tests/fuzz/calibrate.c \
	tests/fuzz/fronts.c \
	tests/fuzz/fuzz.c \
	tests/fuzz/fuzz.h \
	tests/fuzz/git.c \
	tests/fuzz/http.c \
	tests/fuzz/jail.c \
	tests/fuzz/lib.c \
	tests/fuzz/memory.c \
	tests/fuzz/promotion.c \
	tests/fuzz/records.c \
	tests/fuzz/scoring.c \
	tests/fuzz/source.c \
	tests/fuzz/state.c \
	tests/fuzz/stored.c

tests_fuzz_fuzz_SOURCES = $(fuzz_targets) tests/fuzz/main.c
tests_fuzz_fuzz_LDADD = $(sentvibe_LDADD)
tests_fuzz_fuzz_LDFLAGS = $(AM_LDFLAGS) -fsanitize=fuzzer
tests_fuzz_stretch_SOURCES = $(fuzz_targets) tests/fuzz/stretch.c
tests_fuzz_stretch_LDADD = $(sentvibe_LDADD)
