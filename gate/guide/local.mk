libsentvibe_a_SOURCES += \
	gate/guide/code.c \
	gate/guide/guidance.c \
	gate/guide/guide.h \
	gate/guide/intent.c gate/guide/intent.h \
	gate/guide/message.c \
	gate/guide/put.c gate/guide/put.h

check_PROGRAMS += tests/unit/intent tests/guide-driver
TESTS += tests/unit/intent
tests_unit_intent_SOURCES = tests/unit/intent.c
tests_guide_driver_SOURCES = tests/guide-driver.c
