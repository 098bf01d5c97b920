libsentvibe_a_SOURCES += \
	gate/promotion/promotion.h
