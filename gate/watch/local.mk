libsentvibe_a_SOURCES += \
	gate/watch/notify.c gate/watch/notify.h \
	gate/watch/places.c gate/watch/places.h \
	gate/watch/post.c gate/watch/post.h \
	gate/watch/round.c gate/watch/round.h \
	gate/watch/seen.c gate/watch/seen.h \
	gate/watch/shift.c gate/watch/shift.h \
	gate/watch/trail.c gate/watch/trail.h \
	gate/watch/watch.c gate/watch/watch.h \
	gate/watch/writing.c gate/watch/writing.h
