libcli_a_SOURCES += \
	cli/approval/choice.c cli/approval/choice.h \
	cli/approval/dialogue.c cli/approval/dialogue.h \
	cli/approval/pager.c cli/approval/pager.h \
	cli/approval/patch.c cli/approval/patch.h \
	cli/approval/prompt.c cli/approval/prompt.h
