libsentvibe_a_SOURCES += \
	gate/watch/notify.c gate/watch/notify.h \
	gate/watch/post.c gate/watch/post.h \
	gate/watch/seen.c gate/watch/seen.h \
	gate/watch/watch.h
