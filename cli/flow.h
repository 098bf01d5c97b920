/* A paragraph that hangs from a label. On a terminal it is broken between words to fit. Anywhere
 * else it stays one line, for grep.
 */
#pragma once

#include "cli/output.h"

typedef struct {
    FILE *out;
    size_t width;
    size_t indent;
    size_t column;
} sv_flow;

/* Prints the label. Further lines start where it ends. sv_print_newline ends the paragraph. */
sv_flow sv_flow_start(FILE *out, sv_style style, const char *format, ...) SV_PRINTF(3, 4);
/* Each adds text after a space. The second never breaks it, so that a path can be copied. */
void sv_flow_words(sv_flow *flow, sv_style style, const char *format, ...) SV_PRINTF(3, 4);
void sv_flow_whole(sv_flow *flow, sv_style style, const char *format, ...) SV_PRINTF(3, 4);

/* The bytes of escaped text that make a row: the whole words that fit, or else as much of the first
 * as does. */
size_t sv_flow_fit(const char *text, size_t columns);
