/* Keeping credentials out of text that leaves the machine. */
#pragma once

#include "scorer/source/regex.h"

/* Starts as {0}, and keeps its compiled patterns from one text to the next. */
typedef struct {
    sv_regex *regexes;
} sv_masker;

/* Overwrites with asterisks each credential of a form that the rules know. Lines keep their
 * numbers. */
void sv_masker_apply(sv_masker *masker, char *text, size_t size);
void sv_masker_free(sv_masker *masker);
