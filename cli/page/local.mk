libcli_a_SOURCES += cli/page/page.c cli/page/page.h

page_files = \
	cli/page/www/icon.svg \
	cli/page/www/index.html
EXTRA_DIST += $(page_files) cli/page/embed.sh
nodist_libcli_a_SOURCES = cli/page/files.c
MOSTLYCLEANFILES += cli/page/files.c

cli/page/files.c: $(page_files) cli/page/embed.sh cli/page/local.mk
	$(AM_V_GEN)$(MKDIR_P) cli/page && \
		$(SHELL) $(srcdir)/cli/page/embed.sh $(srcdir) $(page_files) >$@.new && mv $@.new $@
