libsentvibe_a_SOURCES += \
	gate/promotion/apply.c gate/promotion/apply.h \
	gate/promotion/archive.c gate/promotion/archive.h \
	gate/promotion/contents.c gate/promotion/contents.h \
	gate/promotion/flush.c gate/promotion/flush.h \
	gate/promotion/intent.c gate/promotion/intent.h \
	gate/promotion/moves.c \
	gate/promotion/promotion.c gate/promotion/promotion.h \
	gate/promotion/rebuild.c \
	gate/promotion/settle.c \
	gate/promotion/spot.c gate/promotion/spot.h \
	gate/promotion/stage.c \
	gate/promotion/survey.c \
	gate/promotion/swap.c

check_PROGRAMS += tests/promotion-driver
tests_promotion_driver_LDFLAGS = $(AM_LDFLAGS) -Wl,--wrap=renameat2,--wrap=sv_apply_swap \
	-Wl,--wrap=sv_apply_finish,--wrap=sv_flush_add
EXTRA_DIST += tests/promotion-sweep

check_PROGRAMS += tests/unit/promotion
TESTS += tests/unit/promotion
