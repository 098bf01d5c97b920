#include "scorer/memory/splice.h"

#include <string.h>

/* Offsets into the text. */
typedef struct {
    size_t opener; /* the bracket or comma before the item */
    size_t start;  /* at the closing bracket when there is no item */
    size_t end;
    size_t closer; /* the comma or bracket after it */
} slot;

/* The punctuation that follows the value after this punctuation. */
static const char *step(const char *at)
{
    return sv_json_skip_blank(sv_json_skip_value(sv_json_skip_blank(at + 1)));
}

static slot find_slot(const char *text, const cJSON *root, const cJSON *list, size_t index)
{
    const char *at = sv_json_skip_blank(text);
    for (const cJSON *member = root->child; member != list; member = member->next)
        at = step(step(at));
    at = sv_json_skip_blank(step(at) + 1);
    while (index--)
        at = step(at);
    const char *start = sv_json_skip_blank(at + 1);
    return (slot){(size_t)(at - text), (size_t)(start - text),
                  (size_t)(sv_json_skip_value(start) - text), (size_t)(step(at) - text)};
}

static void replace(sv_buf *text, size_t from, size_t until, const char *with)
{
    sv_buf edited = {0};
    sv_buf_add(&edited, text->data, from);
    sv_buf_add_text(&edited, with);
    sv_buf_add(&edited, text->data + until, text->size - until);
    sv_buf_free(text);
    *text = edited;
}

static const char *line_end_of(const char *text)
{
    const char *first = text + strcspn(text, "\r\n");
    if (*first != '\r')
        return "\n";
    return first[1] == '\n' ? "\r\n" : "\r";
}

static size_t line_start(const char *text, size_t at)
{
    while (at && text[at - 1] != '\n' && text[at - 1] != '\r')
        at--;
    return at;
}

static char *indentation_at(const char *text, size_t at)
{
    const char *line = text + line_start(text, at);
    return sv_memdup(line, strspn(line, " \t"));
}

/* Steps over the comments that share a line with what lies before `at`. */
static size_t after_remarks(const char *text, size_t at)
{
    for (;;) {
        const char *next = text + at + strspn(text + at, " \t");
        if (*next != '/' && *next != '#')
            return strchr("\r\n", *next) ? (size_t)(next - text) : at;
        const char *end = next[0] == '/' && next[1] == '*' ? strstr(next + 2, "*/") : NULL;
        at = (size_t)((end ? end + 2 : next + strcspn(next, "\r\n")) - text);
    }
}

void sv_splice_insert(sv_buf *text, const cJSON *root, const cJSON *list, size_t index,
                      const char *item)
{
    const char *data = text->data;
    slot next = find_slot(data, root, list, index);
    size_t at = after_remarks(data, next.opener + 1);
    bool empty = !list->child;
    bool shares_line = !strchr("\r\n", data[at]);
    const char *newline = line_end_of(data);
    SV_AUTO_FREE char *margin = indentation_at(data, next.start);
    const char *deeper = "";
    if (empty || shares_line)
        deeper = *margin == '\t' ? "\t" : "  ";
    SV_AUTO(sv_buf) addition = {0};
    sv_buf_printf(&addition, "%s%s%s%s%s", newline, margin, deeper, item, empty ? "" : ",");
    if (shares_line)
        sv_buf_printf(&addition, "%s%s%s", newline, margin, empty ? "" : deeper);
    replace(text, at, at, addition.data);
}

/* Takes the line along if nothing else is on it. */
static void erase(sv_buf *text, size_t from, size_t until)
{
    const char *data = text->data;
    size_t start = line_start(data, from);
    size_t end = until + strspn(data + until, " \t");
    if (strspn(data + start, " \t") >= from - start && (data[end] == '\r' || data[end] == '\n')) {
        from = start;
        until = end + 1 + (data[end] == '\r' && data[end + 1] == '\n');
    }
    replace(text, from, until, "");
}

void sv_splice_remove(sv_buf *text, const cJSON *root, const cJSON *list, size_t index)
{
    slot item = find_slot(text->data, root, list, index);
    bool has_comma = text->data[item.closer] == ',';
    if (has_comma)
        replace(text, item.closer, item.closer + 1, "");
    erase(text, item.start, item.end);
    if (!has_comma && index)
        replace(text, item.opener, item.opener + 1, "");
}
