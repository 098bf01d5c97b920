/* The words that a placeholder of the help, such as LANG or PATH, can stand for. */
#pragma once

#include "cli/command.h"

typedef struct {
    const sv_call *call; /* the words before the one that is being typed */
    bool options_ended;
    const char *typed; /* the value so far */
    const char *kind;  /* as complete.h lists them */
    size_t number;
    sv_buf words;
} sv_completion;

/* Passes over a word that does not start with what was typed. `help` may be NULL. */
void sv_completion_offer(sv_completion *self, const char *word, const char *help);
/* `placeholder` may be several with "|" between; one in lower case stands for itself. `option` is
 * NULL for an operand. */
void sv_completion_expand(sv_completion *self, const sv_option *option, const char *placeholder);
void sv_completion_free(sv_completion *self);
