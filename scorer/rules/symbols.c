/* riskAssessment: public symbols that go, or that no longer take the same calls. */
#include <string.h>

#include "lib/path.h"
#include "lib/text.h"
#include "scorer/rules/exports.h"

#define MAX_NAMED 5
#define MAX_OVERLOADS 32 /* with more, one of them is taken to fit */
#define MAX_BASES 64     /* tokens */
#define ANYWHERE "*"

/* The interfaces of all changed files. */
typedef struct {
    sv_interface *items;
    size_t count;
    sv_map gains; /* by key_of: how many more definitions there are, and as the value whether any */
    sv_map aliases;
} interfaces;

/* One file's new version, made quick to ask. */
typedef struct {
    const interfaces *all;
    const sv_interface *in;
    char *module;
    sv_audience audience;
    sv_map firsts;   /* by key_of: the index of the first definition */
    size_t *others;  /* for each definition, the index of the next of that name, or 0 */
    sv_map bound[2]; /* how often each name is imported or assigned, before and after */
} comparison;

static void interfaces_free(interfaces *all)
{
    for (size_t i = 0; i < all->count; i++)
        sv_interface_free(&all->items[i]);
    free(all->items);
    sv_map_free(&all->gains);
    sv_map_free(&all->aliases);
}

static void comparison_free(comparison *c)
{
    free(c->module);
    free(c->others);
    sv_audience_free(&c->audience);
    sv_map_free(&c->firsts);
    sv_map_free(&c->bound[0]);
    sv_map_free(&c->bound[1]);
}

/* What C makes public is what its headers declare. */
static bool has_interface(const sv_specimen *specimen)
{
    if (specimen->role != SV_ROLE_SOURCE || specimen->language->id > SV_LANG_RUST ||
        specimen->generated)
        return false;
    const char *dot = strrchr(specimen->path, '.');
    return !sv_specimen_is_c(specimen) || (dot && dot[1] == 'h');
}

/* The name space of a file's symbols: C has one, Go one for each directory. */
static char *module_of(const sv_specimen *specimen)
{
    const char *path = sv_path_beneath(specimen->path, "src") ?: specimen->path;
    const char *name = sv_path_name(path);
    size_t stem = strcspn(name, ".");
    if (sv_specimen_is_c(specimen))
        return sv_strdup("/");
    if (specimen->language->id == SV_LANG_GO || sv_words_contain("__init__ index mod", name, stem))
        return sv_path_parent(path);
    return sv_memdup(path, (size_t)(name - path) + stem);
}

static char *key_of(const char *module, const char *scope, const char *name)
{
    return sv_format("%s\n%s\n%s", module, scope, name);
}

static void tally(interfaces *all, const char *module, const sv_exports *exports, bool after)
{
    for (const sv_export *e = exports->items; e && e < exports->items + exports->count; e++) {
        char *keys[] = {key_of(module, e->scope, e->name), key_of(ANYWHERE, e->scope, e->name),
                        key_of(ANYWHERE, ANYWHERE, e->name)};
        for (size_t i = 0; i < SV_COUNT(keys); i++) {
            sv_map_entry *entry = sv_map_insert(&all->gains, keys[i]);
            entry->count += after ? 1 : SIZE_MAX;
            entry->value = after ? all : entry->value;
            free(keys[i]);
        }
    }
}

static bool is_defined(const comparison *c, const char *module, const char *scope, const char *name)
{
    SV_AUTO_FREE char *key = key_of(module, scope, name);
    return sv_map_get(&c->all->gains, key) != NULL;
}

/* Another class that always had a method of this name explains nothing. */
static bool has_moved(const comparison *c, const char *name)
{
    SV_AUTO_FREE char *key = key_of(ANYWHERE, ANYWHERE, name);
    return sv_map_find(&c->all->gains, key)->count < SIZE_MAX / 2;
}

/* A module's __getattr__ serves the names that it spells out. */
static void count_bindings(const sv_source *source, sv_map *bound)
{
    const sv_tokens *tokens = &source->tokens;
    bool importing = false;
    bool serving = false;
    for (size_t i = 0; i < tokens->count; i++) {
        const sv_token *token = &tokens->items[i];
        const sv_token *next = sv_tokens_at(tokens, i + 1);
        if (token->starts_line && !token->depth) {
            importing = sv_token_in(token, "import from") ||
                        (sv_token_is(token, "pub") && sv_token_is(next, "use")) ||
                        (sv_token_is(token, "export") && sv_token_is(next, "*"));
            serving = sv_token_is(token, "def") ? sv_token_is(next, "__getattr__") : serving;
        }
        bool assigned =
            sv_token_in(next, "= :") &&
            (token->starts_line || sv_token_in(sv_tokens_at(tokens, i - 2), "self this"));
        if (importing || assigned || (serving && token->kind == SV_TOKEN_STRING)) {
            SV_AUTO_FREE char *name = sv_token_value(token);
            sv_map_entry *entry = sv_map_insert(bound, name);
            entry->count++;
            bool top = importing || serving ||
                       (token->starts_line && !sv_token_indent(token, source->text));
            entry->value = top ? bound : entry->value;
        }
    }
}

static bool gains_binding(const comparison *c, const char *name)
{
    const sv_map_entry *before = sv_map_find(&c->bound[0], name);
    const sv_map_entry *after = sv_map_find(&c->bound[1], name);
    return after && after->count > (before ? before->count : 0);
}

static const sv_export *find(const comparison *c, const char *scope, const char *name)
{
    SV_AUTO_FREE char *key = key_of("", scope, name);
    const sv_map_entry *entry = sv_map_find(&c->firsts, key);
    return entry ? &c->in->after.items[entry->count] : NULL;
}

static bool is_inherited(const comparison *c, const sv_export *method)
{
    const sv_tokens *tokens = &c->in->specimen->after.tokens;
    const sv_export *owner = find(c, "", method->scope);
    if (!owner || !sv_token_in(sv_tokens_at(tokens, owner->token + 1), "( extends : <"))
        return false;
    for (size_t i = owner->token + 1; i < owner->token + MAX_BASES; i++) {
        const sv_token *token = sv_tokens_at(tokens, i);
        if (sv_token_in(token, "{ )") || (token->starts_line && !token->depth))
            return i > owner->token + 2 && has_moved(c, method->name);
        SV_AUTO_FREE char *base = sv_token_value(token);
        if (token->kind == SV_TOKEN_NAME && is_defined(c, ANYWHERE, base, method->name))
            return true;
    }
    return false;
}

/* Whether callers still find a symbol that is no longer defined where it was. */
static bool lives_on(const comparison *c, const sv_export *symbol, const char *top)
{
    sv_language_id id = c->in->specimen->language->id;
    bool member = *symbol->scope;
    bool anywhere = c->audience.reach == SV_AUDIENCE_NAMED || (member && id == SV_LANG_RUST);
    if (is_defined(c, anywhere ? ANYWHERE : c->module, symbol->scope, symbol->name))
        return true;
    if (member && (symbol->overrides || is_inherited(c, symbol) ||
                   sv_words_have("__init__ constructor", symbol->name)))
        return true;
    /* The members of a struct or enum change scope when it gains or loses a tag. */
    if (sv_specimen_is_c(c->in->specimen))
        return !symbol->parameters &&
               (member ? is_defined(c, c->module, "", symbol->name) : has_moved(c, symbol->name));
    if (id == SV_LANG_GO)
        return false;
    const sv_export *owner = find(c, "", top);
    if (member && owner &&
        sv_token_in(sv_tokens_at(&c->in->specimen->after.tokens, owner->token + 1), ", } ;"))
        return true;
    if (member && owner && gains_binding(c, symbol->name))
        return true;
    bool rebound =
        id != SV_LANG_JAVASCRIPT && id != SV_LANG_TYPESCRIPT && sv_map_get(&c->bound[1], top);
    return rebound || gains_binding(c, "*");
}

/* Returns the changed definition, or NULL if some overload still takes the old calls. */
static const sv_export *broken_by(const comparison *c, const sv_export *old, const sv_export *now)
{
    const sv_export *items = c->in->after.items;
    for (int i = 0; i < MAX_OVERLOADS; i++, now = &items[c->others[now - items]]) {
        if (!old->parameters || !now->parameters ||
            sv_signatures_compatible(c->in->specimen, old, now, &c->all->aliases))
            break;
        if (!c->others[now - items])
            return now;
    }
    return NULL;
}

static void comparison_open(comparison *c)
{
    const sv_exports *after = &c->in->after;
    c->module = module_of(c->in->specimen);
    c->others = sv_alloc((after->count + 1) * sizeof *c->others);
    for (size_t i = after->count; i-- > 0;) {
        SV_AUTO_FREE char *key = key_of("", after->items[i].scope, after->items[i].name);
        sv_map_entry *entry = sv_map_insert(&c->firsts, key);
        c->others[i] = entry->count;
        entry->count = i;
    }
    count_bindings(&c->in->specimen->before, &c->bound[0]);
    count_bindings(&c->in->specimen->after, &c->bound[1]);
}

static void name_symbol(sv_buf *names, size_t *count, const sv_export *symbol)
{
    if (++*count <= MAX_NAMED)
        sv_buf_printf(names, "%s%s%s%.200s", names->size ? ", " : "", symbol->scope,
                      *symbol->scope ? "." : "", symbol->name);
    else if (*count == MAX_NAMED + 1)
        sv_buf_add_text(names, " and more");
}

static void check_interface(const sv_study *study, const interfaces *all, const sv_interface *in)
{
    const char *path = in->specimen->path;
    SV_AUTO(comparison) c = {.all = all, .in = in};
    SV_AUTO(sv_buf) gone = {0};
    size_t count = 0;
    size_t changed = 0;
    int line = 0;
    sv_audience_find(study, in->specimen, &c.audience);
    comparison_open(&c);
    for (size_t i = 0; i < in->before.count; i++) {
        const sv_export *old = &in->before.items[i];
        const char *outer = *old->scope ? old->scope : old->name;
        SV_AUTO_FREE char *top = sv_memdup(outer, strcspn(outer, "."));
        if (c.audience.reach != SV_AUDIENCE_ALL && !sv_map_find(&c.audience.names, top))
            continue;
        const sv_export *now = find(&c, old->scope, old->name);
        const sv_export *broken = now && changed < MAX_NAMED ? broken_by(&c, old, now) : NULL;
        changed += broken != NULL;
        if (broken)
            sv_report_add(study->report, &sv_rules[SV_RULES_SIGNATURE_CHANGED], path, broken->line,
                          "%s%s%.200s no longer takes or returns what it did", old->scope,
                          *old->scope ? "." : "", old->name);
        bool overload =
            i && strcmp(old->name, old[-1].name) == 0 && strcmp(old->scope, old[-1].scope) == 0;
        if (now || overload || lives_on(&c, old, top))
            continue;
        line = line ?: old->line;
        name_symbol(&gone, &count, old);
    }
    if (count)
        sv_report_add(study->report, &sv_rules[SV_RULES_SYMBOL_REMOVED], path, line,
                      "public and now removed: %s", gone.data)
            ->before = true;
}

/* Where modules have names, moving a file removes its symbols from the old one. */
static bool may_break(const sv_study *study, const sv_specimen *specimen)
{
    if (!specimen->before.text || specimen->origin != &specimen->file->before ||
        !(specimen->moved_away || specimen->diff.added.count || specimen->diff.removed.count))
        return false;
    SV_AUTO(sv_audience) audience = {0};
    sv_audience_find(study, specimen, &audience);
    return audience.reach != SV_AUDIENCE_NONE;
}

static void index_interfaces(interfaces *all)
{
    for (const sv_interface *in = all->items; in < all->items + all->count; in++) {
        SV_AUTO_FREE char *module = module_of(in->specimen);
        if (in->specimen->origin == &in->specimen->file->before)
            tally(all, module, &in->before, false);
        tally(all, module, &in->after, true);
        sv_aliases_collect(&in->specimen->before.tokens, &all->aliases);
        sv_aliases_collect(&in->specimen->after.tokens, &all->aliases);
    }
}

int sv_study_check_symbols(const sv_study *study, sv_error *err)
{
    SV_AUTO(interfaces) all = {0};
    SV_AUTO_FREE size_t *suspects = NULL;
    size_t count = 0;
    for (const sv_specimen *s = study->specimens; s < study->specimens + study->count; s++) {
        if (!has_interface(s))
            continue;
        if (may_break(study, s))
            *SV_APPEND(suspects, count) = all.count;
        SV_APPEND(all.items, all.count)->specimen = s;
    }
    if (!count)
        return 0;
    if (sv_interfaces_read(study, all.items, all.count, err) < 0)
        return -1;
    index_interfaces(&all);
    bool told = false;
    for (size_t i = 0; i < count; i++) {
        const sv_interface *in = &all.items[suspects[i]];
        if (in->known) {
            check_interface(study, &all, in);
        } else if (!told && (in->specimen->moved_away || in->specimen->diff.removed.count)) {
            told = true;
            sv_report_add(study->report, &sv_rules[SV_RULES_SYMBOLS_UNCHECKED], in->specimen->path,
                          0, "ctags gave no answer, so a removed symbol would go unnoticed");
        }
    }
    return 0;
}
