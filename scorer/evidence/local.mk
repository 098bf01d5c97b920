libsentvibe_a_SOURCES += \
	scorer/evidence/catalog.c scorer/evidence/catalog.h \
	scorer/evidence/gaming.c \
	scorer/evidence/judge.c \
	scorer/evidence/judge_files.c \
	scorer/evidence/mutate.c scorer/evidence/mutate.h \
	scorer/evidence/performance.c \
	scorer/evidence/suites.c \
	scorer/evidence/witness.c
