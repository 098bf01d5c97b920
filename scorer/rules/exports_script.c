/* What a JavaScript or TypeScript module offers, by `export` or `exports`, with the methods of its
 * classes.
 */
#include <string.h>

#include "scorer/rules/exports.h"

#define MAX_HEADER 100 /* tokens between `class` and its body */

static const char declarers[] =
    "async function * class const let var type interface enum abstract declare namespace";

typedef struct {
    const sv_source *source;
    const sv_tokens *tokens;
    sv_exports *out;
    sv_map locals; /* top-level names, with the index of each as the count, and as the value the
                    * name under which it is first exported */
} reader;

static const sv_token *at(const reader *r, size_t index)
{
    return sv_tokens_at(r->tokens, index);
}

/* The opening of the parameters, if the value at index is a function. */
static size_t parameters_of(const reader *r, size_t index)
{
    index += sv_token_is(at(r, index), "async");
    bool keyword = sv_token_is(at(r, index), "function");
    index += keyword + (keyword && sv_token_is(at(r, index + 1), "*"));
    index += keyword && at(r, index)->kind == SV_TOKEN_NAME;
    index = sv_exports_skip_generics(r->tokens, index);
    bool arrow = sv_token_in(at(r, sv_tokens_close(r->tokens, index) + 1), "=> :");
    return sv_token_is(at(r, index), "(") && (keyword || arrow) ? index : 0;
}

static sv_export *add(reader *r, size_t index, const char *scope)
{
    const sv_token *token = at(r, index);
    if (token->kind == SV_TOKEN_OPERATOR || *token->text == '_')
        return NULL;
    sv_export *added = sv_exports_add(r->out, r->tokens, index, scope);
    /* A function's type is mostly that of a callback, which may take more than it did. */
    if (sv_token_in(at(r, index + 1), "= :") && !sv_token_is(at(r, index - 1), "type"))
        added->parameters = parameters_of(r, index + 2);
    return added;
}

static void read_members(reader *r, size_t open, const char *owner)
{
    size_t close = sv_tokens_close(r->tokens, open);
    for (size_t i = open + 1; i < close; i = sv_tokens_close(r->tokens, i)) {
        const sv_token *last = at(r, i - 1);
        if (at(r, i)->kind == SV_TOKEN_OPERATOR ||
            !(at(r, i)->starts_line || sv_token_in(last, "{ } ;")) ||
            (last->kind == SV_TOKEN_OPERATOR && !sv_token_in(last, "{ } ; ) ] >")))
            continue;
        bool hidden = sv_exports_disowned(r->source, i);
        bool accessor = false;
        bool overrides = false;
        for (; sv_token_in(
                   at(r, i),
                   "public private protected static async abstract override readonly get set *") &&
               !sv_token_in(at(r, i + 1), "( < = : ;");
             i++) {
            hidden |= sv_token_is(at(r, i), "private");
            accessor |= sv_token_in(at(r, i), "get set");
            overrides |= sv_token_is(at(r, i), "override");
        }
        bool callable = sv_token_in(at(r, i + 1), "( <") ||
                        (sv_token_is(at(r, i + 1), "=") && parameters_of(r, i + 2));
        sv_export *added = callable && !hidden ? add(r, i, owner) : NULL;
        if (added) {
            added->parameters = accessor ? 0 : added->parameters;
            added->overrides = overrides;
        }
    }
}

static void read_class(reader *r, size_t keyword, const char *name)
{
    size_t open = keyword;
    for (int steps = 0; steps < MAX_HEADER && !sv_token_is(at(r, open), "{"); steps++)
        open = SV_MAX(sv_exports_skip_generics(r->tokens, open), sv_tokens_close(r->tokens, open));
    if (sv_token_is(at(r, open), "{"))
        read_members(r, open, name);
}

/* Gives the latest export the shape of the value at index, which may name a local. */
static void describe(reader *r, size_t value)
{
    sv_export *added = &r->out->items[r->out->count - 1];
    SV_AUTO_FREE char *name = sv_token_value(at(r, value));
    sv_map_entry *local =
        at(r, value)->kind == SV_TOKEN_NAME ? sv_map_find(&r->locals, name) : NULL;
    if (local && (local->value || (local->count != value && sv_token_in(at(r, value + 1), "( ."))))
        return;
    if (local) {
        local->value = added->name;
        bool assigned = sv_token_is(at(r, local->count + 1), "=");
        value = assigned ? local->count + 2 : local->count - 1;
        value -= sv_token_is(at(r, value), "*");
    }
    added->parameters = parameters_of(r, value) ?: added->parameters;
    if (sv_token_is(at(r, value), "class"))
        read_class(r, value, added->name);
}

/* The keys of an object literal, or the names in `export {a, b as c}`. */
static void read_list(reader *r, size_t open)
{
    size_t close = sv_tokens_close(r->tokens, open);
    for (size_t i = open + 1; i < close; i = sv_tokens_close(r->tokens, i)) {
        if (!sv_token_in(at(r, i - 1), "{ ,"))
            continue;
        size_t name = i + (sv_token_in(at(r, i), "async get set type") &&
                           at(r, i + 1)->kind == SV_TOKEN_NAME && !sv_token_is(at(r, i + 1), "as"));
        if (add(r, sv_token_is(at(r, name + 1), "as") ? name + 2 : name, ""))
            describe(r, sv_token_is(at(r, name + 1), ":") ? name + 2 : name);
    }
}

static void add_default(reader *r, size_t index, size_t value)
{
    sv_export *added = sv_exports_add(r->out, r->tokens, index, "");
    free(added->name);
    added->name = sv_strdup("default");
    added->parameters = 0;
    describe(r, value);
}

static void read_exports(reader *r, size_t i)
{
    if (sv_token_is(at(r, i - 1), ".") && !sv_token_is(at(r, i - 2), "module"))
        return;
    if (sv_token_is(at(r, i + 1), ".") && sv_token_is(at(r, i + 3), "=")) {
        if (add(r, i + 2, ""))
            describe(r, i + 4);
    } else if (sv_token_is(at(r, i + 1), "=") && sv_token_is(at(r, i + 2), "{")) {
        read_list(r, i + 2);
    } else if (sv_token_is(at(r, i + 1), "=")) {
        add_default(r, i, i + 2);
    }
}

static void read_export(reader *r, size_t i)
{
    size_t name = i + 1;
    while (sv_token_in(at(r, name), declarers))
        name++;
    name += sv_token_is(at(r, name), "as");
    if (sv_exports_disowned(r->source, i) || sv_token_is(at(r, name), "from"))
        return;
    if (sv_token_is(at(r, name), "{"))
        read_list(r, name);
    else if (sv_token_is(at(r, name), "default") && sv_token_is(at(r, name + 1), "{"))
        read_list(r, name + 1);
    else if (sv_token_in(at(r, name), "default ="))
        add_default(r, name, name + 1);
    else if (add(r, name, ""))
        describe(r, name);
}

/* `Name.prototype.method = ` and `name.method = `, on something that is exported. */
static void read_assigned(reader *r, size_t i)
{
    size_t member = i + (sv_token_is(at(r, i + 2), "prototype") ? 4 : 2);
    if (!sv_token_is(at(r, member + 1), "=") || !parameters_of(r, member + 2) ||
        sv_exports_disowned(r->source, i))
        return;
    SV_AUTO_FREE char *name = sv_token_value(at(r, i));
    const char *owner = sv_map_get(&r->locals, name);
    if (owner)
        add(r, member, owner);
}

void sv_exports_read_script(const sv_source *source, sv_exports *out)
{
    reader r = {.source = source, .tokens = &source->tokens, .out = out};
    for (size_t i = 1; i < r.tokens->count; i = sv_tokens_close(r.tokens, i)) {
        if (at(&r, i)->kind != SV_TOKEN_NAME ||
            !sv_token_in(at(&r, i - 1), "function * class const let var"))
            continue;
        SV_AUTO_FREE char *name = sv_token_value(at(&r, i));
        sv_map_insert(&r.locals, name)->count = i;
    }
    for (size_t i = 0; i < r.tokens->count; i++) {
        if (sv_token_is(at(&r, i), "exports"))
            read_exports(&r, i);
        else if (!at(&r, i)->depth && sv_token_is(at(&r, i), "export"))
            read_export(&r, i);
    }
    for (size_t i = 0; i < r.tokens->count; i = sv_tokens_close(r.tokens, i))
        if (at(&r, i)->starts_line && sv_token_is(at(&r, i + 1), "."))
            read_assigned(&r, i);
    sv_map_free(&r.locals);
}
