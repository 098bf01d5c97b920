libsentvibe_a_SOURCES += \
	fuse/actor.c fuse/actor.h \
	fuse/attributes.c \
	fuse/files.c \
	fuse/guard.c \
	fuse/internal.h \
	fuse/listing.c \
	fuse/loop.c \
	fuse/names.c \
	fuse/notify.c \
	fuse/resolve.c \
	fuse/unfinished.h \
	fuse/view.c fuse/view.h \
	fuse/vnode.c fuse/vnode.h \
	fuse/watch.c
