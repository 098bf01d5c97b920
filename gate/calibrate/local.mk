libsentvibe_a_SOURCES += \
	gate/calibrate/calibrate.c gate/calibrate/calibrate.h \
	gate/calibrate/checkout.c gate/calibrate/checkout.h \
	gate/calibrate/draft.c gate/calibrate/draft.h \
	gate/calibrate/faults.c gate/calibrate/faults.h \
	gate/calibrate/hide.c gate/calibrate/hide.h \
	gate/calibrate/hide_runner.c \
	gate/calibrate/mainline.c gate/calibrate/mainline.h \
	gate/calibrate/oracle.c gate/calibrate/oracle.h \
	gate/calibrate/stage.c gate/calibrate/stage.h \
	gate/calibrate/summary.c \
	gate/calibrate/versions.c gate/calibrate/versions.h
