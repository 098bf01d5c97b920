libsentvibe_a_SOURCES += \
	gate/doctor/attempt.c gate/doctor/attempt.h \
	gate/doctor/doctor.c gate/doctor/doctor.h \
	gate/doctor/host.c \
	gate/doctor/tools.c \
	gate/doctor/trials.h \
	gate/doctor/whole.c

check_PROGRAMS += tests/unit/doctor
TESTS += tests/unit/doctor
