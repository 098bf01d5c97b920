#include "scorer/evidence/embedded.h"

#include <string.h>

#include "lib/buf.h"
#include "lib/table.h"
#include "scorer/source/blank.h"
#include "scorer/source/lexer.h"
#include "scorer/source/scan.h"

/* One embedded test, or a module of them. */
typedef struct {
    const char *text;
    size_t size;
    char *key;      /* the same in two versions of a file */
    bool item;      /* code, as against documentation */
    bool outermost; /* it can stand at the end of the file */
} span;

typedef struct {
    span *items; /* in the order of the text */
    size_t count;
    sv_map names; /* how often each has been seen */
} spans;

static void spans_free(spans *list)
{
    for (size_t i = 0; i < list->count; i++)
        free(list->items[i].key);
    free(list->items);
    sv_map_free(&list->names);
}

static span *add_span(spans *list, const sv_token *first, const sv_token *last,
                      const sv_token *name, bool item)
{
    SV_AUTO_FREE char *stem = sv_format("%d %.*s", item, (int)name->size, name->text);
    span *added = SV_APPEND(list->items, list->count);
    *added = (span){
        .text = first->text,
        .size = (size_t)(last->text + last->size - first->text),
        .key = sv_format("%s %zu", stem, sv_map_insert(&list->names, stem)->count++),
        .item = item,
    };
    return added;
}

static bool holds(const sv_token *token, const char *text)
{
    return memmem(token->text, token->size, text, strlen(text)) != NULL;
}

static void find_python(const sv_tokens *tokens, spans *list)
{
    const sv_token *name = sv_tokens_at(tokens, tokens->count);
    for (size_t i = 0; i < tokens->count; i++) {
        const sv_token *token = &tokens->items[i];
        if (sv_token_in(token, "def class"))
            name = sv_tokens_at(tokens, i + 1);
        else if (token->kind == SV_TOKEN_STRING && token->starts_line && token->depth == 0 &&
                 holds(token, ">>>"))
            add_span(list, token, token, name, false);
    }
}

static const sv_token *rust_item_name(const sv_tokens *tokens, size_t from)
{
    while (
        from < tokens->count &&
        !sv_token_in(&tokens->items[from], "fn mod struct enum trait impl use const static type"))
        from++;
    return sv_tokens_at(tokens, from + 1);
}

static bool starts_test_attribute(const sv_tokens *tokens, size_t at)
{
    if (!sv_token_is(&tokens->items[at], "#") || !sv_token_is(sv_tokens_at(tokens, at + 1), "["))
        return false;
    size_t close = sv_tokens_close(tokens, at + 1);
    if (close == tokens->count)
        return false;
    const char *from = tokens->items[at].text;
    SV_AUTO_FREE char *attribute = sv_memdup(from, (size_t)(tokens->items[close].text - from));
    return sv_scan_finds("\\A#\\[(?:(?:\\w+::)*test\\b|cfg\\((?:all\\()?test\\b)", attribute);
}

/* Each of these returns the index of the last token that it took. */
static size_t take_rust_item(const sv_tokens *tokens, size_t first, spans *list)
{
    int depth = tokens->items[first].depth;
    size_t last = first;
    while (last + 1 < tokens->count && tokens->items[last + 1].depth >= depth &&
           !(tokens->items[last].depth == depth && sv_token_in(&tokens->items[last], "; } ,")))
        last++;
    if (sv_token_is(sv_tokens_at(tokens, last + 1), ";"))
        last++;
    add_span(list, &tokens->items[first], &tokens->items[last], rust_item_name(tokens, first), true)
        ->outermost = depth == 0;
    return last;
}

static size_t take_rust_comment(const sv_tokens *tokens, size_t first, spans *list)
{
    size_t last = first;
    bool example = holds(&tokens->items[first], "```");
    while (sv_tokens_at(tokens, last + 1)->kind == SV_TOKEN_COMMENT)
        example |= holds(&tokens->items[++last], "```");
    bool inner = holds(&tokens->items[first], "//!");
    if (example)
        add_span(list, &tokens->items[first], &tokens->items[last],
                 rust_item_name(tokens, inner ? tokens->count : last), false);
    return last;
}

static void find_rust(const sv_tokens *tokens, spans *list)
{
    for (size_t i = 0; i < tokens->count; i++) {
        if (tokens->items[i].kind == SV_TOKEN_COMMENT)
            i = take_rust_comment(tokens, i, list);
        else if (starts_test_attribute(tokens, i))
            i = take_rust_item(tokens, i, list);
    }
}

static void find_spans(const sv_language *language, const char *text, spans *list)
{
    static void (*const finders[SV_LANG_COUNT])(const sv_tokens *, spans *) = {
        [SV_LANG_PYTHON] = find_python,
        [SV_LANG_RUST] = find_rust,
    };
    if (!language || !finders[language->id])
        return;
    SV_AUTO(sv_tokens) tokens = {0};
    sv_tokens_read(language, text, strlen(text), SV_TOKENS_ALL, &tokens);
    finders[language->id](&tokens, list);
}

char *sv_embedded_graft(const sv_language *language, const char *code, const char *tests)
{
    SV_AUTO(spans) own = {0};
    SV_AUTO(spans) given = {0};
    SV_AUTO(sv_map) unused = {0};
    find_spans(language, code, &own);
    find_spans(language, tests, &given);
    for (size_t i = 0; i < given.count; i++)
        sv_map_insert(&unused, given.items[i].key)->value = &given.items[i];

    SV_AUTO(sv_buf) out = {0};
    const char *copied = code;
    for (size_t i = 0; i < own.count; i++) {
        const span *other = sv_map_get(&unused, own.items[i].key);
        if (!other)
            continue;
        sv_buf_add(&out, copied, (size_t)(own.items[i].text - copied));
        sv_buf_add(&out, other->text, other->size);
        copied = own.items[i].text + own.items[i].size;
        sv_map_remove(&unused, other->key);
    }
    sv_buf_add_text(&out, copied);
    for (size_t i = 0; i < given.count && *code; i++)
        if (given.items[i].outermost && sv_map_find(&unused, given.items[i].key))
            sv_buf_printf(&out, "\n%.*s\n", (int)given.items[i].size, given.items[i].text);
    return strcmp(sv_buf_text(&out), code) != 0 ? sv_buf_steal(&out) : NULL;
}

char *sv_embedded_blank(const sv_language *language, const char *text)
{
    SV_AUTO(spans) list = {0};
    find_spans(language, text, &list);
    char *copy = sv_strdup(text);
    for (size_t i = 0; i < list.count; i++)
        if (list.items[i].item)
            sv_blank_span(copy + (list.items[i].text - text), list.items[i].size);
    return copy;
}

char *sv_embedded_extract(const sv_language *language, const char *text)
{
    SV_AUTO(spans) list = {0};
    find_spans(language, text, &list);
    sv_buf out = {0};
    for (size_t i = 0; i < list.count; i++)
        if (list.items[i].item)
            sv_buf_printf(&out, "%.*s\n", (int)list.items[i].size, list.items[i].text);
    return sv_buf_steal(&out);
}
