/* Growable bytes, and a growable list of strings. Both start as {0}. */
#pragma once

#include "lib/mem.h"

typedef struct {
    char *data; /* NULL until something is added; then always followed by a NUL */
    size_t size;
    size_t capacity;
} sv_buf;

void sv_buf_add(sv_buf *buf, const void *data, size_t size);
void sv_buf_add_text(sv_buf *buf, const char *text);
void sv_buf_add_char(sv_buf *buf, char c);
void sv_buf_printf(sv_buf *buf, const char *format, ...) SV_PRINTF(2, 3);
/* Makes room for `size` more bytes and returns where they go. sv_buf_resize then counts them. */
char *sv_buf_reserve(sv_buf *buf, size_t size);
/* Sets the size, to no more than what was added or reserved. */
void sv_buf_resize(sv_buf *buf, size_t size);
/* The contents; "" when there are none. */
const char *sv_buf_text(const sv_buf *buf);
/* Hands the contents, never NULL, to the caller and empties the buffer. */
char *sv_buf_steal(sv_buf *buf);
void sv_buf_free(sv_buf *buf);

bool sv_bytes_are_zero(const char *bytes, size_t size);

typedef struct {
    char **items; /* NULL while empty; otherwise ends in NULL, so it can serve as argv */
    size_t count;
} sv_strings;

void sv_strings_add(sv_strings *list, const char *text);
char *sv_strings_take(sv_strings *list, char *text); /* returns text, which the list now owns */
void sv_strings_add_once(sv_strings *list, const char *text); /* unless it is there already */
bool sv_strings_contain(const sv_strings *list, const char *text);
void sv_strings_sort(sv_strings *list);
void sv_strings_free(sv_strings *list);
