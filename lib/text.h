/* Bytes that came from users, made safe to show. */
#pragma once

#include "lib/buf.h"

/* The length of the UTF-8 sequence at data, or 0 if it is not a valid one. */
size_t sv_text_char_size(const char *data, size_t size);
/* Steps back from an offset to where its character starts, so that a cut there splits none. */
size_t sv_text_char_start(const char *text, size_t offset);
bool sv_text_is_utf8(const char *data, size_t size);
/* Whether git would call it binary: a NUL in the first 8,000 bytes. */
bool sv_text_is_binary(const char *data, size_t size);
bool sv_buf_is_binary(const sv_buf *text);
bool sv_text_starts(const char *text, const char *prefix);
bool sv_text_ends(const char *text, const char *suffix);

/* Valid UTF-8 for JSON: each NUL or stray byte becomes U+FFFD. */
char *sv_text_to_utf8(const char *data, size_t size);

typedef enum {
    SV_TEXT_ONE_LINE, /* newlines and tabs are escaped too */
    SV_TEXT_LINES,
} sv_text_layout;

/* The length of the control character or direction override at data, or 0 for anything else. */
size_t sv_text_control_size(const char *data, size_t size, uint32_t *code);
/* Appends data with control characters, direction overrides and stray bytes as \xNN escapes. */
void sv_text_escape(sv_buf *out, const char *data, size_t size, sv_text_layout layout);
/* The same for one name or message. */
char *sv_text_escaped(const char *text);

/* The entry of `known` that `word` is most likely a misspelling of, or NULL if none is close. */
const char *sv_text_nearest(const char *word, const char *const *known, size_t count);

char *sv_text_to_hex(const void *data, size_t size);
/* One word of shell that stands for text. Letters, digits, _./+- and `plain` need no quotes. */
char *sv_text_to_shell(const char *text, const char *plain);
