libsentvibe_a_SOURCES += \
	gate/candidate.h \
	gate/diff.h \
	gate/gate.h \
	gate/pending.h \
	gate/sandboxes.h \
	gate/verdict.h
