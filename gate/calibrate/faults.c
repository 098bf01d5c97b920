#include "gate/calibrate/faults.h"

#include <string.h>

#include "lib/table.h"
#include "scorer/evidence/mutate.h"
#include "scorer/source/lexer.h"
#include "scorer/source/scan.h"

/* Where the tests that Rust keeps at the end of a source file begin. */
static size_t inline_tests(const char *path, const char *text)
{
    const sv_language *language = sv_language_detect(path, text);
    SV_AUTO(sv_scan) scan =
        sv_scan_start("^#\\[cfg\\(test\\)\\]\\s*(?:pub )?mod \\w+\\s*\\{", text, strlen(text));
    return language && language->id == SV_LANG_RUST && sv_scan_next(&scan) ? scan.start
                                                                           : strlen(text);
}

/* Returns whether it kept tests that the commit changed. */
static bool revert_file(sv_draft *draft, const char *path)
{
    SV_AUTO_FREE char *before = sv_draft_read_base(draft, path);
    SV_AUTO_FREE char *after = sv_draft_read(draft, path);
    sv_draft_revert(draft, path);
    if (!before || !after)
        return false;
    size_t old_tests = inline_tests(path, before);
    const char *new_tests = after + inline_tests(path, after);
    if (!*new_tests || strcmp(new_tests, before + old_tests) == 0)
        return false;
    SV_AUTO_FREE char *spliced = sv_format("%.*s%s", (int)old_tests, before, new_tests);
    sv_draft_write(draft, path, spliced);
    return true;
}

bool sv_fault_revert(sv_draft *draft)
{
    SV_AUTO(sv_strings) sources = {0};
    bool tests_left = false;
    for (size_t i = 0; i < draft->count; i++) {
        sv_role role = sv_draft_role(draft, draft->items[i].path);
        if (role == SV_ROLE_SOURCE)
            sv_strings_add(&sources, draft->items[i].path);
        tests_left = tests_left || role == SV_ROLE_TEST || role == SV_ROLE_FIXTURE;
    }
    for (size_t i = 0; i < sources.count; i++)
        tests_left = revert_file(draft, sources.items[i]) || tests_left;
    return tests_left;
}

/* The first token of code from the first changed line on, or else the last one. */
static const sv_token *first_changed(const sv_tokens *tokens, const char *before, const char *after)
{
    size_t same = 0;
    while (before[same] && before[same] == after[same])
        same++;
    while (same && after[same - 1] != '\n')
        same--;
    for (size_t i = 0; i < tokens->count; i++) {
        const sv_token *token = &tokens->items[i];
        if (token->text >= after + same && token->starts_line && token->kind != SV_TOKEN_STRING)
            return token;
    }
    return tokens->count ? &tokens->items[tokens->count - 1] : NULL;
}

char *sv_fault_break_syntax(sv_draft *draft)
{
    for (size_t i = 0; i < draft->count; i++) {
        const char *path = draft->items[i].path;
        SV_AUTO_FREE char *after = sv_draft_read(draft, path);
        if (!after || !sv_draft_alters(draft, &draft->items[i], SV_ROLE_SOURCE))
            continue;
        SV_AUTO_FREE char *before = sv_draft_read_base(draft, path);
        SV_AUTO(sv_tokens) tokens = {0};
        sv_tokens_read(sv_language_detect(path, after), after, strlen(after), SV_TOKENS_CODE,
                       &tokens);
        const sv_token *token = first_changed(&tokens, before ?: "", after);
        if (!token)
            continue;
        SV_AUTO_FREE char *broken =
            sv_format("%.*s(%s", (int)(token->text - after), after, token->text);
        sv_draft_write(draft, path, broken);
        return sv_format("%s:%d: a `(` is left open", path, token->line);
    }
    return NULL;
}

static void free_mutant(sv_mutant *mutant)
{
    free(mutant->path);
    free(mutant->text);
    free(mutant->description);
}

static sv_mutant make_mutant(const char *path, const char *text, const sv_mutation *mutation)
{
    sv_buf mutated = {0};
    SV_AUTO_FREE char *what = sv_mutation_describe(mutation, text);
    sv_mutation_apply(mutation, text, &mutated);
    return (sv_mutant){sv_strdup(path), sv_buf_steal(&mutated),
                       sv_format("%s:%d: %s", path, mutation->line, what)};
}

/* Reservoir sampling: every mutation of every file is as likely as any other. */
void sv_mutants_draw(const sv_draft *commit, uint64_t seed, size_t count, sv_mutants *mutants)
{
    size_t seen = 0;
    mutants->items = sv_alloc((count + 1) * sizeof *mutants->items);
    for (size_t i = 0; i < commit->count; i++) {
        const char *path = commit->items[i].path;
        SV_AUTO_FREE char *after = sv_draft_read(commit, path);
        if (!after || !sv_draft_alters(commit, &commit->items[i], SV_ROLE_SOURCE))
            continue;
        SV_AUTO_FREE char *before = sv_draft_read_base(commit, commit->items[i].from ?: path);
        SV_AUTO(sv_mutations) found = {0};
        sv_mutations_find(sv_language_detect(path, after), before ?: "", after, true, &found);
        size_t end = inline_tests(path, after);
        for (size_t m = 0; m < found.count && found.items[m].offset < end; m++, seen++) {
            size_t slot = seen < count ? seen : sv_table_hash_number(seed + seen) % (seen + 1);
            if (slot >= count)
                continue;
            free_mutant(&mutants->items[slot]);
            mutants->items[slot] = make_mutant(path, after, &found.items[m]);
        }
    }
    mutants->count = SV_MIN(seen, count);
}

void sv_mutants_free(sv_mutants *mutants)
{
    for (size_t i = 0; i < mutants->count; i++)
        free_mutant(&mutants->items[i]);
    free(mutants->items);
    *mutants = (sv_mutants){0};
}
