/* Questions on standard error, answered a line at a time. */
#pragma once

#include "cli/output.h"

typedef struct {
    const char *key; /* what is typed */
    const char *help;
} sv_prompt_key;

/* Gives the answer without the blanks around it. The end of input is sv_prompt_decline. */
int sv_prompt_ask(sv_buf *answer, sv_error *err, const char *format, ...) SV_PRINTF(3, 4);
/* Whether the answer is this word or its first letter, in either case. */
bool sv_prompt_is(const sv_buf *answer, const char *word);
/* `keys` ends in a zeroed one. */
void sv_prompt_explain(const sv_prompt_key *keys);
/* The SV_EXIT_NO of a person who leaves. */
int sv_prompt_decline(sv_error *err);
