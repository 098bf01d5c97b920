libsentvibe_a_SOURCES += \
	scorer/checks/build.c \
	scorer/checks/command.c scorer/checks/command.h \
	scorer/checks/exam.c scorer/checks/exam.h \
	scorer/checks/gaming.c \
	scorer/checks/judge.c \
	scorer/checks/judge_files.c \
	scorer/checks/lint.c \
	scorer/checks/mutate.c scorer/checks/mutate.h \
	scorer/checks/outcome.c scorer/checks/outcome.h \
	scorer/checks/performance.c \
	scorer/checks/plan.c scorer/checks/plan.h \
	scorer/checks/python.c \
	scorer/checks/results.c scorer/checks/results.h \
	scorer/checks/results_files.c \
	scorer/checks/results_output.c \
	scorer/checks/runners.c \
	scorer/checks/scan.c scorer/checks/scan.h \
	scorer/checks/setup.c \
	scorer/checks/steps.h \
	scorer/checks/subject.c scorer/checks/subject.h \
	scorer/checks/suites.c \
	scorer/checks/survey.c scorer/checks/survey.h \
	scorer/checks/witness.c \
	scorer/checks/workspace.c

check_PROGRAMS += tests/unit/checks
TESTS += tests/unit/checks
