libcli_a_SOURCES += \
	cli/completion/complete.c cli/completion/complete.h \
	cli/completion/values.c cli/completion/values.h

# bash looks for a file with the command's name; zsh reads the names from the file's first line.
bashcompletiondir = $(datadir)/bash-completion/completions
zshcompletiondir = $(datadir)/zsh/site-functions
bashcompletion_DATA = contrib/completion/bash/sentvibe contrib/completion/bash/sentvibe-promote
zshcompletion_DATA = contrib/completion/zsh/_sentvibe
