libsentvibe_a_SOURCES += \
	journal/bundle/bundle.h \
	journal/bundle/export.c \
	journal/bundle/key.c journal/bundle/key.h \
	journal/bundle/manifest.c journal/bundle/manifest.h \
	journal/bundle/members.c journal/bundle/members.h \
	journal/bundle/pack.c \
	journal/bundle/pieces.c journal/bundle/pieces.h \
	journal/bundle/tempdir.c journal/bundle/tempdir.h \
	journal/bundle/unpack.c \
	journal/bundle/weigh.c

dist_man_MANS += man/sentvibe-journal.5
