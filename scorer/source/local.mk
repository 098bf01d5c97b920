libsentvibe_a_SOURCES += \
	scorer/source/language.h \
	scorer/source/lexer.h \
	scorer/source/lines.h
