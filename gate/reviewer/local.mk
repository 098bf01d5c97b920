libsentvibe_a_SOURCES += \
	gate/reviewer/answer.c gate/reviewer/answer.h \
	gate/reviewer/request.c gate/reviewer/request.h \
	gate/reviewer/reviewer.c gate/reviewer/reviewer.h

check_PROGRAMS += tests/unit/reviewer
TESTS += tests/unit/reviewer
tests_unit_reviewer_SOURCES = tests/unit/reviewer.c tests/unit/scratch.h

dist_pkgdata_SCRIPTS += contrib/reviewer-openai
