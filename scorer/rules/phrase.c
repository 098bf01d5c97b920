#include "scorer/rules/phrase.h"

#include <string.h>

/* These bound the work for each token, and so keep the whole linear. */
#define MAX_TOKENS 120
#define MAX_STRING 400
#define MAX_HEADER 64

static bool is_word(const sv_token *token)
{
    return token->kind <= SV_TOKEN_NUMBER;
}

static bool interpolates(const sv_language *language, const sv_token *token, size_t prefix)
{
    if (language->id == SV_LANG_PYTHON)
        return (memchr(token->text, 'f', prefix) || memchr(token->text, 'F', prefix)) &&
               memchr(token->text, '{', token->size);
    return token->text[token->size - 1] == '{';
}

static void add_string(const sv_language *language, const sv_token *token, bool joins,
                       sv_buf *phrase)
{
    size_t first = 0;
    size_t end = token->size;
    while (first < SV_MIN(end, 4) && !strchr("\"'`/}", token->text[first]))
        first++;
    bool computed = interpolates(language, token, first);
    bool regex = *token->text == '/';
    size_t marks = end >= first + 6 && (language->lexing & SV_LEX_TRIPLE_QUOTES) &&
                           token->text[first + 1] == token->text[first]
                       ? 3
                       : 1;
    /* A stretch of a template ends in the ${ that marks it. */
    end += computed && language->id != SV_LANG_PYTHON;
    if (joins && !computed)
        sv_buf_resize(phrase, phrase->size - 1);
    else
        sv_buf_add_text(phrase, computed ? "f\"" : regex ? "re\"" : "\"");
    for (size_t i = first + marks; i + marks < end && i < MAX_STRING; i++) {
        char c = token->text[i];
        if ((unsigned char)c < ' ')
            sv_buf_add_char(phrase, ' ');
        else if (c == '"')
            sv_buf_add_char(phrase, '\'');
        else
            sv_buf_add_char(phrase, c);
    }
    sv_buf_add_char(phrase, '"');
}

static bool ends_phrase(const sv_token *start, const sv_token *token)
{
    if (token->depth != start->depth)
        return token->depth < start->depth;
    return sv_token_in(token, "; ,") ||
           (token->starts_line && !sv_token_in(token, ") ] } . + % |") &&
            !sv_token_in(token - 1, "= + % | . :"));
}

int sv_phrase_read(const sv_language *language, const sv_tokens *tokens, size_t index,
                   sv_buf *phrase)
{
    const sv_token *start = &tokens->items[index];
    const sv_token *end = start + SV_MIN(tokens->count - index, MAX_TOKENS);
    const sv_token *token = start;
    sv_buf_reserve(phrase, 1);
    sv_buf_resize(phrase, 0);
    for (; token < end && (token == start || !ends_phrase(start, token)); token++) {
        const sv_token *last = token > start ? token - 1 : NULL;
        bool apart = last && last->text + last->size < token->text;
        if (apart && (language->id == SV_LANG_SHELL || (is_word(last) && is_word(token))))
            sv_buf_add_char(phrase, ' ');
        if (token->kind == SV_TOKEN_STRING)
            add_string(language, token,
                       apart && last->kind == SV_TOKEN_STRING && language->id != SV_LANG_SHELL,
                       phrase);
        else
            sv_buf_add(phrase, token->text, SV_MIN(token->size, MAX_STRING));
    }
    return token[-1].line;
}

/* The first of `marks` after index and outside brackets, or tokens->count. */
static size_t find_mark(const sv_tokens *tokens, size_t index, const char *marks)
{
    int depth = tokens->items[index].depth;
    for (int steps = 0; steps < MAX_HEADER; steps++) {
        index = sv_tokens_close(tokens, index);
        if (index == tokens->count || tokens->items[index].depth < depth)
            break;
        if (sv_token_in(&tokens->items[index], marks))
            return index;
    }
    return tokens->count;
}

static sv_stretch find_python_loop(const sv_source *source, size_t index)
{
    const sv_tokens *tokens = &source->tokens;
    const sv_token *head = &tokens->items[index];
    head -= sv_token_is(sv_tokens_at(tokens, index - 1), "async");
    if (head->depth || !head->starts_line)
        return (sv_stretch){0};
    size_t indent = sv_token_indent(head, source->text);
    sv_stretch body = {.first = find_mark(tokens, index, ":")};
    for (body.end = body.first; body.end < tokens->count; body.end++) {
        const sv_token *token = &tokens->items[body.end];
        if (token->starts_line && !token->depth && !sv_token_in(token, ") ] }") &&
            sv_token_indent(token, source->text) <= indent)
            break;
    }
    return body;
}

sv_stretch sv_phrase_find_loop(const sv_language *language, const sv_source *source, size_t index)
{
    const sv_tokens *tokens = &source->tokens;
    const sv_token *token = &tokens->items[index];
    const sv_token *next = sv_tokens_at(tokens, index + 1);
    if (token->kind == SV_TOKEN_NAME && next->reach && sv_token_in(token, "forEach for_each"))
        return (sv_stretch){index + 1, sv_tokens_close(tokens, index + 1)};
    if (token->kind != SV_TOKEN_KEYWORD || !sv_token_in(token, "for while do loop"))
        return (sv_stretch){0};
    if (language->id == SV_LANG_PYTHON)
        return find_python_loop(source, index);
    /* `impl Trait for Type` */
    if (language->id == SV_LANG_RUST && sv_token_is(token, "for") &&
        !sv_token_is(sv_tokens_at(tokens, find_mark(tokens, index, "in {")), "in"))
        return (sv_stretch){0};
    bool braced = language->id == SV_LANG_GO || language->id == SV_LANG_RUST || !next->reach ||
                  sv_token_is(next, "{");
    size_t first = braced ? find_mark(tokens, index, "{") : sv_tokens_close(tokens, index + 1) + 1;
    if (first >= tokens->count || sv_token_is(&tokens->items[first], ";"))
        return (sv_stretch){0};
    if (sv_token_is(&tokens->items[first], "{"))
        return (sv_stretch){first, sv_tokens_close(tokens, first)};
    size_t end = find_mark(tokens, first, "; }");
    return (sv_stretch){first, end < tokens->count ? end : first};
}

size_t sv_phrase_skip_test(const sv_tokens *tokens, size_t index)
{
    if (!sv_token_is(&tokens->items[index], "#"))
        return index;
    const sv_token *word = sv_tokens_at(tokens, index + 2);
    if (sv_token_is(word, "cfg"))
        word = sv_tokens_at(tokens,
                            index + (sv_token_is(sv_tokens_at(tokens, index + 4), "all") ? 6 : 4));
    size_t mark = sv_token_is(word, "test") ? find_mark(tokens, index, "{ ;") : tokens->count;
    return mark < tokens->count ? sv_tokens_close(tokens, mark) : index;
}
