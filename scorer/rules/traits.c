#include "scorer/rules/traits.h"

#include <ctype.h>
#include <string.h>

const sv_trait_info sv_traits[SV_TRAITS] = {
    {SV_RULES_INDENTATION, "indentation", {"spaces", "tabs"}},
    {SV_RULES_INDENTATION,
     "indentation",
     {NULL, "1 space", "2 spaces", "3 spaces", "4 spaces", "5 spaces", "6 spaces", "7 spaces",
      "8 spaces"}},
    {SV_RULES_QUOTES, "strings", {"single quotes", "double quotes"}},
    {SV_RULES_LINE_ENDS, "line ends", {"LF", "CRLF"}},
    {SV_RULES_NAMING, "function names", {"snake_case", "camelCase"}},
    {SV_RULES_NAMING, "variable names", {"snake_case", "camelCase"}},
    {SV_RULES_NAMING, "class names", {"lower case", "PascalCase"}},
};

typedef struct {
    const sv_language *language;
    const sv_source *source;
    sv_sightings *out;
    const sv_token *head; /* the first token of the latest line; in Python, of the statement */
} viewer;

static void see(const viewer *v, sv_trait trait, int choice, int line, const sv_token *name)
{
    *SV_APPEND(v->out->items, v->out->count) = (sv_sighting){trait, choice, line, name};
}

static bool is_script(const sv_language *language)
{
    return language->lexing & SV_LEX_TEMPLATES;
}

/* The white space that starts the line of a token; its text is NULL if something else does. */
static sv_line indent_of(const viewer *v, const sv_token *token)
{
    const char *start = token->text;
    while (start > v->source->text && (start[-1] == ' ' || start[-1] == '\t'))
        start--;
    bool first = start == v->source->text || start[-1] == '\n';
    return (sv_line){first ? start : NULL, (size_t)(token->text - start), token->line};
}

static bool opens_block(const viewer *v, const sv_token *last, const sv_token *token)
{
    if (v->language->id == SV_LANG_PYTHON)
        return sv_token_is(last, ":");
    if (v->language->id == SV_LANG_SHELL)
        return sv_token_in(last, "then do") && sv_token_in(v->head, "if elif for while");
    return sv_token_is(last, "{") && v->head->depth == last->depth &&
           (v->head->kind == SV_TOKEN_KEYWORD || sv_token_in(v->head, "{ }")) &&
           !sv_token_in(v->head, "switch namespace extern") &&
           !sv_token_in(token, "} # case default public private protected") &&
           !sv_token_is(
               sv_tokens_at(&v->source->tokens, (size_t)(token - v->source->tokens.items) + 1),
               ":");
}

static void see_indentation(viewer *v, const sv_token *token, const sv_token *last)
{
    bool python = v->language->id == SV_LANG_PYTHON;
    if (!token->starts_line || (python && token->depth))
        return;
    sv_line indent = indent_of(v, token);
    bool opens = v->head && opens_block(v, last, token);
    bool statement = python || opens || sv_token_in(last, "; { }");
    if (indent.text && indent.size && statement && token->kind != SV_TOKEN_STRING)
        see(v, SV_TRAIT_INDENT_KIND, indent.text[0] == '\t', token->line, NULL);
    if (opens && indent.text && !memchr(indent.text, '\t', indent.size)) {
        sv_line outer = indent_of(v, v->head);
        if (outer.text && !memchr(outer.text, '\t', outer.size) && indent.size > outer.size &&
            indent.size - outer.size < SV_TRAIT_CHOICES)
            see(v, SV_TRAIT_INDENT_WIDTH, (int)(indent.size - outer.size), token->line, NULL);
    }
    v->head = token;
}

static void see_quotes(const viewer *v, const sv_token *token, const sv_token *last)
{
    if (token->kind != SV_TOKEN_STRING || token->size < 2 ||
        (v->language->id != SV_LANG_PYTHON && !is_script(v->language)))
        return;
    bool attribute =
        is_script(v->language) && sv_token_is(last, "=") && last->text + 1 == token->text;
    if ((*token->text == '"' || *token->text == '\'') && !attribute &&
        strcspn(token->text + 1, "'\"") == token->size - 2)
        see(v, SV_TRAIT_QUOTES, *token->text == '"', token->line, NULL);
}

/* Returns SV_TRAITS when the name at index is not being defined. */
static sv_trait defined_as(const viewer *v, size_t index)
{
    const sv_tokens *tokens = &v->source->tokens;
    const sv_token *name = &tokens->items[index];
    const sv_token *last = sv_tokens_at(tokens, index - 1);
    const sv_token *next = sv_tokens_at(tokens, index + 1);
    if (last->kind == SV_TOKEN_KEYWORD && sv_token_in(last, "def function func fn"))
        return SV_TRAIT_FUNCTION_NAMES;
    if (last->kind == SV_TOKEN_KEYWORD && sv_token_is(last, "class"))
        return SV_TRAIT_CLASS_NAMES;
    if (v->language->lexing & SV_LEX_PREPROCESSOR) {
        bool defined =
            name->depth == 0 && sv_token_is(next, "(") &&
            sv_token_is(sv_tokens_at(tokens, sv_tokens_close(tokens, index + 1) + 1), "{");
        return defined ? SV_TRAIT_FUNCTION_NAMES : SV_TRAITS;
    }
    if (v->language->id == SV_LANG_PYTHON)
        return name->starts_line && name->depth == 0 && sv_token_is(next, "=")
                   ? SV_TRAIT_VARIABLE_NAMES
                   : SV_TRAITS;
    return sv_token_in(last, "let const var") || sv_token_is(next, ":=") ? SV_TRAIT_VARIABLE_NAMES
                                                                         : SV_TRAITS;
}

static void see_name(const viewer *v, size_t index)
{
    const sv_token *name = &v->source->tokens.items[index];
    sv_trait trait = name->kind == SV_TOKEN_NAME ? defined_as(v, index) : SV_TRAITS;
    if (trait == SV_TRAITS)
        return;
    size_t first = strspn(name->text, "_$");
    bool upper = false;
    bool joined = false;
    for (size_t i = first; i < name->size; i++) {
        upper |= isupper((unsigned char)name->text[i]) != 0;
        joined |=
            name->text[i] == '_' && i + 1 < name->size && isalpha((unsigned char)name->text[i + 1]);
    }
    bool lower_first = first < name->size && islower((unsigned char)name->text[first]);
    if (trait == SV_TRAIT_CLASS_NAMES && (lower_first || upper))
        see(v, trait, !lower_first, name->line, name);
    else if (trait != SV_TRAIT_CLASS_NAMES && lower_first && upper != joined)
        see(v, trait, upper, name->line, name);
}

void sv_sightings_collect(const sv_language *language, const sv_source *source,
                          sv_sightings *sightings)
{
    viewer v = {language, source, sightings, NULL};
    for (size_t i = 0; i < source->tokens.count; i++) {
        const sv_token *last = sv_tokens_at(&source->tokens, i - 1);
        see_indentation(&v, &source->tokens.items[i], last);
        see_quotes(&v, &source->tokens.items[i], last);
        see_name(&v, i);
    }
    int line = 0;
    for (size_t i = 0; i < source->size; i++)
        if (source->text[i] == '\n')
            see(&v, SV_TRAIT_LINE_ENDS, i && source->text[i - 1] == '\r', ++line, NULL);
}

void sv_sightings_free(sv_sightings *sightings)
{
    free(sightings->items);
    *sightings = (sv_sightings){0};
}
