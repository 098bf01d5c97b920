/* Looking at tokens, and comparing two versions by them. */
#include <string.h>

#include "scorer/source/lexer.h"

void sv_tokens_free(sv_tokens *tokens)
{
    free(tokens->items);
    *tokens = (sv_tokens){0};
}

const sv_token *sv_tokens_at(const sv_tokens *tokens, size_t index)
{
    static const sv_token none = {.text = "", .kind = SV_TOKEN_OPERATOR, .starts_line = true};
    return index < tokens->count ? &tokens->items[index] : &none;
}

size_t sv_tokens_close(const sv_tokens *tokens, size_t open)
{
    return SV_MIN(open + SV_MAX(sv_tokens_at(tokens, open)->reach, 1), tokens->count);
}

size_t sv_token_indent(const sv_token *token, const char *data)
{
    const char *start = token->text;
    while (start > data && (start[-1] == ' ' || start[-1] == '\t'))
        start--;
    return (size_t)(token->text - start);
}

bool sv_token_is(const sv_token *token, const char *text)
{
    return (!token->size || *token->text == *text) && token->size == strlen(text) &&
           memcmp(token->text, text, token->size) == 0;
}

bool sv_token_in(const sv_token *token, const char *words)
{
    return sv_words_contain(words, token->text, token->size);
}

bool sv_token_equal(const sv_token *a, const sv_token *b)
{
    return a->size == b->size && memcmp(a->text, b->text, a->size) == 0;
}

char *sv_token_value(const sv_token *token)
{
    const char *text = token->text;
    size_t size = token->size;
    if (token->kind != SV_TOKEN_STRING || size < 2 || !strchr("\"'`", text[size - 1]))
        return sv_memdup(text, size);
    char quote = text[size - 1];
    const char *first = memchr(text, quote, SV_MIN(size - 1, 4));
    if (!first)
        return sv_memdup(text, size);
    size -= (size_t)(first - text);
    size_t marks = size >= 6 && first[1] == quote && first[2] == quote ? 3 : 1;
    return sv_memdup(first + marks, size - 2 * marks);
}

static bool holds(const sv_token *token, const char *text)
{
    return memmem(token->text, token->size, text, strlen(text)) != NULL;
}

static bool is_directive(const sv_token *comment, const char *data)
{
    static const char *const marks[] = {"//go:",    "// +build", "//export ", "#cgo",
                                        "#include", "@jsx",      "__PURE__",  "<reference"};
    for (size_t i = 0; i < SV_COUNT(marks); i++)
        if (holds(comment, marks[i]))
            return true;
    if (comment->line <= 2 &&
        (holds(comment, "#!") || holds(comment, "coding:") || holds(comment, "coding=")))
        return true;
    /* The // of a URL in JSX text starts no comment. */
    return comment->text > data && comment->text[-1] == ':' && comment->text[0] == '/';
}

static bool is_docstring(const sv_tokens *kept, const sv_token *token, const sv_token *next)
{
    return token->kind == SV_TOKEN_STRING && token->starts_line && token->depth == 0 &&
           strchr("\"'rRuU", token->text[0]) && !strchr("fF", token->text[1]) &&
           (next->starts_line || next->kind == SV_TOKEN_COMMENT) &&
           (!kept->count || sv_token_is(&kept->items[kept->count - 1], ":") ||
            kept->items[kept->count - 1].kind == SV_TOKEN_COMMENT);
}

static bool is_script(const sv_language *language)
{
    return language->id == SV_LANG_PYTHON || language->id == SV_LANG_JAVASCRIPT ||
           language->id == SV_LANG_TYPESCRIPT;
}

/* The comma that formatters put after the last item. Without it (a,) is no tuple, [a,,] has no
 * hole, and a macro gets one argument fewer. */
static bool is_idle_comma(const sv_language *language, const sv_tokens *all, size_t index)
{
    size_t next = index + 1;
    if (!sv_token_is(&all->items[index], ",") || !all->items[index].up ||
        !(is_script(language) || language->id == SV_LANG_GO || language->id == SV_LANG_RUST))
        return false;
    while (sv_tokens_at(all, next)->kind == SV_TOKEN_COMMENT)
        next++;
    const sv_token *last = &all->items[index - 1];
    if (!sv_token_in(sv_tokens_at(all, next), ") ] }") || sv_token_in(last, ", ( [ {") ||
        last->kind == SV_TOKEN_COMMENT)
        return false;
    size_t open = index - all->items[index].up;
    const sv_token *head = sv_tokens_at(all, open - 1);
    if (language->id == SV_LANG_RUST && sv_token_is(head, "!"))
        return false;
    if (sv_token_is(&all->items[open], "{") ||
        (sv_token_is(&all->items[open], "(") && !all->items[open].starts_line &&
         head->kind == SV_TOKEN_NAME && !sv_token_in(head, "case match print mut")))
        return true;
    for (size_t i = index - 1; i > open; i--)
        if (sv_token_in(&all->items[i], "lambda < |"))
            return false;
    for (size_t i = index - 1; i > open; i--)
        if (all->items[i].depth == all->items[index].depth && sv_token_is(&all->items[i], ","))
            return true;
    return false;
}

static void read_meaning(const sv_language *language, const char *data, size_t size,
                         sv_tokens *kept)
{
    SV_AUTO(sv_tokens) all = {0};
    sv_tokens_read(language, data, size, SV_TOKENS_ALL, &all);
    bool fresh_line = false;
    for (size_t i = 0; i < all.count; i++) {
        sv_token token = all.items[i];
        token.starts_line |= fresh_line;
        bool drop = token.kind == SV_TOKEN_COMMENT
                        ? !is_directive(&token, data)
                        : is_idle_comma(language, &all, i) ||
                              (language->id == SV_LANG_PYTHON &&
                               is_docstring(kept, &token, sv_tokens_at(&all, i + 1)));
        fresh_line = drop && (token.starts_line || holds(&token, "\n"));
        if (!drop)
            *SV_APPEND(kept->items, kept->count) = token;
    }
}

/* The white space before a token on its line, as a token. */
static sv_token gap_before(const sv_token *token, const char *data)
{
    size_t size = sv_token_indent(token, data);
    return (sv_token){.text = token->text - size, .size = size};
}

static bool line_break_matters(const sv_language *language, const sv_token *token)
{
    if (language->id == SV_LANG_PYTHON)
        return token->depth == 0 && !sv_token_in(token, ") ] }");
    return (language->lexing & SV_LEX_LINE_ENDS) && !sv_token_in(token - 1, "( [ { , ;") &&
           !sv_token_in(token, ") ] }");
}

/* 'a' and "a". */
static bool differ_in_quotes(const sv_token *a, const sv_token *b)
{
    if (a->size != b->size || a->size < 2 || b->kind != SV_TOKEN_STRING)
        return false;
    size_t end = a->size - 1;
    size_t open = 0;
    while (open < end && open < 2 && strchr("rRbBfFuU", a->text[open]))
        open++;
    return open < end && a->text[open] == a->text[end] && b->text[open] == b->text[end] &&
           (a->text[end] == '"' ? b->text[end] == '\''
                                : a->text[end] == '\'' && b->text[end] == '"') &&
           memcmp(a->text, b->text, open) == 0 &&
           memcmp(a->text + open + 1, b->text + open + 1, end - open - 1) == 0;
}

/* Compilers read a CRLF inside a string that spans lines as LF. */
static bool same_text(const sv_language *language, const sv_token *a, const sv_token *b)
{
    if (a->kind != SV_TOKEN_STRING || (language->lexing & SV_LEX_SHELL_WORDS))
        return sv_token_equal(a, b);
    if (is_script(language) && differ_in_quotes(a, b))
        return true;
    size_t i = 0;
    size_t j = 0;
    for (; i < a->size && j < b->size; i++, j++) {
        i += a->text[i] == '\r' && i + 1 < a->size && a->text[i + 1] == '\n';
        j += b->text[j] == '\r' && j + 1 < b->size && b->text[j + 1] == '\n';
        if (a->text[i] != b->text[j])
            return false;
    }
    return i == a->size && j == b->size;
}

bool sv_tokens_same_code(const sv_language *language, const char *before, size_t before_size,
                         const char *after, size_t after_size)
{
    SV_AUTO(sv_tokens) old = {0};
    SV_AUTO(sv_tokens) new = {0};
    read_meaning(language, before, before_size, &old);
    read_meaning(language, after, after_size, &new);
    if (old.count != new.count)
        return false;
    bool in_directive = false;
    for (size_t i = 0; i < old.count; i++) {
        const sv_token *a = &old.items[i];
        const sv_token *b = &new.items[i];
        sv_token gap_a = gap_before(a, before);
        sv_token gap_b = gap_before(b, after);
        bool exact = in_directive || (language->lexing & SV_LEX_SHELL_WORDS);
        if (a->starts_line)
            in_directive = (language->lexing & SV_LEX_PREPROCESSOR) && sv_token_is(a, "#");
        if (!same_text(language, a, b))
            return false;
        if (i && a->starts_line != b->starts_line &&
            (exact || in_directive || line_break_matters(language, a)))
            return false;
        if (exact && !a->starts_line && !gap_a.size != !gap_b.size)
            return false;
        if ((language->lexing & SV_LEX_INDENTED) && a->starts_line && a->depth == 0 &&
            (language->id != SV_LANG_PYTHON || line_break_matters(language, a)) &&
            !sv_token_equal(&gap_a, &gap_b))
            return false;
    }
    return true;
}

void sv_tokens_add_names(const sv_language *language, const char *data, size_t size, sv_map *names)
{
    SV_AUTO(sv_tokens) tokens = {0};
    sv_tokens_read(language, data, size, SV_TOKENS_CODE, &tokens);
    for (size_t i = 0; i < tokens.count; i++) {
        SV_AUTO_FREE char *name = sv_token_value(&tokens.items[i]);
        if (tokens.items[i].kind == SV_TOKEN_NAME)
            sv_map_insert(names, name);
    }
}
