libsentvibe_a_SOURCES += \
	scorer/checks/build.c \
	scorer/checks/catalog.c scorer/checks/catalog.h \
	scorer/checks/command.c scorer/checks/command.h \
	scorer/checks/detect.c scorer/checks/detect.h \
	scorer/checks/exam.c scorer/checks/exam.h \
	scorer/checks/lint.c \
	scorer/checks/outcome.c scorer/checks/outcome.h \
	scorer/checks/plan.c scorer/checks/plan.h \
	scorer/checks/python.c \
	scorer/checks/results.c scorer/checks/results.h \
	scorer/checks/results_files.c \
	scorer/checks/results_go.c \
	scorer/checks/results_output.c \
	scorer/checks/results_tap.c \
	scorer/checks/runners.c \
	scorer/checks/setup.c \
	scorer/checks/subject.c scorer/checks/subject.h \
	scorer/checks/survey.c scorer/checks/survey.h \
	scorer/checks/workspace.c

check_PROGRAMS += tests/runners-driver tests/unit/checks
TESTS += tests/unit/checks
