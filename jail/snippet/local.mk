libsentvibe_a_SOURCES += \
	jail/snippet/cases.c jail/snippet/cases.h \
	jail/snippet/language.c jail/snippet/language.h \
	jail/snippet/launch.c jail/snippet/launch.h \
	jail/snippet/outcome.c jail/snippet/outcome.h \
	jail/snippet/runtime.c jail/snippet/runtime.h \
	jail/snippet/shim.c jail/snippet/shim.h \
	jail/snippet/snippet.c jail/snippet/snippet.h \
	jail/snippet/source.c jail/snippet/source.h \
	jail/snippet/trace.c jail/snippet/trace.h

# What goes into the jail beside a snippet is built in: guests/runner.js becomes sv_guest_runner.
snippet_guests = \
	jail/snippet/guests/crash.c.in \
	jail/snippet/guests/runner.js \
	jail/snippet/guests/sitecustomize.py \
	jail/snippet/guests/stack.go
EXTRA_DIST += $(snippet_guests)
nodist_libsentvibe_a_SOURCES = jail/snippet/guests.c
MOSTLYCLEANFILES = jail/snippet/guests.c

jail/snippet/guests.c: $(snippet_guests)
	$(AM_V_GEN)$(MKDIR_P) jail/snippet && { \
		echo '#include "jail/snippet/language.h"'; \
		for file in $(snippet_guests); do \
			name=$${file##*/}; \
			echo "const char sv_guest_$${name%%.*}[] = {"; \
			od -An -v -tu1 "$(srcdir)/$$file" | sed 's/[0-9][0-9]*/&,/g'; \
			echo '0};'; \
		done; } >$@.new && mv $@.new $@

check_PROGRAMS += tests/unit/snippet
TESTS += tests/unit/snippet
