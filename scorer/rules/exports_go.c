/* What a Go file offers: capitalised functions, methods, types, fields, variables and constants. */
#include "scorer/rules/exports.h"

static bool is_exported(const sv_token *token)
{
    return token->kind == SV_TOKEN_NAME && *token->text >= 'A' && *token->text <= 'Z';
}

/* `A, B int`. Returns the index after the names. */
static size_t read_names(const sv_tokens *tokens, size_t at, const char *scope, bool methods,
                         sv_exports *out)
{
    for (;; at += 2) {
        if (is_exported(sv_tokens_at(tokens, at))) {
            sv_export *added = sv_exports_add(out, tokens, at, scope);
            added->parameters = methods ? added->parameters : 0;
        }
        if (!sv_token_is(sv_tokens_at(tokens, at + 1), ","))
            return at + 1;
    }
}

static bool starts_entry(const sv_token *token)
{
    return sv_token_in(token - 1, "{ ( ;") ||
           (token->starts_line && !sv_token_in(token - 1, ", = + | ."));
}

static void read_declared(const sv_tokens *tokens, size_t name, sv_exports *out)
{
    size_t at = read_names(tokens, name, "", false, out);
    if (sv_token_is(sv_tokens_at(tokens, at), "["))
        at = sv_tokens_close(tokens, at) + 1;
    const sv_token *kind = sv_tokens_at(tokens, at);
    if (!is_exported(sv_tokens_at(tokens, name)) || !sv_token_in(kind, "struct interface"))
        return;
    SV_AUTO_FREE char *owner = sv_token_value(&tokens->items[name]);
    size_t close = sv_tokens_close(tokens, at + 1);
    for (size_t i = at + 2; i < close; i = sv_tokens_close(tokens, i))
        if (starts_entry(&tokens->items[i]))
            read_names(tokens, i, owner, sv_token_is(kind, "interface"), out);
}

static void read_function(const sv_tokens *tokens, size_t at, sv_exports *out)
{
    const sv_token *owner = NULL;
    if (sv_token_is(sv_tokens_at(tokens, at), "(")) {
        size_t close = sv_tokens_close(tokens, at);
        for (size_t i = at + 1; i < close; i = sv_tokens_close(tokens, i))
            owner = tokens->items[i].kind == SV_TOKEN_NAME ? &tokens->items[i] : owner;
        at = close + 1;
    }
    SV_AUTO_FREE char *scope = owner ? sv_token_value(owner) : sv_strdup("");
    if (is_exported(sv_tokens_at(tokens, at)) && (!owner || is_exported(owner)))
        sv_exports_add(out, tokens, at, scope);
}

void sv_exports_read_go(const sv_source *source, sv_exports *out)
{
    const sv_tokens *tokens = &source->tokens;
    for (size_t at = 0; at < tokens->count; at = sv_tokens_close(tokens, at)) {
        const sv_token *token = &tokens->items[at];
        if (token->starts_line && sv_token_is(token, "func"))
            read_function(tokens, at + 1, out);
        if (!sv_token_in(token, "type var const"))
            continue;
        if (!sv_token_is(sv_tokens_at(tokens, at + 1), "(")) {
            read_declared(tokens, at + 1, out);
            continue;
        }
        size_t close = sv_tokens_close(tokens, at + 1);
        for (size_t i = at + 2; i < close; i = sv_tokens_close(tokens, i))
            if (starts_entry(&tokens->items[i]))
                read_declared(tokens, i, out);
    }
}
