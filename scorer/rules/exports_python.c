/* What a Python module offers: its functions, classes, methods and upper-case constants. */
#include <string.h>

#include "scorer/rules/exports.h"

#define MAX_CLASSES 8

/* A function with one of these is not called with the parameters that it lists. */
static const char opaque_decorators[] = "property cached_property setter getter deleter command "
                                        "group route fixture get post put patch delete";

typedef struct {
    const sv_source *source;
    const sv_tokens *tokens;
    sv_exports *out;
    sv_map listed; /* __all__, if there is one */
    sv_map deleted;
    struct {
        size_t indent;
        size_t export;
    } classes[MAX_CLASSES];
    size_t class_count;
    size_t hidden;   /* lines that are indented further are in a function or a private class */
    size_t function; /* 1 + the index of the export whose body that is, or 0 */
    bool opaque;
    bool overrides;
} reader;

static bool starts_statement(const sv_token *token)
{
    return token->starts_line && !token->depth && !sv_token_in(token, ") ] }");
}

/* "a b".split() */
static bool read_split(reader *r, size_t at)
{
    if (sv_tokens_at(r->tokens, at)->kind != SV_TOKEN_STRING ||
        !sv_token_is(sv_tokens_at(r->tokens, at + 2), "split") ||
        !sv_token_is(sv_tokens_at(r->tokens, at + 4), ")") ||
        sv_tokens_at(r->tokens, at + 5)->kind == SV_TOKEN_OPERATOR)
        return false;
    SV_AUTO_FREE char *words = sv_token_value(&r->tokens->items[at]);
    for (char *rest = words; rest;)
        sv_map_insert(&r->listed, strsep(&rest, " \t\r\n\"'"));
    return true;
}

/* Only a list that is written out once is all there is. */
static void read_listed(reader *r)
{
    int mentions = 0;
    size_t open = 0;
    for (size_t i = 0; i < r->tokens->count; i++) {
        if (!sv_token_is(&r->tokens->items[i], "__all__"))
            continue;
        mentions++;
        open = sv_token_is(sv_tokens_at(r->tokens, i + 1), "=") ? i + 2 : 0;
    }
    if (mentions == 1 && open && read_split(r, open))
        return;
    size_t close = sv_tokens_close(r->tokens, open);
    if (mentions != 1 || !open || !sv_tokens_at(r->tokens, close + 1)->starts_line)
        return;
    for (size_t i = open + 1; i < close; i += 2) {
        if (r->tokens->items[i].kind != SV_TOKEN_STRING) {
            sv_map_free(&r->listed);
            r->listed = (sv_map){0};
            return;
        }
        SV_AUTO_FREE char *name = sv_token_value(&r->tokens->items[i]);
        sv_map_insert(&r->listed, name);
    }
}

void sv_exports_list_deleted(const sv_tokens *tokens, const char *text, sv_map *names)
{
    bool deleting = false;
    for (size_t i = 0; i < tokens->count; i++) {
        const sv_token *token = &tokens->items[i];
        if (starts_statement(token)) {
            deleting = sv_token_is(token, "del") && sv_token_indent(token, text) == 0;
        } else if (deleting && sv_token_in(token - 1, "del ,") &&
                   !sv_token_in(sv_tokens_at(tokens, i + 1), "[ .")) {
            SV_AUTO_FREE char *name = sv_token_value(token);
            sv_map_insert(names, name);
        }
    }
}

static sv_export *add(reader *r, size_t index)
{
    const sv_token *token = sv_tokens_at(r->tokens, index);
    SV_AUTO_FREE char *name = sv_token_value(token);
    if (token->kind != SV_TOKEN_NAME ||
        (*name == '_' && !sv_token_in(token, "__init__ __call__")) ||
        (!r->class_count && sv_map_find(&r->deleted, name)) ||
        (!r->class_count && r->listed.table.count && !sv_map_find(&r->listed, name)))
        return NULL;
    if (!r->class_count)
        return sv_exports_add(r->out, r->tokens, index, "");
    const sv_export *owner = &r->out->items[r->classes[r->class_count - 1].export];
    SV_AUTO_FREE char *scope =
        sv_format("%.200s%s%.200s", owner->scope, *owner->scope ? "." : "", owner->name);
    return sv_exports_add(r->out, r->tokens, index, scope);
}

static void read_definition(reader *r, size_t keyword, size_t indent)
{
    bool is_class = sv_token_is(&r->tokens->items[keyword], "class");
    sv_export *added = add(r, keyword + 1);
    if (added && (is_class || r->opaque))
        added->parameters = 0;
    if (added)
        added->overrides = r->overrides;
    r->opaque = r->overrides = false;
    r->function = added && !is_class ? r->out->count : 0;
    if (!added || !is_class || r->class_count == MAX_CLASSES) {
        r->hidden = indent;
        return;
    }
    r->classes[r->class_count].indent = indent;
    r->classes[r->class_count++].export = r->out->count - 1;
}

static void read_decorator(reader *r, size_t at)
{
    while (sv_token_is(sv_tokens_at(r->tokens, at + 1), "."))
        at += 2;
    r->opaque |= sv_token_in(sv_tokens_at(r->tokens, at), opaque_decorators);
    r->overrides |= sv_token_is(sv_tokens_at(r->tokens, at), "override");
}

static bool is_constant(const sv_tokens *tokens, size_t at)
{
    const sv_token *name = &tokens->items[at];
    for (size_t i = 0; i < name->size; i++)
        if (name->text[i] >= 'a' && name->text[i] <= 'z')
            return false;
    return name->size > 2 && sv_token_in(sv_tokens_at(tokens, at + 1), "= :");
}

/* What a package's __init__.py takes from its own modules is the package's interface. */
static void read_import(reader *r, size_t at)
{
    bool listing = false;
    for (at++; at < r->tokens->count && !starts_statement(&r->tokens->items[at]); at++) {
        if (listing && !sv_token_is(sv_tokens_at(r->tokens, at + 1), "as"))
            add(r, at);
        listing |= sv_token_is(&r->tokens->items[at], "import");
    }
}

static void read_statement(reader *r, size_t at, bool package)
{
    const sv_token *token = &r->tokens->items[at];
    const sv_token *next = sv_tokens_at(r->tokens, at + 1);
    size_t indent = sv_token_indent(token, r->source->text);
    if (indent > r->hidden)
        return;
    r->hidden = SIZE_MAX;
    r->function = 0;
    while (r->class_count && indent <= r->classes[r->class_count - 1].indent)
        r->class_count--;
    if (sv_token_in(token, "def class"))
        read_definition(r, at, indent);
    else if (sv_token_is(token, "async") && sv_token_is(next, "def"))
        read_definition(r, at + 1, indent);
    else if (sv_token_is(token, "@"))
        read_decorator(r, at + 1);
    else if (sv_token_is(token, "if") && sv_token_is(next, "__name__"))
        r->hidden = indent;
    else if (package && sv_token_is(token, "from") && *next->text == '.')
        read_import(r, at);
    else if (is_constant(r->tokens, at))
        add(r, at);
}

void sv_exports_read_python(const sv_source *source, bool package, sv_exports *out)
{
    reader r = {.source = source, .tokens = &source->tokens, .out = out, .hidden = SIZE_MAX};
    read_listed(&r);
    sv_exports_list_deleted(r.tokens, source->text, &r.deleted);
    for (size_t i = 0; i < r.tokens->count; i++) {
        if (starts_statement(&r.tokens->items[i]))
            read_statement(&r, i, package);
        if (r.function && sv_token_is(&r.tokens->items[i], "super") &&
            sv_token_is(sv_tokens_at(r.tokens, sv_tokens_close(r.tokens, i + 1) + 2),
                        out->items[r.function - 1].name))
            out->items[r.function - 1].overrides = true;
    }
    sv_map_free(&r.listed);
    sv_map_free(&r.deleted);
}
