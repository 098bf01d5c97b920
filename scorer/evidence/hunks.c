#include "scorer/evidence/hunks.h"

#include <string.h>

#include "scorer/checks/scan.h"
#include "scorer/evidence/embedded.h"
#include "scorer/source/lexer.h"
#include "scorer/source/lines.h"

/* A removal this close to an addition is part of the same rewrite. */
#define NEARBY_LINES 4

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
    SV_AUTO_FREE char *old = sv_embedded_blank_comments(language, before);
    SV_AUTO_FREE char *new = sv_embedded_blank_comments(language, after);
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

void sv_hunk_revert(const sv_hunk *hunk, const char *after, sv_buf *out)
{
    sv_buf_add(out, after, (size_t)(hunk->added.text - after));
    sv_buf_add(out, hunk->removed.text, hunk->removed.size);
    sv_buf_add_text(out, hunk->added.text + hunk->added.size);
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

/* Narrows both lists to where they differ. */
static void trim_common(sv_tokens *a, sv_tokens *b)
{
    for (; a->count && b->count && sv_token_equal(a->items, b->items); a->count--, b->count--) {
        a->items++;
        b->items++;
    }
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

bool sv_hunk_is_tweak(const sv_hunk *hunk, const sv_language *language)
{
    SV_AUTO(sv_tokens) removed = {0};
    SV_AUTO(sv_tokens) added = {0};
    read_stretch(&hunk->removed, language, &removed);
    read_stretch(&hunk->added, language, &added);
    if (removed.count < 1 || added.count < 1 || sv_token_in(added.items, imports) ||
        (added.count == 1 && added.items->kind == SV_TOKEN_STRING))
        return false;

    sv_tokens old = removed;
    sv_tokens new = added;
    trim_common(&old, &new);
    if (old.count == 0 || new.count == 0)
        return is_operand(&old) || is_operand(&new);
    if (new.count == 1 && is_constant(new.items))
        return true;
    return (old.count == 1 && new.count == 1 && is_other_token(old.items, new.items)) ||
           is_swap(&old, &new);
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
                                  "(?:var|let|int|char|size_t) [\\w*, ]+;?\\z|.*= require\\()",
                                  line);
        if (!idle && !strstr(moved_to, line))
            return true;
    }
    return false;
}

int sv_hunks_bare_removal(const sv_hunks *hunks, const sv_language *language, const char *moved_to)
{
    for (size_t i = 0; i < hunks->count; i++) {
        const sv_hunk *hunk = &hunks->items[i];
        if (!is_rewritten(hunks, i, language) &&
            loses_statement(&hunk->removed, language, moved_to))
            return hunk->added.line;
    }
    return 0;
}
