libsentvibe_a_SOURCES += \
	gate/reviewer/answer.c gate/reviewer/answer.h \
	gate/reviewer/request.c gate/reviewer/request.h \
	gate/reviewer/reviewer.c gate/reviewer/reviewer.h \
	lib/hook.c lib/hook.h \
	scorer/reviewer/catalog.c scorer/reviewer/catalog.h \
	scorer/rules/secrets.h
