libsentvibe_a_SOURCES += \
	gate/past/latest.c gate/past/latest.h \
	gate/past/query.c gate/past/query.h \
	gate/past/range.c gate/past/range.h \
	gate/past/rewind.c gate/past/rewind.h \
	gate/past/versions.c gate/past/versions.h
