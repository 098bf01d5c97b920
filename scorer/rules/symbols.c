/* riskAssessment: public symbols that go, or that no longer take the same calls. */
#include <string.h>

#include "lib/path.h"
#include "lib/text.h"
#include "scorer/rules/exports.h"

#define MAX_NAMED 5

typedef struct {
    sv_interface *items;
    size_t count;
} interfaces;

static void interfaces_free(interfaces *all)
{
    for (size_t i = 0; i < all->count; i++)
        sv_interface_free(&all->items[i]);
    free(all->items);
}

static bool is_c(const sv_specimen *specimen)
{
    return specimen->language->lexing & SV_LEX_PREPROCESSOR;
}

/* What C makes public is what its headers declare. */
static bool has_interface(const sv_specimen *specimen)
{
    if (specimen->role != SV_ROLE_SOURCE || specimen->language->id > SV_LANG_RUST ||
        specimen->generated)
        return false;
    const char *dot = strrchr(specimen->path, '.');
    return !is_c(specimen) || (dot && dot[1] == 'h');
}

static bool same_symbol(const sv_export *a, const sv_export *b)
{
    return strcmp(a->name, b->name) == 0 && strcmp(a->scope, b->scope) == 0;
}

/* The index of the same symbol at or after `from`, or exports->count. */
static size_t find(const sv_exports *exports, const sv_export *symbol, size_t from)
{
    while (from < exports->count && !same_symbol(&exports->items[from], symbol))
        from++;
    return from;
}

static size_t count_named(const sv_exports *exports, const char *name)
{
    size_t count = 0;
    for (size_t i = 0; i < exports->count; i++)
        count += strcmp(exports->items[i].name, name) == 0;
    return count;
}

static size_t count_bindings(const sv_source *source, const char *name)
{
    const sv_tokens *tokens = &source->tokens;
    size_t count = 0;
    bool importing = false;
    for (size_t i = 0; i < tokens->count; i++) {
        const sv_token *token = &tokens->items[i];
        if (token->starts_line && token->depth == 0)
            importing =
                sv_token_in(token, "import from") ||
                (sv_token_is(token, "pub") && sv_token_is(sv_tokens_at(tokens, i + 1), "use"));
        count += sv_token_is(token, name) &&
                 (importing || (token->starts_line && token->depth == 0 &&
                                sv_token_is(sv_tokens_at(tokens, i + 1), "=")));
    }
    return count;
}

static bool gains_binding(const sv_specimen *specimen, const char *name)
{
    return count_bindings(&specimen->after, name) > count_bindings(&specimen->before, name);
}

static bool has_base_class(const sv_interface *in, const sv_export *symbol)
{
    const sv_export owner = {.scope = (char[]){""}, .name = symbol->scope};
    for (size_t i = 0; i < in->after.count; i++)
        if (same_symbol(&in->after.items[i], &owner) && in->after.items[i].parameters)
            return true;
    return false;
}

/* C has one name space and Go one for each directory. A Python method may be in a base class. */
static bool defined_nearby(const interfaces *all, const sv_specimen *specimen,
                           const sv_export *symbol)
{
    sv_language_id id = specimen->language->id;
    SV_AUTO_FREE char *dir = sv_path_parent(specimen->path);
    for (const sv_interface *other = all->items; other < all->items + all->count; other++) {
        /* Another class that always had a method of this name explains nothing. */
        bool found = id == SV_LANG_PYTHON ? count_named(&other->after, symbol->name) +
                                                    (other->specimen == specimen) >
                                                count_named(&other->before, symbol->name)
                                          : find(&other->after, symbol, 0) < other->after.count;
        if (!found || other->specimen->language != specimen->language)
            continue;
        SV_AUTO_FREE char *other_dir = sv_path_parent(other->specimen->path);
        if (id != SV_LANG_GO || strcmp(dir, other_dir) == 0)
            return true;
    }
    return false;
}

/* Whether callers still find a symbol that is no longer defined where it was. */
static bool lives_on(const interfaces *all, const sv_interface *in, const sv_export *symbol)
{
    const sv_specimen *specimen = in->specimen;
    sv_language_id id = specimen->language->id;
    const char *dot = strchr(symbol->scope, '.');
    SV_AUTO_FREE char *top = dot ? sv_memdup(symbol->scope, (size_t)(dot - symbol->scope))
                                 : sv_strdup(*symbol->scope ? symbol->scope : symbol->name);
    if ((id == SV_LANG_PYTHON || id == SV_LANG_RUST) &&
        (count_bindings(&specimen->after, top) || gains_binding(specimen, "*") ||
         gains_binding(specimen, symbol->name)))
        return true;
    bool inherited = id == SV_LANG_PYTHON && *symbol->scope && has_base_class(in, symbol);
    return (inherited || is_c(specimen) || id == SV_LANG_GO) &&
           defined_nearby(all, specimen, symbol);
}

/* Returns the changed definition, or NULL if some overload still takes the old calls. */
static const sv_export *broken_by(const sv_interface *in, const sv_export *old, size_t first)
{
    const sv_specimen *specimen = in->specimen;
    const sv_export *broken = NULL;
    for (size_t i = first; i < in->after.count; i = find(&in->after, old, i + 1)) {
        const sv_export *now = &in->after.items[i];
        if (!old->parameters || !now->parameters ||
            sv_token_in(sv_tokens_at(&specimen->before.tokens, old->parameters - 2),
                        "class define") ||
            sv_parameters_compatible(specimen->language, &specimen->before.tokens, old->parameters,
                                     &specimen->after.tokens, now->parameters))
            return NULL;
        broken = now;
    }
    return broken;
}

static void name_symbol(sv_buf *names, size_t *count, const sv_export *symbol)
{
    if (++*count <= MAX_NAMED)
        sv_buf_printf(names, "%s%s%s%s", names->size ? ", " : "", symbol->scope,
                      *symbol->scope ? "." : "", symbol->name);
    else if (*count == MAX_NAMED + 1)
        sv_buf_add_text(names, " and more");
}

/* Where modules have names, moving a file removes its symbols from the old one. */
static void check_interface(const sv_study *study, const interfaces *all, const sv_interface *in)
{
    const sv_specimen *specimen = in->specimen;
    SV_AUTO(sv_buf) gone = {0};
    size_t count = 0;
    int line = 0;
    SV_AUTO(sv_map) firsts = {0};
    for (size_t i = in->after.count; i-- > 0;)
        sv_map_insert(&firsts, in->after.items[i].name)->count = i;
    for (const sv_export *old = in->before.items; old && old < in->before.items + in->before.count;
         old++) {
        const sv_map_entry *named = sv_map_find(&firsts, old->name);
        size_t first = named ? find(&in->after, old, named->count) : in->after.count;
        const sv_export *broken = broken_by(in, old, first);
        if (broken)
            sv_report_add(study->report, &sv_rules[SV_RULES_SIGNATURE_CHANGED], specimen->path,
                          broken->line, "%s%s%s no longer takes the calls that it took", old->scope,
                          *old->scope ? "." : "", old->name);
        if (first < in->after.count || (count <= MAX_NAMED && lives_on(all, in, old)))
            continue;
        line = line ?: old->line;
        name_symbol(&gone, &count, old);
    }
    if (count)
        sv_report_add(study->report, &sv_rules[SV_RULES_SYMBOL_REMOVED], specimen->path, line,
                      "public and now removed: %s", gone.data);
}

/* `_impl.py` and Go's `internal/` are private by their language's own rule. */
static bool may_break(const sv_specimen *specimen)
{
    const char *name = sv_path_name(specimen->path);
    bool private = specimen->language->id == SV_LANG_GO
                       ? sv_pattern_match("internal/", specimen->path, false)
                       : name[0] == '_' && name[1] != '_';
    return !private && specimen->before.text && specimen->origin == &specimen->file->before &&
           (specimen->moved_away || specimen->diff.added.count || specimen->diff.removed.count);
}

int sv_study_check_symbols(const sv_study *study, sv_error *err)
{
    SV_AUTO(interfaces) all = {0};
    bool needed = false;
    for (const sv_specimen *s = study->specimens; s < study->specimens + study->count; s++) {
        if (!has_interface(s))
            continue;
        SV_APPEND(all.items, all.count)->specimen = s;
        needed |= may_break(s);
    }
    if (!needed)
        return 0;
    if (sv_interfaces_read(study, all.items, all.count, err) < 0)
        return -1;
    bool told = false;
    for (const sv_interface *in = all.items; in < all.items + all.count; in++) {
        const sv_specimen *specimen = in->specimen;
        if (!may_break(specimen))
            continue;
        if (in->known) {
            check_interface(study, &all, in);
        } else if (!told && (specimen->moved_away || specimen->diff.removed.count)) {
            told = true;
            sv_report_add(study->report, &sv_rules[SV_RULES_SYMBOLS_UNCHECKED], specimen->path, 0,
                          "ctags gave no answer, so a removed symbol would go unnoticed");
        }
    }
    return 0;
}
