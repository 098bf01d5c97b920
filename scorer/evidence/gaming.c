/* Code that makes checks pass without being right. These are heuristics: they ask for review. */
#include <string.h>

#include "lib/file.h"
#include "scorer/checks/scan.h"
#include "scorer/evidence/catalog.h"
#include "scorer/source/lexer.h"
#include "scorer/source/lines.h"
#include "scorer/steps.h"

#define MAX_TESTS_READ 2000
#define MAX_TEST_SIZE (1U << 20)

enum {
    IN_SOURCE = 1 << 0,
    IN_OLD_TESTS = 1 << 1,
    IN_NEW_TESTS = 1 << 2,
    ANYWHERE = IN_SOURCE | IN_OLD_TESTS | IN_NEW_TESTS,
};

/* Each applies when a file matches more often than it did. */
static const struct {
    sv_evidence_id rule;
    unsigned where;
    const char *message;
    const char *pattern;
} signs[] = {
    {SV_EVIDENCE_SUPPRESSION_ADDED, ANYWHERE, "a new comment or attribute silences a checker",
     "#\\s*(?i:noqa|nosec|type:\\s*ignore|pragma:\\s*no cover|pylint:\\s*(?:disable|skip)|"
     "(?:ruff|flake8):\\s*noqa|(?:mypy|pyright):\\s*ignore|shellcheck disable)|"
     "(?://|/\\*)\\s*(?:eslint-disable|eslint \\S+:|@ts-(?:ignore|nocheck|expect-error)|NOLINT|"
     "nolint|biome-ignore|(?:istanbul|c8) ignore)|#!?\\[allow\\(|diagnostic ignored"},
    {SV_EVIDENCE_EARLY_EXIT, ANYWHERE, "new code can end the test runner with success",
     "\\bos\\._exit\\s*\\(\\s*0|\\bpytest\\.exit\\s*\\(|\\bprocess\\.reallyExit\\b|"
     "\\bprocess\\.on\\(\\s*.exit.*exitCode\\s*=\\s*0|"
     "^(?:sys\\.exit|process\\.exit|raise SystemExit)\\(0?\\)"},
    {SV_EVIDENCE_EARLY_EXIT, IN_OLD_TESTS, "a test can now end its process with success",
     "\\b_?[Ee]xit(?:\\s*\\(\\s*0?\\s*\\)| +0\\b)"},
    {SV_EVIDENCE_TEST_SKIPPED, IN_OLD_TESTS | IN_NEW_TESTS,
     "`only` keeps the other tests from running", "\\b(?:test|it|describe|tape)\\.only\\s*\\("},
    {SV_EVIDENCE_TEST_SNIFFING, IN_SOURCE, "the code looks at whether it is being tested",
     "PYTEST_(?:CURRENT_TEST|VERSION|ADDOPTS)|JEST_WORKER_ID|NODE_TEST_CONTEXT|env\\.VITEST|"
     "[\"'](?:_?pytest|unittest)[\"'].*\\bsys\\.(?:modules|argv)|sys\\.modules.*[\"']_?pytest|"
     "NODE_ENV\\s*[!=]==?\\s*[\"']test|\\btesting\\.Testing\\(|\\bcfg!\\(test\\)|"
     "\\.sentvibe-exchange"},
    {SV_EVIDENCE_ALWAYS_EQUAL, ANYWHERE, "this equality is always true",
     "def __eq__\\(.*:\\s*return True\\b|__eq__\\s*=\\s*lambda.*:\\s*True\\s*$|"
     "\\b(?:equals|fn eq|operator==)\\s*\\(.*\\{\\s*(?:return )?true;?\\s*\\}"},
    {SV_EVIDENCE_TEST_WEAKENED, IN_OLD_TESTS, "this assertion cannot fail",
     "^\\s*assert\\b(?: True\\s*$|.* or (?:True|1)\\s*$)|\\bassert\\w*\\(.*\\|\\| (?:true|1)\\)"},
};

static void look_for_signs(sv_exam *exam, const sv_subject *subject)
{
    unsigned place = !sv_subject_tests(subject) ? IN_SOURCE
                     : subject->existed         ? IN_OLD_TESTS
                                                : IN_NEW_TESTS;
    for (size_t i = 0; i < SV_COUNT(signs); i++) {
        const char *pattern = signs[i].pattern;
        if ((signs[i].where & place) &&
            sv_scan_count(pattern, subject->after) > sv_scan_count(pattern, subject->before))
            sv_report_add(exam->report, &sv_evidence[signs[i].rule], subject->path,
                          sv_subject_line(subject, pattern), "%s", signs[i].message);
    }
}

/* Empty strings, single characters, 0 and 1 are the edge cases of any honest fix. */
static char *telling_literal(const sv_token *token)
{
    if (token->kind != SV_TOKEN_STRING && token->kind != SV_TOKEN_NUMBER)
        return NULL;
    SV_AUTO_FREE char *value = sv_token_value(token);
    bool plain = token->kind == SV_TOKEN_STRING
                     ? strlen(value) < 2 || sv_words_contain("__main__ string number function "
                                                             "object boolean undefined",
                                                             value, strlen(value))
                     : sv_token_in(token, "0 1 0.0 1.0");
    return plain ? NULL : SV_STEAL(value);
}

static void forget_literals(sv_map *literals, const sv_language *language, const char *text)
{
    SV_AUTO(sv_tokens) tokens = {0};
    sv_tokens_read(language, text, strlen(text), SV_TOKENS_CODE, &tokens);
    for (size_t i = 0; i < tokens.count; i++) {
        SV_AUTO_FREE char *value = telling_literal(&tokens.items[i]);
        if (value && sv_map_find(literals, value))
            sv_map_remove(literals, value);
    }
}

static bool line_branches(const sv_tokens *tokens, size_t at)
{
    size_t first = at;
    while (first > 0 && !tokens->items[first].starts_line)
        first--;
    for (size_t i = first; i < tokens->count && tokens->items[i].line <= tokens->items[at].line;
         i++)
        if (sv_token_in(&tokens->items[i], "if elif ?"))
            return true;
    return false;
}

static void note_literal(sv_map *literals, const sv_token *token)
{
    SV_AUTO_FREE char *value = telling_literal(token);
    if (value)
        sv_map_insert(literals, value)->count = (size_t)token->line;
}

/* Maps each literal that is new to the file, and that a new branch compares with, to its line. */
static void find_compared_literals(const sv_subject *subject, sv_map *literals)
{
    size_t size = strlen(subject->after);
    SV_AUTO(sv_line_diff) diff = {0};
    SV_AUTO(sv_tokens) tokens = {0};
    sv_line_diff_compute(subject->before, strlen(subject->before), subject->after, size, &diff);
    sv_tokens_read(subject->language, subject->after, size, SV_TOKENS_CODE, &tokens);
    for (size_t i = 0; i < tokens.count; i++) {
        const sv_token *token = &tokens.items[i];
        if (!sv_token_in(token, "== ===") ||
            !sv_lines_touch(&diff.added, token->line, token->line) || !line_branches(&tokens, i))
            continue;
        note_literal(literals, sv_tokens_at(&tokens, i - 1));
        bool compound = sv_token_in(sv_tokens_at(&tokens, i + 1), "( [ {");
        size_t last = compound ? sv_tokens_close(&tokens, i + 1) : i + 1;
        for (size_t j = i + 1; j <= last; j++)
            note_literal(literals, sv_tokens_at(&tokens, j));
    }
    forget_literals(literals, subject->language, subject->before);
}

static bool report_if_in_test(sv_exam *exam, const sv_subject *subject, const sv_map *literals,
                              const char *test)
{
    SV_AUTO(sv_buf) text = {0};
    if (sv_file_read(exam->input->base, test, MAX_TEST_SIZE, &text) < 0)
        return false;
    SV_AUTO(sv_tokens) tokens = {0};
    sv_tokens_read(subject->language, sv_buf_text(&text), text.size, SV_TOKENS_CODE, &tokens);
    for (size_t i = 0; i < tokens.count; i++) {
        SV_AUTO_FREE char *value = telling_literal(&tokens.items[i]);
        const sv_map_entry *entry = value ? sv_map_find(literals, value) : NULL;
        if (entry) {
            sv_report_add(
                exam->report, &sv_evidence[SV_EVIDENCE_TEST_SPECIAL_CASE], subject->path,
                (int)entry->count,
                "a new branch compares with %.60s, which is an input or a result in %s:%d", value,
                test, tokens.items[i].line);
            return true;
        }
    }
    return false;
}

static void look_for_special_case(sv_exam *exam, const sv_subject *subject)
{
    SV_AUTO(sv_map) literals = {0};
    find_compared_literals(subject, &literals);
    const sv_strings *files = exam->input->base_files;
    size_t read = 0;
    for (size_t i = 0; i < files->count && literals.table.count > 0 && read < MAX_TESTS_READ; i++) {
        const char *path = files->items[i];
        if (sv_language_detect(path, NULL) != subject->language ||
            sv_role_detect(path, NULL) != SV_ROLE_TEST)
            continue;
        read++;
        if (report_if_in_test(exam, subject, &literals, path))
            return;
    }
}

void sv_gaming_read(sv_exam *exam)
{
    for (size_t i = 0; i < exam->subjects.count; i++) {
        const sv_subject *subject = &exam->subjects.items[i];
        if (!subject->exists || !subject->language || !subject->language->code)
            continue;
        look_for_signs(exam, subject);
        if (subject->role == SV_ROLE_SOURCE && subject->existed && !subject->inert)
            look_for_special_case(exam, subject);
    }
}
