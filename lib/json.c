#include "lib/json.h"

#include <sodium.h>
#include <string.h>

#include "lib/text.h"

void sv_json_free(cJSON **json)
{
    cJSON_Delete(*json);
    *json = NULL;
}

static cJSON *repaired(const char *data, size_t size)
{
    SV_AUTO_FREE char *text = sv_text_to_utf8(data, size);
    return cJSON_CreateString(text);
}

cJSON *sv_json_text(const char *text)
{
    return text ? repaired(text, strlen(text)) : cJSON_CreateNull();
}

void sv_json_add_text(cJSON *object, const char *key, const char *text)
{
    cJSON_AddItemToObject(object, key, sv_json_text(text));
}

void sv_json_add_bytes(cJSON *object, const char *key, const char *data, size_t size)
{
    cJSON_AddItemToObject(object, key, repaired(data, size));
}

void sv_json_add_path(cJSON *object, const char *key, const char *path)
{
    sv_json_add_text(object, key, path);
    if (!path || sv_text_is_utf8(path, strlen(path)))
        return;
    SV_AUTO_FREE char *hex_key = sv_format("%sHex", key);
    SV_AUTO_FREE char *hex = sv_text_to_hex(path, strlen(path));
    cJSON_AddStringToObject(object, hex_key, hex);
}

cJSON *sv_json_append_object(cJSON *array)
{
    cJSON *object = cJSON_CreateObject();
    cJSON_AddItemToArray(array, object);
    return object;
}

char *sv_json_get_path(const cJSON *object, const char *key)
{
    SV_AUTO_FREE char *hex_key = sv_format("%sHex", key);
    const char *hex = sv_json_get_text(object, hex_key);
    if (!hex)
        return sv_strdup(sv_json_get_text(object, key));
    size_t size = strlen(hex);
    SV_AUTO_FREE char *path = sv_alloc(size / 2 + 1);
    if (sodium_hex2bin((unsigned char *)path, size / 2, hex, size, NULL, NULL, NULL) < 0)
        return NULL;
    return SV_STEAL(path);
}

const char *sv_json_get_text(const cJSON *object, const char *key)
{
    return cJSON_GetStringValue(cJSON_GetObjectItemCaseSensitive(object, key));
}

double sv_json_get_number(const cJSON *object, const char *key, double fallback)
{
    const cJSON *item = cJSON_GetObjectItemCaseSensitive(object, key);
    return item && cJSON_IsNumber(item) ? item->valuedouble : fallback;
}

bool sv_json_get_bool(const cJSON *object, const char *key)
{
    return cJSON_IsTrue(cJSON_GetObjectItemCaseSensitive(object, key));
}

char *sv_json_print(const cJSON *json)
{
    SV_AUTO_FREE char *raw = cJSON_PrintUnformatted(json);
    if (!raw)
        return sv_strdup("null");
    sv_buf out = {0};
    size_t size = strlen(raw);
    size_t copied = 0;
    for (size_t at = 0; at < size; at++) {
        uint32_t code;
        size_t length = sv_text_control_size(raw + at, size - at, &code);
        if (!length)
            continue;
        sv_buf_add(&out, raw + copied, at - copied);
        sv_buf_printf(&out, "\\u%04x", code);
        copied = at + length;
        at = copied - 1;
    }
    sv_buf_add(&out, raw + copied, size - copied);
    return sv_buf_steal(&out);
}

static int line_at(const char *text, const char *place)
{
    int line = 1;
    for (; text < place; text++)
        line += *text == '\n' || (*text == '\r' && text[1] != '\n');
    return line;
}

/* What follows the string that starts at `at`. */
static const char *after_string(const char *at)
{
    for (at++; *at && *at != '"'; at++)
        if (*at == '\\' && at[1])
            at++;
    return *at ? at + 1 : at;
}

/* The size of the comment that starts at `at`, or 0. */
static size_t comment_size(const char *at)
{
    if (sv_text_starts(at, "//") || *at == '#')
        return strcspn(at, "\r\n");
    const char *end = sv_text_starts(at, "/*") ? strstr(at + 2, "*/") : NULL;
    return end ? (size_t)(end + 2 - at) : 0;
}

const char *sv_json_skip_blank(const char *at)
{
    for (;;) {
        size_t size = sv_text_starts(at, "\xef\xbb\xbf") ? 3 : comment_size(at);
        if (!size && (!*at || (unsigned char)*at > ' '))
            return at;
        at += size ?: 1;
    }
}

const char *sv_json_skip_value(const char *at)
{
    if (*at != '{' && *at != '[')
        return *at == '"' ? after_string(at) : at + strcspn(at, ",]} \t\r\n/#");
    for (int depth = 0; *at; at = sv_json_skip_blank(at)) {
        depth += (*at == '{' || *at == '[') - (*at == '}' || *at == ']');
        at = *at == '"' ? after_string(at) : at + 1;
        if (!depth)
            break;
    }
    return at;
}

/* Plain JSON with every line where it was: comments and trailing commas become spaces. */
static char *strict_copy(const char *data, size_t size)
{
    char *text = sv_memdup(data, size);
    if (sv_text_starts(text, "\xef\xbb\xbf"))
        memset(text, ' ', 3);
    char *comma = NULL;
    char previous = '\0';
    for (char *at = text; *at;) {
        size_t blank = comment_size(at);
        for (size_t i = 0; i < blank; i++)
            at[i] = at[i] == '\n' || at[i] == '\r' ? at[i] : ' ';
        if (strchr(" \t\r\n", *at)) {
            at++;
            continue;
        }
        if (comma && (*at == '}' || *at == ']'))
            *comma = ' ';
        comma = *at == ',' && !strchr("[{,:", previous) ? at : NULL;
        previous = *at;
        at += *at == '"' ? after_string(at) - at : 1;
    }
    return text;
}

static const char *syntax_cause(const char *text, const char *place)
{
    if (!text[strspn(text, " \t\r\n")])
        return "the file is empty; it needs at least {}";
    if (!place[strspn(place, " \t\r\n")])
        return "the file ends too early; a quote, bracket or brace is not closed";
    const char *near = place > text ? place - 1 : place;
    if (*place == '\'' || *near == '\'' || sv_text_starts(place, "\xe2\x80") ||
        sv_text_starts(near, "\xe2\x80"))
        return "keys and strings need straight double quotes";
    if (*place == '`')
        return "the backticks of a Markdown code block are not part of JSON";
    if (sv_text_starts(near, "<<<") || sv_text_starts(place, "<<<"))
        return "a merge left its conflict markers here";
    if (sv_text_starts(near, "\xc2\xa0") || sv_text_starts(place, "\xc2\xa0"))
        return "a no-break space stands where a plain one belongs";
    if (*place == '\\')
        return "a backslash in a string must be doubled";
    if (strchr("\"{[", *place))
        return "a comma or colon is missing before this";
    return "not valid JSON; look for a missing quote, comma or bracket";
}

int sv_json_parse_relaxed(const char *name, const char *data, size_t size, cJSON **out,
                          sv_error *err)
{
    if (size && memchr(data, '\0', size)) {
        sv_error_set(err, SV_EXIT_USAGE, "%s:1: the file has NUL bytes, as UTF-16 does", name);
        return sv_error_remedy(err, "save it as UTF-8");
    }
    SV_AUTO_FREE char *text = strict_copy(data, size);
    const char *end = text;
    *out = cJSON_ParseWithOpts(text, &end, true);
    if (*out)
        return 0;
    sv_error_set(err, SV_EXIT_USAGE, "%s:%d: %s", name, line_at(text, end),
                 syntax_cause(text, end));
    return sv_error_remedy(err, "correct the file");
}

/* JSON would take these in silence, and a pattern with one would never match. */
static const char *string_fault(const char *at)
{
    if (!sv_text_char_size(at, strnlen(at, 4)))
        return "this text is not UTF-8; save the file in that encoding";
    if (sv_text_starts(at, "\\b") || sv_text_starts(at, "\\f") || sv_text_starts(at, "\\u0000"))
        return "a backslash in a string must be doubled";
    return NULL;
}

int sv_json_parse_settings(const char *name, const char *data, size_t size, cJSON **out,
                           sv_error *err)
{
    if (sv_json_parse_relaxed(name, data, size, out, err) < 0)
        return -1;
    SV_AUTO_FREE char *text = strict_copy(data, size);
    for (const char *at = text; *at;
         at += *at == '\\' ? 2 : sv_text_char_size(at, strnlen(at, 4))) {
        const char *cause = string_fault(at);
        if (cause) {
            sv_json_free(out);
            sv_error_set(err, SV_EXIT_USAGE, "%s:%d: %s", name, line_at(text, at), cause);
            return sv_error_remedy(err, "correct the file");
        }
    }
    return 0;
}

/* Counts the keys that come before `member` in the document. Returns whether it was reached. */
static bool count_keys(const cJSON *json, const cJSON *member, size_t *count)
{
    for (const cJSON *child = json->child; child; child = child->next) {
        if (child == member)
            return true;
        *count += child->string != NULL;
        if (count_keys(child, member, count))
            return true;
    }
    return false;
}

int sv_json_line(const char *data, size_t size, const cJSON *root, const cJSON *member)
{
    size_t before = 0;
    if (!count_keys(root, member, &before))
        return 1;
    SV_AUTO_FREE char *text = strict_copy(data, size);
    for (const char *at = text; *at; at = *at == '"' ? after_string(at) : at + 1)
        if (*at == ':' && before-- == 0)
            return line_at(text, at);
    return 1;
}
