#include "lib/buf.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

char *sv_buf_reserve(sv_buf *buf, size_t size)
{
    if (!buf->data || buf->size + size >= buf->capacity) {
        buf->capacity = SV_MAX(buf->capacity * 2, buf->size + size + 64);
        buf->data = sv_realloc(buf->data, buf->capacity, 1);
        buf->data[buf->size] = '\0';
    }
    return buf->data + buf->size;
}

void sv_buf_resize(sv_buf *buf, size_t size)
{
    buf->size = size;
    if (buf->data)
        buf->data[size] = '\0';
}

void sv_buf_add(sv_buf *buf, const void *data, size_t size)
{
    char *end = sv_buf_reserve(buf, size);
    if (size)
        memcpy(end, data, size);
    sv_buf_resize(buf, buf->size + size);
}

void sv_buf_add_text(sv_buf *buf, const char *text)
{
    sv_buf_add(buf, text, strlen(text));
}

void sv_buf_add_char(sv_buf *buf, char c)
{
    sv_buf_add(buf, &c, 1);
}

void sv_buf_printf(sv_buf *buf, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    int size = vsnprintf(NULL, 0, format, args);
    va_end(args);
    if (size < 0)
        return;
    va_start(args, format);
    vsnprintf(sv_buf_reserve(buf, (size_t)size), (size_t)size + 1, format, args);
    va_end(args);
    buf->size += (size_t)size;
}

const char *sv_buf_text(const sv_buf *buf)
{
    return buf->data ? buf->data : "";
}

char *sv_buf_steal(sv_buf *buf)
{
    char *text = buf->data ? buf->data : sv_strdup("");
    *buf = (sv_buf){0};
    return text;
}

void sv_buf_free(sv_buf *buf)
{
    free(buf->data);
    *buf = (sv_buf){0};
}

char *sv_strings_take(sv_strings *list, char *text)
{
    if ((list->count & (list->count - 1)) == 0)
        list->items = sv_realloc(list->items, list->count * 2 + 2, sizeof(char *));
    list->items[list->count++] = text;
    list->items[list->count] = NULL;
    return text;
}

void sv_strings_add(sv_strings *list, const char *text)
{
    sv_strings_take(list, sv_strdup(text));
}

void sv_strings_add_once(sv_strings *list, const char *text)
{
    if (!sv_strings_contain(list, text))
        sv_strings_add(list, text);
}

bool sv_strings_contain(const sv_strings *list, const char *text)
{
    for (size_t i = 0; i < list->count; i++)
        if (strcmp(list->items[i], text) == 0)
            return true;
    return false;
}

static int compare_strings(const void *a, const void *b)
{
    return strcmp(*(char *const *)a, *(char *const *)b);
}

void sv_strings_sort(sv_strings *list)
{
    if (list->count)
        qsort(list->items, list->count, sizeof(char *), compare_strings);
}

void sv_strings_free(sv_strings *list)
{
    for (size_t i = 0; i < list->count; i++)
        free(list->items[i]);
    free(list->items);
    *list = (sv_strings){0};
}

bool sv_bytes_are_zero(const char *bytes, size_t size)
{
    return !size || (!bytes[0] && memcmp(bytes, bytes + 1, size - 1) == 0);
}
