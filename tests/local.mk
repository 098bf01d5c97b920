# `make check` runs the cmocka programs in TESTS, which each folder lists, and every bats file.
EXTRA_DIST += tests/as-user tests/fixtures tests/bench tests/run tests/suite

if SANITIZERS
AM_CFLAGS += -fsanitize=address,undefined -fno-sanitize-recover=all -fno-omit-frame-pointer
AM_LDFLAGS += -Wl,--undefined=sv_sanitizer_open_log
libsentvibe_a_SOURCES += tests/sanitizer/log.c
check_PROGRAMS += tests/sanitizer/canary
endif

check-local: check-programs
	$(srcdir)/tests/suite . $(srcdir)/tests/*.bats

check-programs: $(bin_PROGRAMS) $(check_PROGRAMS)

list-unit-tests:
	@echo $(TESTS)

clean-local:
	rm -rf test-logs

dist-hook:
	find $(srcdir)/tests -maxdepth 1 \( -name '*.bats' -o -name '*.bash' -o -name '*.py' \) \
		-exec cp -p -t '$(distdir)/tests' {} +
