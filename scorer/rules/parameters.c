/* Whether a function still takes the calls that it took, and gives what it gave. */
#include <string.h>

#include "scorer/rules/exports.h"

#define MAX_TYPE 100       /* tokens */
#define MAX_PARAMETERS 256 /* a longer list is not compared */
#define ANYTHING "*"       /* the key of a parameter that suits whatever came before */

/* One side's function. */
typedef struct {
    const sv_language *language;
    const sv_tokens *tokens;
    const sv_export *symbol;
    const sv_map *aliases;
} function;

typedef struct {
    char *key; /* what a caller depends on: its name in Python, its type where there are types */
    bool optional;
    bool keyword_only;
    bool lone; /* it is written as one word */
    bool nameless;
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

static void note_alias(sv_map *aliases, const sv_token *name, const sv_token *first,
                       const sv_token *end)
{
    if (name->kind != SV_TOKEN_NAME || first >= end)
        return;
    SV_AUTO_FREE char *text = sv_token_value(name);
    sv_map_entry *entry = sv_map_insert(aliases, text);
    entry->value = (void *)first;
    entry->count = (size_t)(end - first);
}

void sv_aliases_collect(const sv_tokens *tokens, sv_map *aliases)
{
    for (size_t i = 0; i + 3 < tokens->count; i++) {
        const sv_token *token = &tokens->items[i];
        if (token->depth > 1 || !sv_token_in(token, "type using typedef"))
            continue;
        const sv_token *end = token + 3;
        const sv_token *limit = token + SV_MIN(tokens->count - i, MAX_TYPE);
        while (end < limit && !sv_token_is(end, ";") &&
               !(end->starts_line && end->depth <= token->depth))
            end++;
        if (sv_token_is(token, "typedef"))
            note_alias(aliases, end - 1, token + 1, end[-2].text[0] == '}' ? token : end - 1);
        else if (sv_token_in(token + 2, "= func"))
            note_alias(aliases, token + 1, token + 2 + sv_token_is(token + 2, "="), end);
    }
}

/* Whether it is one of the function's own type parameters. */
static bool is_generic(const function *f, const sv_token *token)
{
    for (size_t i = f->symbol->token + 2;
         i < SV_MIN(f->symbol->parameters, f->symbol->token + MAX_TYPE); i++)
        if (token->kind == SV_TOKEN_NAME && sv_token_equal(&f->tokens->items[i], token) &&
            sv_token_in(&f->tokens->items[i - 1], "< [ ,"))
            return true;
    return false;
}

/* Qualifiers, lifetimes and the path to a name can change while the type stays what it was. */
static bool is_incidental(const function *f, const sv_token *token, const sv_token *end)
{
    return sv_token_in(token, "const restrict __restrict struct enum typename dyn :: '") ||
           (f->language->id == SV_LANG_RUST && sv_token_is(token - 1, "'")) ||
           (token + 1 < end && sv_token_is(token + 1, "::")) ||
           ((f->language->lexing & SV_LEX_PREPROCESSOR) && sv_token_in(token, "& &&")) ||
           (f->language->id == SV_LANG_RUST && sv_token_in(token, "< > >> ,"));
}

static void spell_plainly(const function *f, const sv_token *token, const sv_token *end,
                          sv_buf *type)
{
    if (is_incidental(f, token, end) ||
        (sv_token_in(token, "{ }") && f->language->id == SV_LANG_GO))
        return;
    if (sv_token_is(token, "Self"))
        sv_buf_printf(type, "%s ", f->symbol->scope);
    else if (sv_token_is(token, "interface"))
        sv_buf_add_text(type, "any ");
    else
        sv_buf_printf(type, "%.*s ", (int)SV_MIN(token->size, 200), token->text);
}

/* Aliases are expanded two deep. */
static void spell(const function *f, const sv_token *token, const sv_token *end, sv_buf *type)
{
    SV_AUTO_FREE char *name = sv_token_value(token);
    const sv_map_entry *alias = sv_map_find(f->aliases, name);
    if (!alias) {
        spell_plainly(f, token, end, type);
        return;
    }
    const sv_token *first = alias->value;
    for (const sv_token *part = first; part < first + alias->count; part++) {
        SV_AUTO_FREE char *inner_name = sv_token_value(part);
        const sv_map_entry *inner = sv_map_find(f->aliases, inner_name);
        const sv_token *from = inner ? inner->value : part;
        const sv_token *stop = inner ? from + inner->count : first + alias->count;
        for (size_t i = 0; i < (inner ? inner->count : 1); i++)
            spell_plainly(f, from + i, stop, type);
    }
}

static char *key_of(const function *f, const sv_token *first, const sv_token *end)
{
    const sv_language *language = f->language;
    if (language->id == SV_LANG_PYTHON)
        return sv_token_in(first, "self cls") || *first->text == '_' ? sv_strdup("self")
                                                                     : sv_token_value(first);
    if (language->lexing & SV_LEX_TEMPLATES)
        return sv_strdup("");
    SV_AUTO(sv_buf) type = {0};
    for (const sv_token *token = first; token < end && token < first + MAX_TYPE; token++) {
        if (sv_token_is(token, "impl") || is_generic(f, token))
            return sv_strdup(ANYTHING);
        if (!is_own_name(language, token, first, end) &&
            !(sv_token_is(token, "mut") && token == first))
            spell(f, token, end, &type);
    }
    return strcmp(sv_buf_text(&type), "any ") == 0 ? sv_strdup(ANYTHING) : sv_buf_steal(&type);
}

static void add_parameter(const function *f, const sv_token *first, const sv_token *end,
                          signature *s)
{
    const sv_language *language = f->language;
    /* No caller can name the parameters before a slash. */
    for (size_t i = 0; first < end && sv_token_is(first, "/") && i < s->count; i++)
        s->items[i].nameless = true;
    if (first == end || (end == first + 1 && sv_token_in(first, "void /")))
        return;
    if (sv_token_in(first, language->id == SV_LANG_PYTHON ? "* **" : "...")) {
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
        (parameter){key_of(f, first, stop), optional, s->after_star, end == first + 1, false};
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

static void read_signature(const function *f, size_t open, signature *s)
{
    const sv_language *language = f->language;
    const sv_tokens *tokens = f->tokens;
    const sv_token *close = tokens->items + sv_tokens_close(tokens, open);
    const sv_token *first = &tokens->items[open] + 1;
    int angles = 0;
    for (const sv_token *token = first; token < close && s->count < MAX_PARAMETERS; token++) {
        angles += sv_token_is(token, "<") - sv_token_is(token, ">") - 2 * sv_token_is(token, ">>");
        if (angles > 0 || token->depth != tokens->items[open].depth + 1 || !sv_token_is(token, ","))
            continue;
        add_parameter(f, first, token, s);
        first = token + 1;
    }
    add_parameter(f, first, close, s);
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

static bool suits(const parameter *was, const parameter *now)
{
    bool borrows_less = strcmp(was->key, "& mut self ") == 0 && strcmp(now->key, "& self ") == 0;
    return (was->nameless || borrows_less || strcmp(now->key, ANYTHING) == 0 ||
            strcmp(was->key, now->key) == 0) &&
           (!was->optional || now->optional);
}

static bool takes_same(const function *before, const function *after)
{
    SV_AUTO(signature) old = {0};
    SV_AUTO(signature) new = {0};
    read_signature(before, before->symbol->parameters, &old);
    read_signature(after, after->symbol->parameters, &new);
    if ((old.more_positions && !new.more_positions) || (old.more_keywords && !new.more_keywords))
        return false;
    size_t still_required = 0;
    for (size_t i = 0; i < old.count; i++) {
        const parameter *was = &old.items[i];
        const parameter *now = counterpart(&old, i, &new);
        if (!now && (was->keyword_only ? new.more_keywords : new.more_positions))
            continue;
        if (!now || !suits(was, now))
            return false;
        still_required += !now->optional;
    }
    return still_required == count_required(&new);
}

static bool is_macro(const sv_token *token)
{
    for (size_t i = 0; i < token->size; i++)
        if (token->text[i] >= 'a' && token->text[i] <= 'z')
            return false;
    return token->kind == SV_TOKEN_NAME;
}

/* C's result comes before the name, among words about linkage that do not matter. */
static void spell_leading_result(const function *f, sv_buf *type)
{
    const sv_token *name = &f->tokens->items[f->symbol->token];
    const sv_token *first = name;
    while (first > f->tokens->items && name - first < MAX_TYPE &&
           !sv_token_in(first - 1, "; { } : ) ]") && !(first < name && first->starts_line))
        first--;
    for (const sv_token *token = first; token < name; token++)
        if (token->kind != SV_TOKEN_STRING && !is_macro(token) &&
            !sv_token_in(token, "extern static inline virtual explicit constexpr friend"))
            spell(f, token, name, type);
}

/* The type of the result; "" if there is none, or none that can be compared. */
static char *result_of(const function *f)
{
    SV_AUTO(sv_buf) type = {0};
    size_t at = sv_tokens_close(f->tokens, f->symbol->parameters) + 1;
    const sv_token *first = sv_tokens_at(f->tokens, at);
    sv_language_id id = f->language->id;
    if (f->language->lexing & SV_LEX_PREPROCESSOR) {
        spell_leading_result(f, &type);
    } else if (id == SV_LANG_GO && sv_token_is(first, "(")) {
        SV_AUTO(signature) results = {0};
        read_signature(f, at, &results);
        for (size_t i = 0; i < results.count; i++)
            sv_buf_add_text(&type, results.items[i].key);
    } else if (id == SV_LANG_GO || (id != SV_LANG_PYTHON && sv_token_in(first, "-> :"))) {
        const sv_token *end = f->tokens->items + SV_MIN(f->tokens->count, at + MAX_TYPE);
        for (const sv_token *t =
                 f->tokens->items + SV_MIN(f->tokens->count, at + (id != SV_LANG_GO));
             t < end && (t->depth > first->depth || !(sv_token_in(t, "{ } ; where =>") ||
                                                      (t->starts_line && !sv_token_in(t, ") >"))));
             t++)
            spell(f, t, end, &type);
    }
    return sv_buf_steal(&type);
}

static bool is_primitive(const char *type)
{
    static const char words[] =
        "string number boolean bigint undefined null void Promise < > [ ] |";
    for (const char *space; (space = strchr(type, ' ')); type = space + 1)
        if (!sv_words_contain(words, type, (size_t)(space - type)))
            return false;
    return true;
}

/* TypeScript's types are structural, so only those made of primitives are compared. A narrower
 * union suits every caller. */
static bool gives_same(const function *before, const function *after)
{
    SV_AUTO_FREE char *old = result_of(before);
    SV_AUTO_FREE char *new = result_of(after);
    if (!*old || strcmp(old, "void ") == 0 || strcmp(old, new) == 0)
        return true;
    if (before->language->lexing & SV_LEX_TEMPLATES)
        return !*new || !is_primitive(old) || !is_primitive(new) ||
               (strchr(old, '|') && strstr(old, new));
    return strstr(old, "impl ") || strstr(old, "auto ") || strstr(new, "auto ") ||
           ((before->language->lexing & SV_LEX_PREPROCESSOR) && !*new);
}

bool sv_signatures_compatible(const sv_specimen *specimen, const sv_export *old,
                              const sv_export *new, const sv_map *aliases)
{
    const function before = {specimen->language, &specimen->before.tokens, old, aliases};
    const function after = {specimen->language, &specimen->after.tokens, new, aliases};
    return takes_same(&before, &after) && gives_same(&before, &after);
}
