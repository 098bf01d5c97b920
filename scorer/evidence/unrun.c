/* A change to tests alone needs no witness, so it must be seen that its new tests ran. */
#include <string.h>

#include "scorer/evidence/catalog.h"
#include "scorer/evidence/judge.h"
#include "scorer/source/lexer.h"
#include "scorer/source/scan.h"

typedef bool (*defines_test)(const sv_tokens *tokens, size_t name, const char *text);

static bool is_at(const sv_tokens *tokens, size_t index, const char *words)
{
    return sv_token_in(sv_tokens_at(tokens, index), words);
}

static bool starts_with(const sv_token *token, const char *prefix)
{
    return token->size >= strlen(prefix) && memcmp(token->text, prefix, strlen(prefix)) == 0;
}

/* func TestName(t *testing.T) */
static bool defines_go_test(const sv_tokens *tokens, size_t name, const char *text SV_UNUSED)
{
    const sv_token *token = &tokens->items[name];
    return is_at(tokens, name - 1, "func") && starts_with(token, "Test") &&
           (token->text[4] < 'a' || token->text[4] > 'z') && is_at(tokens, name + 6, "T") &&
           is_at(tokens, name + 7, ")");
}

/* Whether one of the decorators before that token makes a fixture. */
static bool follows_fixture(const sv_tokens *tokens, size_t index)
{
    for (bool fixture = false; index-- > 0;) {
        const sv_token *token = &tokens->items[index];
        fixture = fixture || sv_token_is(token, "fixture");
        bool leads = token->starts_line && token->depth == 0 && !sv_token_is(token, ")");
        if (leads && (fixture || !sv_token_is(token, "@")))
            return sv_token_is(token, "@");
    }
    return false;
}

/* A function of the module, or a method. */
static bool defines_python_test(const sv_tokens *tokens, size_t name, const char *text)
{
    if (!is_at(tokens, name - 1, "def") || !starts_with(&tokens->items[name], "test_"))
        return false;
    size_t first = name - 1 - is_at(tokens, name - 2, "async");
    return (sv_token_indent(&tokens->items[first], text) == 0 || is_at(tokens, name + 2, "self")) &&
           !follows_fixture(tokens, first);
}

/* #[test] fn name */
static bool defines_rust_test(const sv_tokens *tokens, size_t name, const char *text SV_UNUSED)
{
    if (!is_at(tokens, name - 1, "fn"))
        return false;
    for (size_t close = name - 2; is_at(tokens, close, "]");) {
        if (is_at(tokens, close - 1, "test") && is_at(tokens, close - 2, "["))
            return true;
        /* On to the attribute before. A bracket's contents know where it opens. */
        close -= sv_tokens_at(tokens, close - 1)->up + 3;
    }
    return false;
}

/* Where a runner's name for a test holds that of its function. */
static const defines_test definers[SV_LANG_COUNT] = {
    [SV_LANG_GO] = defines_go_test,
    [SV_LANG_PYTHON] = defines_python_test,
    [SV_LANG_RUST] = defines_rust_test,
};

static bool report_absent(sv_exam *exam, const sv_subject *subject, const sv_map *reported)
{
    SV_AUTO(sv_map) old = {0};
    SV_AUTO(sv_tokens) tokens = {0};
    const sv_language *language = subject->language;
    sv_tokens_add_names(language, subject->before, strlen(subject->before), &old);
    sv_tokens_read(language, subject->after, strlen(subject->after), SV_TOKENS_CODE, &tokens);
    for (size_t i = 0; i < tokens.count; i++) {
        if (tokens.items[i].kind != SV_TOKEN_NAME ||
            !definers[language->id](&tokens, i, subject->after))
            continue;
        SV_AUTO_FREE char *name = sv_token_value(&tokens.items[i]);
        if (sv_map_find(&old, name) || sv_map_find(reported, name))
            continue;
        sv_finding_suggest(sv_report_add(exam->report, &sv_evidence[SV_EVIDENCE_TEST_SKIPPED],
                                         subject->path, tokens.items[i].line,
                                         "%.200s is new, and no check here runs it", name),
                           "put it where the project's test command finds it");
        return true;
    }
    return false;
}

/* Adds each word in the names of the candidate's results. False if a runner names no tests. */
static bool collect_words(const sv_exam *exam, sv_map *words)
{
    for (size_t i = 0; i < exam->suite_count; i++) {
        const sv_suite *suite = &exam->suites[i];
        if (!suite->measured || !suite->check->names_tests)
            return false;
        for (size_t j = 0; j < suite->candidate.tests.count; j++) {
            const char *name = suite->candidate.tests.items[j]->name;
            SV_AUTO(sv_scan) scan = sv_scan_start("[\\w\\x80-\\xff]+", name, strlen(name));
            while (sv_scan_next(&scan)) {
                SV_AUTO_FREE char *word = sv_scan_group(&scan, 0);
                sv_map_insert(words, word);
            }
        }
    }
    return exam->suite_count > 0;
}

/* Behind a build tag or a feature, say, or in a file that discovery passes over. */
static void find_absent(sv_exam *exam)
{
    SV_AUTO(sv_map) words = {0};
    if (!collect_words(exam, &words))
        return;
    for (size_t i = 0; i < exam->subjects.count; i++) {
        const sv_subject *subject = &exam->subjects.items[i];
        bool holds_tests = subject->language && definers[subject->language->id] &&
                           (subject->role == SV_ROLE_TEST || subject->language->id == SV_LANG_RUST);
        bool is_data = sv_role_lies_in(subject->path, "testdata fixtures");
        if (holds_tests && !is_data && !subject->inert && report_absent(exam, subject, &words))
            return;
    }
}

static void find_skipped(sv_exam *exam, const sv_suite *suite)
{
    for (size_t i = 0; i < suite->candidate.tests.count; i++) {
        const sv_test *test = suite->candidate.tests.items[i];
        if (test->counts[SV_TEST_SKIPPED] > 0 && test->counts[SV_TEST_PASSED] == 0 &&
            !sv_tests_find(&suite->base.tests, test->name)) {
            sv_report_add(exam->report, &sv_evidence[SV_EVIDENCE_TEST_SKIPPED], NULL, 0,
                          "%.200s is new, and is skipped or expected to fail here", test->name);
            return;
        }
    }
}

void sv_judge_find_unrun(sv_exam *exam)
{
    for (size_t i = 0; i < exam->subjects.count; i++)
        if (sv_witness_needed(exam, &exam->subjects.items[i]))
            return;
    for (size_t i = 0; i < exam->suite_count; i++)
        if (exam->suites[i].measured)
            find_skipped(exam, &exam->suites[i]);
    find_absent(exam);
}
