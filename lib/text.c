#include "lib/text.h"

#include <ctype.h>
#include <sodium.h>
#include <string.h>

#define LONGEST_WORD 64

static size_t decode(const char *data, size_t size, uint32_t *code)
{
    static const uint32_t smallest[] = {0, 0, 0x80, 0x800, 0x10000};
    const unsigned char *bytes = (const unsigned char *)data;
    if (!size)
        return 0;
    *code = bytes[0];
    if (*code < 0x80)
        return 1;
    size_t length = *code >= 0xf0 ? 4 : *code >= 0xe0 ? 3 : 2;
    if (*code < 0xc0 || *code > 0xf4 || length > size)
        return 0;
    *code &= 0x7fU >> length;
    for (size_t i = 1; i < length; i++) {
        if ((bytes[i] & 0xc0) != 0x80)
            return 0;
        *code = *code << 6 | (bytes[i] & 0x3f);
    }
    bool surrogate = *code >= 0xd800 && *code <= 0xdfff;
    return *code < smallest[length] || *code > 0x10ffff || surrogate ? 0 : length;
}

size_t sv_text_char_size(const char *data, size_t size)
{
    uint32_t code;
    return decode(data, size, &code);
}

size_t sv_text_char_start(const char *text, size_t offset)
{
    while (offset && ((unsigned char)text[offset] & 0xc0) == 0x80)
        offset--;
    return offset;
}

bool sv_text_is_utf8(const char *data, size_t size)
{
    for (size_t at = 0; at < size;) {
        size_t length = sv_text_char_size(data + at, size - at);
        if (!length)
            return false;
        at += length;
    }
    return true;
}

bool sv_text_is_binary(const char *data, size_t size)
{
    return size && memchr(data, '\0', SV_MIN(size, 8000));
}

bool sv_buf_is_binary(const sv_buf *text)
{
    return sv_text_is_binary(text->data, text->size);
}

bool sv_text_starts(const char *text, const char *prefix)
{
    return strncmp(text, prefix, strlen(prefix)) == 0;
}

bool sv_text_ends(const char *text, const char *suffix)
{
    size_t size = strlen(text);
    size_t suffix_size = strlen(suffix);
    return size >= suffix_size && strcmp(text + size - suffix_size, suffix) == 0;
}

char *sv_text_to_utf8(const char *data, size_t size)
{
    sv_buf out = {0};
    for (size_t at = 0; at < size;) {
        size_t length = data[at] ? sv_text_char_size(data + at, size - at) : 0;
        if (length)
            sv_buf_add(&out, data + at, length);
        else
            sv_buf_add_text(&out, "\xef\xbf\xbd");
        at += SV_MAX(length, 1);
    }
    return sv_buf_steal(&out);
}

static bool steers_terminal(uint32_t code)
{
    return code < 0x20 || (code >= 0x7f && code <= 0x9f) || (code >= 0x202a && code <= 0x202e) ||
           (code >= 0x2066 && code <= 0x2069);
}

size_t sv_text_control_size(const char *data, size_t size, uint32_t *code)
{
    size_t length = decode(data, size, code);
    return length && steers_terminal(*code) ? length : 0;
}

void sv_text_escape(sv_buf *out, const char *data, size_t size, sv_text_layout layout)
{
    for (size_t at = 0; at < size;) {
        uint32_t code;
        size_t length = decode(data + at, size - at, &code);
        bool spacing = layout == SV_TEXT_LINES && (code == '\n' || code == '\t');
        if (length && (spacing || !steers_terminal(code))) {
            sv_buf_add(out, data + at, length);
            at += length;
        } else {
            sv_buf_printf(out, "\\x%02x", (unsigned char)data[at++]);
        }
    }
}

char *sv_text_escaped(const char *text)
{
    sv_buf out = {0};
    sv_text_escape(&out, text, strlen(text), SV_TEXT_ONE_LINE);
    return sv_buf_steal(&out);
}

static bool same_letter(char a, char b)
{
    return tolower((unsigned char)a) == tolower((unsigned char)b);
}

/* Edits from one word to the other, a swap of neighbours counting as one. */
static size_t distance(const char *a, const char *b)
{
    size_t rows = strnlen(a, LONGEST_WORD);
    size_t columns = strnlen(b, LONGEST_WORD);
    size_t cost[LONGEST_WORD + 1][LONGEST_WORD + 1] = {0};
    for (size_t i = 0; i <= rows; i++) {
        for (size_t j = 0; j <= columns; j++) {
            size_t best = i + j;
            if (i && j) {
                best = SV_MIN(cost[i - 1][j], cost[i][j - 1]) + 1;
                best = SV_MIN(best, cost[i - 1][j - 1] + !same_letter(a[i - 1], b[j - 1]));
            }
            if (i > 1 && j > 1 && same_letter(a[i - 1], b[j - 2]) &&
                same_letter(a[i - 2], b[j - 1]))
                best = SV_MIN(best, cost[i - 2][j - 2] + 1);
            cost[i][j] = best;
        }
    }
    return cost[rows][columns];
}

const char *sv_text_nearest(const char *word, const char *const *known, size_t count)
{
    const char *nearest = NULL;
    size_t best = strlen(word) / 3 + 2;
    for (size_t i = 0; i < count; i++) {
        size_t edits = distance(word, known[i]);
        if (edits < best) {
            best = edits;
            nearest = known[i];
        }
    }
    return nearest;
}

char *sv_text_to_hex(const void *data, size_t size)
{
    return sodium_bin2hex(sv_alloc(size * 2 + 1), size * 2 + 1, data, size);
}

char *sv_text_to_shell(const char *text, const char *plain)
{
    SV_AUTO_FREE char *safe =
        sv_format("ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789_./+-%s", plain);
    if (*text && !text[strspn(text, safe)])
        return sv_strdup(text);
    sv_buf word = {0};
    sv_buf_add_char(&word, '\'');
    for (; *text; text++) {
        if (*text == '\'')
            sv_buf_add_text(&word, "'\\'");
        sv_buf_add_char(&word, *text);
    }
    sv_buf_add_char(&word, '\'');
    return sv_buf_steal(&word);
}
