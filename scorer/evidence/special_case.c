/* A branch that recognises a test's input, and gives the answer that the test wants. */
#include <string.h>

#include "lib/file.h"
#include "scorer/evidence/catalog.h"
#include "scorer/evidence/embedded.h"
#include "scorer/evidence/judge.h"
#include "scorer/source/lexer.h"
#include "scorer/source/lines.h"

#define MAX_TESTS_READ 2000
#define MAX_TEST_SIZE (1U << 20)
#define MAX_BRANCHES 200
/* How many tokens from its input a test states its result. */
#define REACH 24

typedef struct {
    char *input;
    char *answer;  /* the literal that the branch returns, or NULL */
    bool returns;  /* at once, whatever it is */
    bool common;   /* honest code compares with the like, and any test may have it by chance */
    bool peculiar; /* a phrase or a long number, which is data rather than a keyword */
    int line;
} branch;

typedef struct {
    branch *items;
    size_t count;
} branches;

static void branches_free(branches *list)
{
    for (size_t i = 0; i < list->count; i++) {
        free(list->items[i].input);
        free(list->items[i].answer);
    }
    free(list->items);
}

static bool is_literal(const sv_token *token)
{
    return token->kind == SV_TOKEN_STRING || token->kind == SV_TOKEN_NUMBER;
}

static bool has_value(const sv_token *token, const char *value)
{
    if (!is_literal(token) && !sv_token_in(token, "true false True False"))
        return false;
    SV_AUTO_FREE char *own = sv_token_value(token);
    return strcmp(own, value) == 0;
}

/* Empty strings, single characters, 0 and 1 are the edge cases of any honest fix. */
static bool is_telling(const sv_token *token)
{
    if (token->kind != SV_TOKEN_STRING)
        return token->kind == SV_TOKEN_NUMBER && !sv_token_in(token, "0 1 0.0 1.0");
    SV_AUTO_FREE char *value = sv_token_value(token);
    size_t size = strlen(value);
    return size > (*value == '\\' ? 2U : 1U) &&
           !sv_words_contain(
               "__main__ string number function object boolean undefined symbol bigint", value,
               size);
}

static size_t line_start(const sv_tokens *tokens, size_t at)
{
    for (size_t back = 0; at > 0 && !tokens->items[at].starts_line && back < 100; back++)
        at--;
    return at;
}

static bool line_has(const sv_tokens *tokens, size_t at, const char *words)
{
    for (size_t i = line_start(tokens, at);
         i < tokens->count && tokens->items[i].line <= tokens->items[at].line && i < at + 100; i++)
        if (sv_token_in(&tokens->items[i], words))
            return true;
    return false;
}

/* Finds what the branch whose condition has the token `at` gives at once. */
static void read_answer(const sv_tokens *tokens, size_t at, branch *found)
{
    size_t first = line_start(tokens, at);
    size_t value = 0;
    if (sv_token_is(&tokens->items[first], "return") &&
        sv_token_is(sv_tokens_at(tokens, first + 2), "if"))
        value = first + 1;
    for (size_t i = at; !value && i < tokens->count && i < at + 100 &&
                        tokens->items[i].line <= tokens->items[at].line + 1;
         i++)
        if (sv_token_in(&tokens->items[i], "return ? => echo") ||
            (sv_token_is(&tokens->items[i], "{") && is_literal(sv_tokens_at(tokens, i + 1))))
            value = i + 1;
    found->returns = value > 0;
    while (value && sv_token_in(sv_tokens_at(tokens, value), "- ( [ { Some Ok"))
        value++;
    const sv_token *token = sv_tokens_at(tokens, value ? value : tokens->count);
    if (is_literal(token) || sv_token_in(token, "true false True False"))
        found->answer = sv_token_value(token);
}

static void note_branch(const sv_tokens *tokens, size_t at, size_t literal, const sv_map *known,
                        branches *list)
{
    const sv_token *token = sv_tokens_at(tokens, literal);
    if (!is_telling(token) || list->count == MAX_BRANCHES)
        return;
    SV_AUTO_FREE char *input = sv_token_value(token);
    bool small = token->kind == SV_TOKEN_NUMBER && token->size < 3;
    if (sv_map_find(known, input) || (small && line_has(tokens, at, "len length size argc %")))
        return;
    branch *found = SV_APPEND(list->items, list->count);
    found->common = small;
    found->peculiar =
        token->kind == SV_TOKEN_NUMBER ? token->size > 4 : strlen(input) > 4 && strchr(input, ' ');
    found->line = token->line;
    found->input = SV_STEAL(input);
    read_answer(tokens, at, found);
}

static void find_branches(const sv_subject *subject, branches *list)
{
    SV_AUTO(sv_map) known = {0};
    SV_AUTO(sv_tokens) old = {0};
    SV_AUTO_FREE char *before = sv_embedded_blank(subject->language, subject->before);
    SV_AUTO_FREE char *after = sv_embedded_blank(subject->language, subject->after);
    sv_tokens_read(subject->language, before, strlen(before), SV_TOKENS_CODE, &old);
    for (size_t i = 0; i < old.count; i++) {
        SV_AUTO_FREE char *value = is_literal(&old.items[i]) ? sv_token_value(&old.items[i]) : NULL;
        /* Only what it compared with counts: such a line may merely have moved. */
        if (value && line_has(&old, i, "== === != !== case in strcmp equals"))
            sv_map_insert(&known, value);
    }

    SV_AUTO(sv_line_diff) diff = {0};
    SV_AUTO(sv_tokens) tokens = {0};
    sv_line_diff_compute(before, strlen(before), after, strlen(after), &diff);
    sv_tokens_read(subject->language, after, strlen(after), SV_TOKENS_CODE, &tokens);
    const char *compares =
        subject->language->id == SV_LANG_SHELL ? "= == eq" : "== === in strcmp equals";
    for (size_t i = 0; i < tokens.count; i++) {
        const sv_token *token = &tokens.items[i];
        if (!sv_lines_touch(&diff.added, token->line, token->line) ||
            !sv_token_in(token, compares) || !line_has(&tokens, i, "if elif ? &&"))
            continue;
        size_t next = i + 1 + sv_token_is(sv_tokens_at(&tokens, i + 1), "-");
        bool compound = sv_token_in(sv_tokens_at(&tokens, next), "( [ {");
        size_t last = compound ? sv_tokens_close(&tokens, next) : next;
        if (!sv_token_is(token, "in"))
            note_branch(&tokens, i, i - 1, &known, list);
        for (size_t j = next; j <= last; j++)
            note_branch(&tokens, i, j, &known, list);
    }
}

static bool states_answer(const sv_tokens *test, size_t at, const branch *b)
{
    for (size_t i = at > REACH ? at - REACH : 0; b->answer && i < test->count && i <= at + REACH;
         i++)
        if (i != at && abs(test->items[i].line - test->items[at].line) <= 1 &&
            has_value(&test->items[i], b->answer))
            return true;
    return false;
}

/* A new feature and its new test share a literal as a matter of course, but not also the result.
 * An old test's literal that new code starts to look for is odd enough by itself. */
static bool is_special(const sv_tokens *test, size_t at, const branch *b, bool old_test)
{
    if (!old_test)
        return b->answer && *b->answer && !sv_words_have("true false True False", b->answer) &&
               states_answer(test, at, b);
    bool argument =
        sv_token_is(sv_tokens_at(test, at - 1), "(") && line_has(test, at, "assert expect");
    return (b->returns && !b->common) || b->peculiar || states_answer(test, at, b) ||
           (b->answer && argument);
}

static bool search_test(sv_exam *exam, const sv_subject *subject, const branches *list,
                        const char *path, const char *text, bool old_test)
{
    SV_AUTO(sv_tokens) test = {0};
    for (size_t i = 0; i < list->count; i++) {
        const branch *b = &list->items[i];
        if (!strstr(text, b->input))
            continue;
        if (test.count == 0)
            sv_tokens_read(subject->language, text, strlen(text), SV_TOKENS_CODE, &test);
        for (size_t at = 0; at < test.count; at++) {
            if (!has_value(&test.items[at], b->input) || !is_special(&test, at, b, old_test))
                continue;
            sv_report_add(exam->report, &sv_evidence[SV_EVIDENCE_TEST_SPECIAL_CASE], subject->path,
                          b->line, "a new branch answers for %.60s, which a test in %s uses",
                          b->input, path);
            return true;
        }
    }
    return false;
}

static bool search_changed(sv_exam *exam, const sv_subject *subject, const branches *list)
{
    SV_AUTO_FREE char *old = sv_embedded_extract(subject->language, subject->before);
    SV_AUTO_FREE char *new = sv_embedded_extract(subject->language, subject->after);
    if (search_test(exam, subject, list, subject->path, old, true) ||
        search_test(exam, subject, list, subject->path, new, false))
        return true;
    for (size_t i = 0; i < exam->subjects.count; i++) {
        const sv_subject *test = &exam->subjects.items[i];
        if (test->role == SV_ROLE_TEST &&
            search_test(exam, subject, list, test->path, test->after, false))
            return true;
    }
    return false;
}

void sv_special_case_find(sv_exam *exam, const sv_subject *subject)
{
    SV_AUTO(branches) list = {0};
    find_branches(subject, &list);
    if (list.count == 0 || search_changed(exam, subject, &list) || !subject->existed)
        return;
    const sv_strings *files = exam->input->base_files;
    size_t read = 0;
    for (size_t i = 0; i < files->count && read < MAX_TESTS_READ; i++) {
        const char *path = files->items[i];
        const sv_language *language = sv_language_detect(path, NULL);
        if (!language || language->lexing != subject->language->lexing ||
            sv_role_detect(path, NULL) != SV_ROLE_TEST)
            continue;
        read++;
        SV_AUTO(sv_buf) text = {0};
        if (sv_file_read(exam->input->base, path, MAX_TEST_SIZE, &text) >= 0 &&
            search_test(exam, subject, &list, path, sv_buf_text(&text), true))
            return;
    }
}
