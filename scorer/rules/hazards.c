/* Constructs that are unsafe or needlessly slow, in the code that a change adds.
 *
 * Both versions of a file are searched whole, and what counts is a rise in number. So editing a
 * hazard where it stands is free, and wrapping old code in a new loop is not.
 */
#include <string.h>

#include "scorer/rules/hazard_table.h"
#include "scorer/rules/phrase.h"
#include "scorer/source/regex.h"

#define MAX_NAME 48
#define MIN_LITERAL 10
#define SELF_REACH 5 /* tokens from `a` to the next in `a = [...this.a` */

typedef struct {
    sv_map starts; /* a name, to the set of rows that start at it */
    sv_regex regexes[SV_MAX_HAZARDS];
    sv_buf phrase;
} searcher;

/* What one file gains of each row. */
typedef struct {
    int gain[SV_MAX_HAZARDS];
    int line[SV_MAX_HAZARDS];
    bool on_new_line[SV_MAX_HAZARDS];
} balance;

static void searcher_open(searcher *s)
{
    for (size_t row = 0; row < sv_hazard_count; row++) {
        SV_AUTO_FREE char *names = sv_strdup(sv_hazards[row].names);
        for (char *rest = names, *name; (name = strsep(&rest, " "));) {
            sv_map_entry *entry = sv_map_insert(&s->starts, name);
            entry->value = entry->value ?: sv_alloc(sizeof(uint64_t));
            *(uint64_t *)entry->value |= UINT64_C(1) << row;
        }
    }
}

static void searcher_free(searcher *s)
{
    for (size_t row = 0; row < sv_hazard_count; row++)
        sv_regex_free(&s->regexes[row]);
    size_t cursor = 0;
    for (sv_map_entry *entry; (entry = sv_map_next(&s->starts, &cursor));)
        free(entry->value);
    sv_map_free(&s->starts);
    sv_buf_free(&s->phrase);
}

static uint64_t rows_named(const searcher *s, const char *name)
{
    const uint64_t *rows = sv_map_get(&s->starts, name);
    return rows ? *rows : 0;
}

static bool is_definition(const sv_language *language, const sv_tokens *tokens, size_t index)
{
    const sv_token *last = sv_tokens_at(tokens, index - 1);
    if (tokens->items[index].kind != SV_TOKEN_NAME ||
        !sv_token_is(sv_tokens_at(tokens, index + 1), "("))
        return false;
    if (language->lexing & SV_LEX_PREPROCESSOR)
        return !tokens->items[index].starts_line &&
               (last->kind == SV_TOKEN_NAME || sv_token_in(last, "* int void char bool"));
    const sv_token *after = sv_tokens_at(tokens, sv_tokens_close(tokens, index + 1) + 1);
    return sv_token_in(last, "def function func fn") ||
           ((language->lexing & SV_LEX_TEMPLATES) && sv_token_in(after, "{ :") &&
            !sv_token_is(last, "?"));
}

static uint64_t rows_at(const searcher *s, const sv_tokens *tokens, size_t index)
{
    const sv_token *token = &tokens->items[index];
    if (token->kind == SV_TOKEN_OPERATOR || token->kind == SV_TOKEN_NUMBER)
        return 0;
    if (*token->text == '/')
        return rows_named(s, SV_AT_REGEX);
    if (token->size >= MAX_NAME)
        return 0;
    char name[MAX_NAME];
    *(char *)mempcpy(name, token->text, token->size) = '\0';
    uint64_t rows = token->size > 1 ? rows_named(s, name) : 0;
    if (!sv_token_in(sv_tokens_at(tokens, index + 1), "= : :="))
        return rows;
    const sv_token *value = sv_tokens_at(tokens, index + 2);
    if (value->kind == SV_TOKEN_STRING && value->size >= MIN_LITERAL)
        rows |= rows_named(s, SV_AT_LITERAL);
    for (size_t i = 2; i <= SELF_REACH + 1; i++)
        if (sv_token_equal(sv_tokens_at(tokens, index + i), token))
            return rows | rows_named(s, SV_AT_REBOUND);
    return rows;
}

/* In require('name').call, the owner is the string. */
static bool has_owner(const sv_tokens *tokens, size_t index, const char *owners)
{
    if (!sv_token_in(sv_tokens_at(tokens, index - 1), ". ?. :: ->"))
        return sv_words_contain(owners, "-", 1);
    const sv_token *owner = sv_tokens_at(tokens, index - 2);
    return sv_token_in(sv_token_is(owner, ")") ? sv_tokens_at(tokens, index - 3) : owner, owners);
}

/* Returns the last line of the match, or 0. */
static int match(searcher *s, size_t row, const sv_language *language, const sv_tokens *tokens,
                 size_t index)
{
    const sv_hazard *hazard = &sv_hazards[row];
    if (!(hazard->languages & 1U << language->id) ||
        (hazard->owners && !has_owner(tokens, index, hazard->owners)) ||
        is_definition(language, tokens, index))
        return 0;
    if (!s->regexes[row].code)
        sv_regex_compile_builtin(hazard->pattern, &s->regexes[row]);
    int last = sv_phrase_read(language, tokens, index, &s->phrase);
    bool found = sv_regex_search(&s->regexes[row], s->phrase.data, s->phrase.size) == SV_REGEX_YES;
    return found ? last : 0;
}

static void note(balance *b, size_t row, const sv_specimen *specimen, int first, int last)
{
    bool is_new = sv_lines_touch(&specimen->diff.added, first, last);
    if (!b->line[row] || (is_new && !b->on_new_line[row])) {
        b->line[row] = first;
        b->on_new_line[row] = is_new;
    }
}

static void search(searcher *s, const sv_specimen *specimen, bool after, balance *b)
{
    const sv_source *source = after ? &specimen->after : &specimen->before;
    const sv_tokens *tokens = &source->tokens;
    sv_stretch loop = {0};
    for (size_t i = 0; i < tokens->count; i++) {
        size_t next = specimen->language->id == SV_LANG_RUST ? sv_phrase_skip_test(tokens, i) : i;
        if (next > i) {
            i = next - 1;
            continue;
        }
        if (i >= loop.end && specimen->language->id != SV_LANG_SHELL)
            loop = sv_phrase_find_loop(specimen->language, source, i);
        for (uint64_t rows = rows_at(s, tokens, i); rows; rows &= rows - 1) {
            size_t row = (size_t)__builtin_ctzll(rows);
            if (sv_hazards[row].in_loop && (i < loop.first || i >= loop.end))
                continue;
            int last = match(s, row, specimen->language, tokens, i);
            if (last)
                b->gain[row] += after ? 1 : -1;
            if (last && after)
                note(b, row, specimen, tokens->items[i].line, last);
        }
    }
}

/* `moved` holds what other files lose, which pays for code that only changes place. */
static void report(const sv_study *study, const sv_specimen *specimen, const balance *b, int *moved)
{
    const sv_harm *told = NULL;
    bool hurries = !specimen->generated && !sv_role_is_aside(specimen->path);
    for (size_t row = 0; row < sv_hazard_count; row++) {
        const sv_harm *harm = sv_hazards[row].harm;
        int paid = SV_MIN(SV_MAX(b->gain[row], 0), moved[row]);
        moved[row] -= paid;
        if (b->gain[row] <= paid || harm == told ||
            (harm->rule == SV_RULES_PERFORMANCE_HAZARD && !hurries))
            continue;
        told = harm;
        sv_finding_suggest(sv_report_add(study->report, &sv_rules[harm->rule], specimen->path,
                                         b->line[row], "%s", harm->message),
                           "%s", harm->suggestion);
    }
}

void sv_study_check_hazards(const sv_study *study)
{
    SV_AUTO(searcher) s = {0};
    SV_AUTO_FREE balance *balances = sv_alloc((study->count + 1) * sizeof *balances);
    int moved[SV_MAX_HAZARDS] = {0};
    searcher_open(&s);
    for (size_t i = 0; i < study->count; i++) {
        const sv_specimen *specimen = &study->specimens[i];
        if (specimen->role != SV_ROLE_SOURCE || !specimen->language || specimen->moved_away)
            continue;
        search(&s, specimen, false, &balances[i]);
        search(&s, specimen, true, &balances[i]);
        for (size_t row = 0; row < sv_hazard_count; row++)
            moved[row] += SV_MAX(-balances[i].gain[row], 0);
    }
    for (size_t i = 0; i < study->count; i++)
        report(study, &study->specimens[i], &balances[i], moved);
}
