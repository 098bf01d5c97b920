# `make check` runs the cmocka programs in TESTS, which each folder lists, and every bats file.
EXTRA_DIST += tests/as-user tests/fixtures tests/bench tests/run tests/suite
EXTRA_DIST += tests/in-root tests/install-check tests/soak

if SANITIZERS
AM_CFLAGS += $(SANITIZER_CFLAGS) -fno-omit-frame-pointer
AM_LDFLAGS += -Wl,--undefined=sv_sanitizer_open_log
libsentvibe_a_SOURCES += tests/sanitizer/log.c
check_PROGRAMS += tests/sanitizer/canary
endif

# Before any test starts, since those that run as another user can only read what is there.
check-local: check-programs
	export SENTVIBE_TEST_DOWNLOADS='$(SENTVIBE_TEST_DOWNLOADS)' && \
		bash -c '. "$$1" && install_node_packages' make $(srcdir)/contrib/setup.bash && \
		$(srcdir)/tests/suite . $(srcdir)/tests/*.bats

AM_DISTCHECK_CONFIGURE_FLAGS = \
	SENTVIBE_TEST_DOWNLOADS="$${SENTVIBE_TEST_DOWNLOADS:-$(abs_top_srcdir)/build}"

check-programs: $(bin_PROGRAMS) $(check_PROGRAMS)

list-unit-tests:
	@echo $(TESTS)

clean-local:
	rm -rf test-logs

dist-hook:
	find $(srcdir)/tests -maxdepth 1 \( -name '*.bats' -o -name '*.bash' -o -name '*.py' \) \
		-exec cp -p -t '$(distdir)/tests' {} +
	chmod -R u+w '$(distdir)'
	find '$(distdir)' -name __pycache__ -prune -exec rm -r {} +
