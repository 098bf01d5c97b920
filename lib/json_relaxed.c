/* Parsing JSON as people save it, and naming the line and cause of a fault. */
#include "lib/json.h"

#include <string.h>

#include "lib/text.h"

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

/* As cJSON has it: a form feed or any other control character too. */
static bool is_blank(char c)
{
    return c && (unsigned char)c <= ' ';
}

const char *sv_json_skip_blank(const char *at)
{
    for (;;) {
        size_t size = sv_text_starts(at, "\xef\xbb\xbf") ? 3 : comment_size(at);
        if (!size && !is_blank(*at))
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
        if (is_blank(*at)) {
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
