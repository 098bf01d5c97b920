/* Words as a search sees them: in lower case, without their endings, and split out of names such
 * as parseArgs, parse_args and lib/parse.c. */
#pragma once

#include "lib/buf.h"

/* Appends the distinct stems of a text, up to a few dozen, leaving out words that say nothing. */
void sv_words_stem(const char *text, sv_strings *stems);

typedef enum {
    SV_WORD_ABSENT,
    SV_WORD_BEGINS, /* a longer word begins with it */
    SV_WORD_WHOLE,
} sv_word_match;

sv_word_match sv_words_find(const char *text, const char *stem);
