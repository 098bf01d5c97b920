/* Code as one line of text in one spelling, so that a pattern sees a call however it is laid out.
 *
 * Comments go, and so does white space except between two words. Every string is written "text",
 * with ' for a double quote inside it; one that interpolates is written f"text", a regular
 * expression re"text", and neighbouring strings are joined.
 */
#pragma once

#include "scorer/rules/study.h"

/* Replaces *phrase with the code from the token at index to the end of its statement or argument
 * list, cut short if that is long. Returns the last line that it covers. */
int sv_phrase_read(const sv_language *language, const sv_tokens *tokens, size_t index,
                   sv_buf *phrase);

/* The tokens from `first` up to, but not including, `end`. */
typedef struct {
    size_t first;
    size_t end;
} sv_stretch;

/* If the token at index starts a loop, the tokens of its body; otherwise an empty stretch. */
sv_stretch sv_phrase_find_loop(const sv_language *language, const sv_source *source, size_t index);
/* If the token at index starts Rust's #[cfg(test)] or #[test], the index after the item that it
 * marks; otherwise index. */
size_t sv_phrase_skip_test(const sv_tokens *tokens, size_t index);
