# One non-recursive build. Each folder adds its files in its own local.mk.
AM_CPPFLAGS = -D_GNU_SOURCE -iquote $(top_srcdir) -include config.h -I$(top_srcdir)/lib/lazy \
	$(DEPS_CFLAGS) $(CMOCKA_CFLAGS)
AM_CFLAGS = -std=gnu11 -pthread $(WARN_CFLAGS)
AM_LDFLAGS = -Wl,--as-needed
ARFLAGS = cr

noinst_LIBRARIES = libsentvibe.a
libsentvibe_a_SOURCES =
LDADD = libsentvibe.a $(DEPS_LIBS) $(CMOCKA_LIBS) -lm

bin_PROGRAMS =
check_PROGRAMS =
TESTS =
EXTRA_DIST = LICENSE README README.md contrib docs

dist_man_MANS = man/sentvibe.1 man/sentvibe-promote.1 man/sentvibe-config.5
dist_doc_DATA = README.md CONTRIBUTING.md
dist_pkgdata_SCRIPTS = contrib/ci/gate-agent

include cli/local.mk
include lib/local.mk
include journal/local.mk
include fuse/local.mk
include jail/local.mk
include jail/agents/local.mk
include jail/strict/local.mk
include jail/snippet/local.mk
include scorer/local.mk
include scorer/source/local.mk
include scorer/rules/local.mk
include scorer/checks/local.mk
include scorer/evidence/local.mk
include scorer/memory/local.mk
include scorer/cache/local.mk
include scorer/reviewer/local.mk
include gate/local.mk
include gate/server/local.mk
include gate/session/local.mk
include gate/promotion/local.mk
include gate/gc/local.mk
include gate/undo/local.mk
include gate/git/local.mk
include gate/past/local.mk
include gate/doctor/local.mk
include gate/calibrate/local.mk
include gate/watch/local.mk
include gate/history/local.mk
include gate/reviewer/local.mk
include gate/guide/local.mk
include journal/bundle/local.mk
include cli/commands/local.mk
include cli/approval/local.mk
include cli/completion/local.mk
include cli/inside/local.mk
include cli/mcp/local.mk
include cli/http/local.mk
include cli/page/local.mk
include tests/local.mk
include tests/fuzz/local.mk

# The pages link to one another and into contrib/, so they keep their places.
nobase_doc_DATA = LICENSE contrib/agents/AGENTS.md contrib/agents/claude.json \
	contrib/agents/codex.rules contrib/agents/codex.toml contrib/agents/gemini.json \
	contrib/agents/opencode.json contrib/ci/github.yml
pages = $(srcdir)/docs/*.md $(srcdir)/docs/*.png $(srcdir)/docs/*.yaml

apparmordir = $(pkgdatadir)/apparmor
apparmor_DATA = contrib/apparmor/sentvibe

# systemd looks here for the prefixes /usr, /usr/local and ~/.local alike.
userunitdir = $(datadir)/systemd/user
unit = $(DESTDIR)$(userunitdir)/sentvibe@.service

install-data-local:
	$(MKDIR_P) '$(DESTDIR)$(docdir)/docs' '$(DESTDIR)$(userunitdir)'
	$(INSTALL_DATA) $(pages) '$(DESTDIR)$(docdir)/docs'
	program=$$(printf %s '$(bindir)/sentvibe' | sed 's/[&|]/\\&/g; s/%/%%/g') && \
		sed "s|@PROGRAM@|$$program|" $(srcdir)/contrib/systemd/sentvibe@.service.in >'$(unit)'
	chmod 644 '$(unit)'

uninstall-local:
	rm -f '$(unit)'
	for page in $(pages); do rm -f '$(DESTDIR)$(docdir)/docs'/"$${page##*/}"; done

# Only directories that are ours alone, and only if they are empty.
uninstall-hook:
	for dir in '$(DESTDIR)$(docdir)' '$(DESTDIR)$(pkgdatadir)'; do \
		test ! -d "$$dir" || find "$$dir" -type d -empty -delete || exit; \
	done

# For clang-tidy, which runs in the source directory.
print-compile-flags:
	@echo -iquote . $(DEFS) $(AM_CPPFLAGS) $(AM_CFLAGS)

.PHONY: check-programs list-unit-tests print-compile-flags
