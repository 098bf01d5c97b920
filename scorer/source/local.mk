libsentvibe_a_SOURCES += \
	scorer/source/blank.c scorer/source/blank.h \
	scorer/source/language.c scorer/source/language.h \
	scorer/source/lexer.c scorer/source/lexer.h \
	scorer/source/lines.c scorer/source/lines.h \
	scorer/source/regex.c scorer/source/regex.h \
	scorer/source/role.c \
	scorer/source/scan.c scorer/source/scan.h \
	scorer/source/tokens.c

check_PROGRAMS += tests/unit/source
TESTS += tests/unit/source
