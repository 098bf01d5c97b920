/* Whether a new parameter list still takes the calls that the old one took. */
#include <string.h>

#include "scorer/rules/exports.h"

typedef struct {
    char *key; /* what a caller depends on: its name in Python, its type where there are types */
    bool optional;
    bool keyword_only;
    bool lone; /* it is written as one word */
} parameter;

typedef struct {
    parameter *items;
    size_t count;
    bool more_positions; /* *args, or ... */
    bool more_keywords;  /* **kwargs */
    bool after_star;
} signature;

static void signature_free(signature *s)
{
    for (size_t i = 0; i < s->count; i++)
        free(s->items[i].key);
    free(s->items);
}

static bool is_own_name(const sv_language *language, const sv_token *token, const sv_token *first,
                        const sv_token *end)
{
    if (token->kind != SV_TOKEN_NAME || end - first < 2)
        return false;
    if (language->id == SV_LANG_RUST)
        return token + 1 < end && sv_token_is(token + 1, ":");
    if (language->id == SV_LANG_GO)
        return token == first && !sv_token_is(token + 1, ".");
    return token > first && (token + 1 == end || sv_token_in(token + 1, "[ )")) &&
           !sv_token_in(token - 1, "struct enum union ::");
}

static char *key_of(const sv_language *language, const sv_token *first, const sv_token *end)
{
    if (language->id == SV_LANG_PYTHON)
        return sv_token_in(first, "self cls") ? sv_strdup("self") : sv_token_value(first);
    sv_buf type = {0};
    bool typed = !(language->lexing & SV_LEX_TEMPLATES);
    for (const sv_token *token = first; typed && token < end; token++)
        if (!sv_token_in(token, "const restrict") && !is_own_name(language, token, first, end) &&
            !(sv_token_is(token, "mut") && token == first))
            sv_buf_printf(&type, "%.*s ", (int)token->size, token->text);
    return sv_buf_steal(&type);
}

static void add_parameter(const sv_language *language, const sv_token *first, const sv_token *end,
                          signature *s)
{
    if (first == end || (end == first + 1 && sv_token_in(first, "void /")))
        return;
    if (sv_token_in(first, "* ** ...")) {
        s->more_keywords |= sv_token_is(first, "**");
        s->more_positions |= sv_token_is(first, "...") || (first->size == 1 && end > first + 1);
        s->after_star = true;
        return;
    }
    const sv_token *stop = first;
    while (stop < end && !(stop->depth == first->depth && sv_token_in(stop, "= ?")))
        stop++;
    /* JavaScript lets a caller leave out any argument. */
    bool optional = stop < end || language->id == SV_LANG_JAVASCRIPT ||
                    (end > first + 1 && sv_token_is(first + 1, "..."));
    *SV_APPEND(s->items, s->count) =
        (parameter){key_of(language, first, stop), optional, s->after_star, end == first + 1};
}

/* In Go's `a, b int`, the lone word is a name, and has the type that follows. */
static void share_types(signature *s)
{
    for (size_t i = s->count; i-- > 1;) {
        if (!s->items[i - 1].lone || s->items[s->count - 1].lone)
            continue;
        free(s->items[i - 1].key);
        s->items[i - 1].key = sv_strdup(s->items[i].key);
    }
}

static void read_signature(const sv_language *language, const sv_tokens *tokens, size_t open,
                           signature *s)
{
    const sv_token *close = tokens->items + sv_tokens_close(tokens, open);
    const sv_token *first = &tokens->items[open] + 1;
    int angles = 0;
    for (const sv_token *token = first; token < close; token++) {
        angles += sv_token_is(token, "<") - sv_token_is(token, ">") - 2 * sv_token_is(token, ">>");
        if (angles > 0 || token->depth != tokens->items[open].depth + 1 || !sv_token_is(token, ","))
            continue;
        add_parameter(language, first, token, s);
        first = token + 1;
    }
    add_parameter(language, first, close, s);
    if (language->id == SV_LANG_GO)
        share_types(s);
}

static const parameter *counterpart(const signature *old, size_t index, const signature *new)
{
    const parameter *was = &old->items[index];
    if (!was->keyword_only)
        return index < new->count && !new->items[index].keyword_only ? &new->items[index] : NULL;
    for (size_t i = 0; i < new->count; i++)
        if (strcmp(new->items[i].key, was->key) == 0)
            return &new->items[i];
    return NULL;
}

static size_t count_required(const signature *s)
{
    size_t count = 0;
    for (size_t i = 0; i < s->count; i++)
        count += !s->items[i].optional;
    return count;
}

bool sv_parameters_compatible(const sv_language *language, const sv_tokens *old_tokens,
                              size_t old_open, const sv_tokens *new_tokens, size_t new_open)
{
    SV_AUTO(signature) old = {0};
    SV_AUTO(signature) new = {0};
    read_signature(language, old_tokens, old_open, &old);
    read_signature(language, new_tokens, new_open, &new);
    if ((old.more_positions && !new.more_positions) || (old.more_keywords && !new.more_keywords))
        return false;
    size_t still_required = 0;
    for (size_t i = 0; i < old.count; i++) {
        const parameter *was = &old.items[i];
        const parameter *now = counterpart(&old, i, &new);
        if (!now && (was->keyword_only ? new.more_keywords : new.more_positions))
            continue;
        if (!now || strcmp(was->key, now->key) != 0 || (was->optional && !now->optional))
            return false;
        still_required += !now->optional;
    }
    return still_required == count_required(&new);
}
