/* What a Rust file offers: `pub` items and re-exports, with their fields, variants and methods. */
#include "scorer/rules/exports.h"
#include "scorer/rules/phrase.h"

#define MAX_HEADER 200 /* tokens before an item's body */
#define MAX_DEPTH 8

typedef enum {
    ITEMS,    /* of a module, an impl or a struct: public if marked so */
    METHODS,  /* of a trait */
    VARIANTS, /* of an enum */
} contents;

typedef struct {
    size_t end;
    contents holds;
    char *owner;
} block;

typedef struct {
    const sv_tokens *tokens;
    sv_exports *out;
    sv_map hidden; /* types that the file defines and keeps to itself */
    block blocks[MAX_DEPTH];
    size_t depth;
} reader;

static const sv_token *at(const reader *r, size_t index)
{
    return sv_tokens_at(r->tokens, index);
}

/* The { or ; that ends an item's header. */
static size_t find_body(const reader *r, size_t index)
{
    for (int steps = 0; steps < MAX_HEADER && !sv_token_in(at(r, index), "{ ;"); steps++)
        index = sv_tokens_close(r->tokens, index);
    return index;
}

/* Returns the index at which to go on. */
static size_t enter(reader *r, size_t open, contents holds, const sv_token *owner)
{
    if (!sv_token_is(at(r, open), "{") || r->depth + 1 == MAX_DEPTH)
        return open;
    r->blocks[++r->depth] = (block){sv_tokens_close(r->tokens, open), holds, sv_token_value(owner)};
    return open + 1;
}

static size_t read_impl(reader *r, size_t keyword)
{
    size_t open = find_body(r, keyword);
    size_t type = sv_exports_skip_generics(r->tokens, keyword + 1);
    type += sv_token_is(at(r, type), "dyn");
    while (sv_token_is(at(r, type + 1), "::"))
        type += 2;
    SV_AUTO_FREE char *name = sv_token_value(at(r, type));
    return sv_map_find(&r->hidden, name) ? open : enter(r, open, ITEMS, at(r, type));
}

static size_t read_use(reader *r, size_t index, const char *scope)
{
    for (; index < r->tokens->count && !sv_token_is(at(r, index), ";"); index++)
        if (at(r, index)->kind == SV_TOKEN_NAME && *at(r, index)->text != '_' &&
            sv_token_in(at(r, index + 1), ", } ;"))
            sv_exports_add(r->out, r->tokens, index, scope);
    return index;
}

static size_t read_public(reader *r, size_t name, const char *scope)
{
    if (sv_token_is(at(r, name), "use"))
        return read_use(r, name + 1, scope);
    while (at(r, name)->kind == SV_TOKEN_STRING ||
           (sv_token_in(
                at(r, name),
                "async unsafe extern crate const static mut fn struct enum trait type mod union") &&
            !sv_token_in(at(r, name + 1), "( : <")))
        name++;
    if (at(r, name)->kind != SV_TOKEN_NAME || *at(r, name)->text == '_')
        return name;
    const sv_token *kind = at(r, name - 1);
    sv_export *added = sv_exports_add(r->out, r->tokens, name, scope);
    added->parameters = sv_token_is(kind, "fn") ? added->parameters : 0;
    if (!sv_token_in(kind, "struct union mod enum trait"))
        return name + 1;
    contents holds = sv_token_is(kind, "enum")    ? VARIANTS
                     : sv_token_is(kind, "trait") ? METHODS
                                                  : ITEMS;
    return enter(r, find_body(r, name), holds, at(r, name));
}

static size_t read_next(reader *r, size_t i)
{
    const block *here = &r->blocks[r->depth];
    const char *scope = here->owner ?: "";
    const sv_token *token = at(r, i);
    size_t after_test = sv_phrase_skip_test(r->tokens, i);
    if (after_test > i)
        return after_test;
    if (here->holds == ITEMS && sv_token_is(token, "#") && sv_token_is(at(r, i + 4), "hidden"))
        return find_body(r, i);
    if (here->holds == VARIANTS && token->kind == SV_TOKEN_NAME && sv_token_in(token - 1, "{ , ]"))
        sv_exports_add(r->out, r->tokens, i, scope)->parameters = 0;
    if (here->holds == METHODS && sv_token_is(token, "fn") && at(r, i + 1)->kind == SV_TOKEN_NAME)
        sv_exports_add(r->out, r->tokens, i + 1, scope);
    if (sv_token_is(token, "pub"))
        return read_public(r, i + 1, scope);
    if (sv_token_is(token, "impl") && (!i || sv_token_in(token - 1, "{ } ; ]")))
        return read_impl(r, i);
    if (sv_token_is(token, "[") && sv_token_is(at(r, i + 1), "macro_export")) {
        size_t name = find_body(r, i) - 1;
        if (at(r, name)->kind == SV_TOKEN_NAME && *at(r, name)->text != '_')
            sv_exports_add(r->out, r->tokens, name, "");
    }
    return sv_tokens_close(r->tokens, i);
}

void sv_exports_read_rust(const sv_source *source, sv_exports *out)
{
    reader r = {.tokens = &source->tokens, .out = out};
    for (size_t i = 0; i < r.tokens->count; i = sv_tokens_close(r.tokens, i)) {
        if (!sv_token_in(at(&r, i), "struct enum") || sv_token_is(at(&r, i - 1), "pub"))
            continue;
        SV_AUTO_FREE char *name = sv_token_value(at(&r, i + 1));
        sv_map_insert(&r.hidden, name);
    }
    for (size_t i = 0; i < r.tokens->count || r.depth;) {
        if (r.depth && i >= r.blocks[r.depth].end)
            free(r.blocks[r.depth--].owner);
        else
            i = read_next(&r, i);
    }
    sv_map_free(&r.hidden);
}
