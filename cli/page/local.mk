libcli_a_SOURCES += cli/page/page.c cli/page/page.h

page_files = \
	cli/page/www/api.js \
	cli/page/www/app.js \
	cli/page/www/base.css \
	cli/page/www/behind.js \
	cli/page/www/changes.js \
	cli/page/www/chart.js \
	cli/page/www/checks.js \
	cli/page/www/decide.js \
	cli/page/www/details.css \
	cli/page/www/dialog.js \
	cli/page/www/diff.js \
	cli/page/www/dom.js \
	cli/page/www/file.js \
	cli/page/www/findings.js \
	cli/page/www/format.js \
	cli/page/www/icon.svg \
	cli/page/www/index.html \
	cli/page/www/journal.js \
	cli/page/www/keys.js \
	cli/page/www/layout.css \
	cli/page/www/main.js \
	cli/page/www/notice.js \
	cli/page/www/parts.js \
	cli/page/www/review.js \
	cli/page/www/sandboxes.js \
	cli/page/www/score.js \
	cli/page/www/signin.js \
	cli/page/www/snapshot.js \
	cli/page/www/submissions.js \
	cli/page/www/summary.css \
	cli/page/www/summary.js \
	cli/page/www/tabs.js \
	cli/page/www/text.js \
	cli/page/www/token.js \
	cli/page/www/viewer.js \
	cli/page/www/words.js
EXTRA_DIST += $(page_files) cli/page/embed.sh cli/page/tsconfig.json cli/page/www/types.js
EXTRA_DIST += tests/page
nodist_libcli_a_SOURCES = cli/page/files.c
MOSTLYCLEANFILES += cli/page/files.c

cli/page/files.c: $(page_files) cli/page/embed.sh cli/page/local.mk
	$(AM_V_GEN)$(MKDIR_P) cli/page && \
		$(SHELL) $(srcdir)/cli/page/embed.sh $(srcdir) $(page_files) >$@.new && mv $@.new $@
