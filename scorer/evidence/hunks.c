#include "scorer/evidence/hunks.h"

#include <string.h>

#include "lib/table.h"
#include "scorer/source/blank.h"
#include "scorer/source/lexer.h"
#include "scorer/source/lines.h"
#include "scorer/source/scan.h"

/* A removal this close to an addition is part of the same rewrite. */
#define LAYOUT_BUDGET (8U << 20) /* bytes to read again for one file */
#define NEARBY_LINES 4
#define NAMES_OF_A_BLOCK 6

/* Walks down one version, and the list of its lines that the other lacks. */
typedef struct {
    const sv_lines *changed;
    size_t next;
    const char *text;
    int line;
} cursor;

static void step(cursor *c)
{
    c->text = strchrnul(c->text, '\n');
    c->text += *c->text == '\n';
    c->line++;
}

static sv_stretch take_changed(cursor *c)
{
    sv_stretch taken = {.text = c->text, .line = c->line};
    for (; c->next < c->changed->count && c->changed->items[c->next].number == c->line; c->next++)
        step(c);
    taken.size = (size_t)(c->text - taken.text);
    taken.lines = c->line - taken.line;
    return taken;
}

void sv_hunks_find(const char *before, const char *after, sv_hunks *hunks)
{
    SV_AUTO(sv_line_diff) diff = {0};
    sv_line_diff_compute(before, strlen(before), after, strlen(after), &diff);
    cursor old = {&diff.removed, 0, before, 1};
    cursor new = {&diff.added, 0, after, 1};
    for (; *old.text || *new.text; step(&old), step(&new)) {
        sv_hunk hunk = {take_changed(&old), take_changed(&new)};
        if (hunk.removed.lines || hunk.added.lines)
            *SV_APPEND(hunks->items, hunks->count) = hunk;
    }
}

static bool is_blank(const sv_stretch *stretch, const char *text, const char *code)
{
    return !stretch->size || strspn(code + (stretch->text - text), " \t\r\n") >= stretch->size;
}

void sv_hunks_keep_code(sv_hunks *hunks, const sv_language *language, const char *before,
                        const char *after)
{
    SV_AUTO_FREE char *old = sv_blank_comments(language, before);
    SV_AUTO_FREE char *new = sv_blank_comments(language, after);
    size_t kept = 0;
    for (size_t i = 0; i < hunks->count; i++)
        if (!is_blank(&hunks->items[i].removed, before, old) ||
            !is_blank(&hunks->items[i].added, after, new))
            hunks->items[kept++] = hunks->items[i];
    hunks->count = kept;
}

void sv_hunks_free(sv_hunks *hunks)
{
    free(hunks->items);
    *hunks = (sv_hunks){0};
}

/* A quick look, which spares reading the whole file again for most hunks. */
static bool may_be_layout(const sv_hunk *hunk)
{
    const sv_stretch *sides[] = {&hunk->removed, &hunk->added};
    size_t weight[2] = {0};
    for (size_t side = 0; side < 2; side++)
        for (size_t i = 0; i < sides[side]->size; i++)
            if (!strchr(" \t\r\n,'\"", sides[side]->text[i]))
                weight[side] = weight[side] * 31 + (unsigned char)sides[side]->text[i];
    return weight[0] == weight[1];
}

char *sv_hunks_adopt_layout(const sv_language *language, const char *before, const char *after)
{
    SV_AUTO(sv_hunks) hunks = {0};
    sv_buf adopted = {0};
    size_t size = strlen(after);
    size_t budget = LAYOUT_BUDGET;
    const char *copied = before;
    sv_hunks_find(before, after, &hunks);
    for (size_t i = 0; i < hunks.count && budget > size; i++) {
        const sv_hunk *hunk = &hunks.items[i];
        if (!may_be_layout(hunk))
            continue;
        budget -= size;
        SV_AUTO(sv_buf) text = {0};
        sv_buf_add(&text, after, (size_t)(hunk->added.text - after));
        sv_buf_add(&text, hunk->removed.text, hunk->removed.size);
        sv_buf_add_text(&text, hunk->added.text + hunk->added.size);
        if (!sv_tokens_same_code(language, sv_buf_text(&text), text.size, after, size))
            continue;
        sv_buf_add(&adopted, copied, (size_t)(hunk->removed.text - copied));
        sv_buf_add(&adopted, hunk->added.text, hunk->added.size);
        copied = hunk->removed.text + hunk->removed.size;
    }
    sv_buf_add_text(&adopted, copied);
    return sv_buf_steal(&adopted);
}

static const char deciding[] =
    "== != === !== < <= > >= + - * / // % += -= *= /= << >> & | ^ && || "
    "and or ++ -- break continue min max any all -eq -ne eq ne lt le gt ge";
static const char joining[] = "&& || and or not ! + -";
static const char constants[] = "true false True False None null nil NULL undefined pass";

static bool is_constant(const sv_token *token)
{
    return token->kind == SV_TOKEN_NUMBER || sv_token_in(token, constants);
}

/* A string with a space in it is most likely for people to read. */
static bool is_other_word(const sv_token *a, const sv_token *b)
{
    SV_AUTO_FREE char *old = sv_token_value(a);
    SV_AUTO_FREE char *new = sv_token_value(b);
    return strcmp(old, new) != 0 && !strchr(old, ' ') && !strchr(new, ' ');
}

static bool is_other_token(const sv_token *a, const sv_token *b)
{
    if (a->kind == SV_TOKEN_STRING && b->kind == SV_TOKEN_STRING)
        return is_other_word(a, b);
    bool only_stricter = (sv_token_is(a, "==") && sv_token_is(b, "===")) ||
                         (sv_token_is(a, "!=") && sv_token_is(b, "!=="));
    return sv_token_in(a, deciding) && sv_token_in(b, deciding) && !only_stricter;
}

static bool is_operand(const sv_tokens *part)
{
    return part->count > 0 && (sv_token_in(&part->items[0], joining) ||
                               sv_token_in(&part->items[part->count - 1], joining));
}

static bool is_swap(const sv_tokens *old, const sv_tokens *new)
{
    return old->count == 3 && new->count == 3 && sv_token_equal(&old->items[0], &new->items[2]) &&
           sv_token_equal(&old->items[1], &new->items[1]) &&
           sv_token_equal(&old->items[2], &new->items[0]) &&
           sv_token_in(&old->items[1], ", - / // % < <= > >=");
}

static void trim_start(sv_tokens *a, sv_tokens *b)
{
    for (; a->count && b->count && sv_token_equal(a->items, b->items); a->count--, b->count--) {
        a->items++;
        b->items++;
    }
}

static void trim_end(sv_tokens *a, sv_tokens *b)
{
    while (a->count && b->count &&
           sv_token_equal(&a->items[a->count - 1], &b->items[b->count - 1])) {
        a->count--;
        b->count--;
    }
}

static void read_stretch(const sv_stretch *stretch, const sv_language *language, sv_tokens *tokens)
{
    sv_tokens_read(language, stretch->text, stretch->size, SV_TOKENS_CODE, tokens);
}

static const char imports[] = "import from use using require include";

/* Where the two sides of a hunk differ. */
typedef struct {
    sv_tokens removed;
    sv_tokens added;
    sv_tokens old; /* these two are parts of the others */
    sv_tokens new;
} edit;

static void edit_free(edit *e)
{
    sv_tokens_free(&e->removed);
    sv_tokens_free(&e->added);
}

static edit edit_read(const sv_hunk *hunk, const sv_language *language)
{
    edit e = {0};
    read_stretch(&hunk->removed, language, &e.removed);
    read_stretch(&hunk->added, language, &e.added);
    e.old = e.removed;
    e.new = e.added;
    trim_start(&e.old, &e.new);
    trim_end(&e.old, &e.new);
    return e;
}

static bool has_new_name(const sv_tokens *part, const char *before)
{
    for (size_t i = 0; i < part->count; i++)
        if (part->items[i].kind == SV_TOKEN_NAME &&
            !memmem(before, strlen(before), part->items[i].text, part->items[i].size))
            return true;
    return false;
}

static sv_tokens without_brackets(const sv_tokens *tokens)
{
    sv_tokens kept = {0};
    for (size_t i = 0; i < tokens->count; i++)
        if (!sv_token_in(&tokens->items[i], "( )"))
            *SV_APPEND(kept.items, kept.count) = tokens->items[i];
    return kept;
}

/* It may bring brackets along. In `a.b || a.c` it starts as its neighbour does, so the sides are
 * matched from either end. */
static bool differs_by_operand(const edit *e, const char *before)
{
    SV_AUTO(sv_tokens) removed = without_brackets(&e->removed);
    SV_AUTO(sv_tokens) added = without_brackets(&e->added);
    for (int from_end = 0; from_end < 2; from_end++) {
        sv_tokens old = removed;
        sv_tokens new = added;
        if (from_end)
            trim_end(&old, &new);
        trim_start(&old, &new);
        trim_end(&old, &new);
        if ((new.count == 0 && is_operand(&old)) ||
            (old.count == 0 && is_operand(&new) && !(before && has_new_name(&new, before))))
            return true;
    }
    return false;
}

bool sv_hunk_is_tweak(const sv_hunk *hunk, const sv_language *language, const char *before)
{
    SV_AUTO(edit) e = edit_read(hunk, language);
    if (e.removed.count < 1 || e.added.count < 1 || sv_token_in(e.added.items, imports) ||
        (e.added.count == 1 && e.added.items->kind == SV_TOKEN_STRING))
        return false;
    if (differs_by_operand(&e, before) ||
        (e.old.count > 0 && e.new.count == 1 && is_constant(e.new.items)))
        return true;
    return (e.old.count == 1 && e.new.count == 1 && is_other_token(e.old.items, e.new.items)) ||
           is_swap(&e.old, &e.new);
}

static bool same_tokens(const sv_tokens *a, const sv_tokens *b)
{
    for (size_t i = 0; i < a->count && a->count == b->count; i++)
        if (!sv_token_equal(&a->items[i], &b->items[i]))
            return false;
    return a->count == b->count;
}

/* The function whose argument the edit is, or NULL. */
static const sv_token *callee(const edit *e)
{
    size_t index = (size_t)(e->new.items - e->added.items);
    if (index >= e->added.count)
        return NULL;
    for (int depth = e->new.items->depth; index-- > 1;)
        if (e->added.items[index].depth < depth)
            return sv_token_is(&e->added.items[index], "(") &&
                           e->added.items[index - 1].kind == SV_TOKEN_NAME
                       ? &e->added.items[index - 1]
                       : NULL;
    return NULL;
}

bool sv_hunks_alike(const sv_hunk *a, const sv_hunk *b, const sv_language *language)
{
    SV_AUTO(edit) one = edit_read(a, language);
    SV_AUTO(edit) other = edit_read(b, language);
    if (!one.added.count || !other.added.count || !same_tokens(&one.old, &other.old) ||
        !same_tokens(&one.new, &other.new))
        return false;
    return same_tokens(&one.added, &other.added) ||
           (callee(&one) && callee(&other) && sv_token_equal(callee(&one), callee(&other)));
}

void sv_hunks_revert(const sv_hunks *hunks, size_t index, const sv_language *language,
                     const char *found_in, const char *after, sv_buf *out)
{
    size_t copied = 0;
    for (size_t i = index; i < hunks->count; i++) {
        const sv_hunk *hunk = &hunks->items[i];
        if (i > index && !sv_hunks_alike(&hunks->items[index], hunk, language))
            continue;
        size_t offset = (size_t)(hunk->added.text - found_in);
        sv_buf_add(out, after + copied, offset - copied);
        sv_buf_add(out, hunk->removed.text, hunk->removed.size);
        copied = offset + hunk->added.size;
    }
    sv_buf_add_text(out, after + copied);
}

static bool has_code(const sv_stretch *stretch, const sv_language *language)
{
    return !sv_tokens_same_code(language, "", 0, stretch->text, stretch->size);
}

static bool is_rewritten(const sv_hunks *hunks, size_t index, const sv_language *language)
{
    int line = hunks->items[index].added.line;
    for (size_t i = index > 0 ? index - 1 : 0; i <= index + 1 && i < hunks->count; i++) {
        const sv_stretch *added = &hunks->items[i].added;
        if (added->line - NEARBY_LINES <= line &&
            line <= added->line + added->lines + NEARBY_LINES && has_code(added, language))
            return true;
    }
    return false;
}

/* Imports and variables without a value do nothing of themselves. */
static bool loses_statement(const sv_stretch *removed, const sv_language *language,
                            const char *moved_to)
{
    SV_AUTO(sv_tokens) tokens = {0};
    read_stretch(removed, language, &tokens);
    for (size_t first = 0, end = 1; first < tokens.count; first = end++) {
        while (end < tokens.count && !tokens.items[end].starts_line)
            end++;
        const char *from = tokens.items[first].text;
        const sv_token *last = &tokens.items[end - 1];
        SV_AUTO_FREE char *line = sv_memdup(from, (size_t)(last->text + last->size - from));
        bool idle = sv_scan_finds("\\A(?:\\W*\\z|[\"']|(?:import|from|use|#\\s*include)\\b|"
                                  "(?:var|let|int|char|size_t) [][\\w*,. ]+;?\\z|.*= require\\()",
                                  line);
        if (!idle && !strstr(moved_to, line))
            return true;
    }
    return false;
}

/* A block that is written anew further off keeps most of its names, and there it can be mutated.
 * A lost check has too few names to pass for that by chance. */
static bool is_rewritten_elsewhere(const sv_stretch *removed, const sv_language *language,
                                   const sv_map *added)
{
    SV_AUTO(sv_map) names = {0};
    sv_tokens_add_names(language, removed->text, removed->size, &names);
    size_t kept = 0;
    size_t next = 0;
    for (const sv_map_entry *name; (name = sv_map_next(&names, &next));)
        kept += sv_map_find(added, name->key) != NULL;
    return kept >= NAMES_OF_A_BLOCK && 3 * kept >= 2 * names.table.count;
}

int sv_hunks_bare_removal(const sv_hunks *hunks, const sv_language *language, const char *moved_to)
{
    SV_AUTO(sv_map) added = {0};
    for (size_t i = 0; i < hunks->count; i++)
        sv_tokens_add_names(language, hunks->items[i].added.text, hunks->items[i].added.size,
                            &added);
    for (size_t i = 0; i < hunks->count; i++) {
        const sv_hunk *hunk = &hunks->items[i];
        if (!is_rewritten(hunks, i, language) &&
            !is_rewritten_elsewhere(&hunk->removed, language, &added) &&
            loses_statement(&hunk->removed, language, moved_to))
            return hunk->added.line;
    }
    return 0;
}
