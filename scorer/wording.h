/* Short sentences out of texts that can be of any length and hold any bytes. */
#pragma once

#include "lib/buf.h"

/* One line of valid UTF-8, of at most `limit` bytes (8 or more). A longer text loses a part of its
 * middle, since names and errors tend to differ at the end. The caller frees it. */
char *sv_wording_clip(const char *text, size_t limit);
/* Appends "a", "a and b" or "a, b and 7 more", of `total` names in all. */
void sv_wording_list(sv_buf *out, const sv_strings *names, size_t total);
/* Appends a sentence, after a space if there is one before it. */
void sv_wording_say(sv_buf *out, const char *format, ...) SV_PRINTF(2, 3);
