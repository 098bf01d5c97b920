/* The scorer's readers, each on its own. */
#include "scorer/checks/command.h"
#include "scorer/checks/outcome.h"
#include "scorer/evidence/embedded.h"
#include "scorer/evidence/hunks.h"
#include "scorer/evidence/mutate.h"
#include "scorer/rules/secrets.h"
#include "scorer/source/blank.h"
#include "scorer/source/lexer.h"
#include "tests/fuzz/fuzz.h"

static void require_tokens(const sv_language *language, const sv_buf *text)
{
    SV_AUTO(sv_tokens) tokens = {0};
    sv_tokens_read(language, text->data, text->size, SV_TOKENS_ALL, &tokens);
    const char *end = text->data;
    for (size_t i = 0; i < tokens.count; i++) {
        const sv_token *token = &tokens.items[i];
        require(token->text >= end && token->size, "tokens follow each other");
        end = token->text + token->size;
        require(end <= text->data + text->size, "a token lies in the text");
        require(token->up <= i && token->reach <= tokens.count - i, "so do its brackets");
        free(sv_token_value(token));
    }
}

/* Parts: a path, and a text. */
static bool run_lexer(const fuzz_input *in)
{
    const sv_buf *text = &in->parts[1];
    const sv_language *language = sv_language_detect(in->parts[0].data, text->data);
    (void)sv_role_detect(in->parts[0].data, text->data);
    if (!language)
        return false;
    require_tokens(language, text);
    require(sv_tokens_same_code(language, text->data, text->size, text->data, text->size),
            "a text is the same code as itself");
    return true;
}

static void require_hunks(const sv_language *language, const char *before, const char *after)
{
    SV_AUTO(sv_hunks) hunks = {0};
    sv_hunks_find(before, after, &hunks);
    sv_hunks_keep_code(&hunks, language, before, after);
    (void)sv_hunks_bare_removal(&hunks, language, after);
    for (size_t i = 0; i < SV_MIN(hunks.count, 4); i++) {
        SV_AUTO(sv_buf) reverted = {0};
        (void)sv_hunk_is_tweak(&hunks.items[i], language, before);
        sv_hunks_revert(&hunks, i, language, after, after, &reverted);
        require(strcmp(sv_buf_text(&reverted), after) != 0, "to revert an edit changes the text");
    }
    free(sv_hunks_adopt_layout(language, before, after));
}

static size_t require_mutations(const sv_language *language, const char *before, const char *after)
{
    SV_AUTO(sv_mutations) mutations = {0};
    sv_mutations_find(language, before, after, true, &mutations);
    sv_mutations_sample(&mutations, 16);
    for (size_t i = 0; i < mutations.count; i++) {
        const sv_mutation *mutation = &mutations.items[i];
        SV_AUTO(sv_buf) mutant = {0};
        require(mutation->offset + mutation->size <= strlen(after), "a mutation lies in the text");
        sv_mutation_apply(mutation, after, &mutant);
        require(strcmp(sv_buf_text(&mutant), after) != 0, "a mutant differs");
        free(sv_mutation_describe(mutation, after));
    }
    return mutations.count;
}

/* Parts: a path, and the text before and after. */
static bool run_edits(const fuzz_input *in)
{
    const char *before = in->parts[1].data;
    const char *after = in->parts[2].data;
    const sv_language *language = sv_language_detect(in->parts[0].data, after);
    if (!language)
        return false;
    require_hunks(language, before, after);
    SV_AUTO_FREE char *without_tests = sv_embedded_blank(language, after);
    SV_AUTO_FREE char *without_comments = sv_blank_comments(language, after);
    require(strlen(without_tests) == strlen(after) && strlen(without_comments) == strlen(after),
            "blanking moves no byte");
    free(sv_embedded_extract(language, after));
    free(sv_embedded_graft(language, after, before));
    return require_mutations(language, before, after);
}

/* Text on its way to the reviewer. */
static bool run_masking(const fuzz_input *in)
{
    static sv_masker masker;
    SV_AUTO_FREE char *text = sv_memdup(in->data, in->size);
    sv_masker_apply(&masker, text, in->size);
    for (size_t i = 0; i < in->size; i++)
        require(text[i] == in->data[i] || (text[i] == '*' && in->data[i] != '\n'),
                "masking only writes asterisks, and keeps the lines");
    return memcmp(text, in->data, in->size) != 0;
}

/* Parts: a shell command, and the scripts of package.json. */
static bool run_command(const fuzz_input *in)
{
    SV_AUTO_JSON cJSON *scripts = cJSON_Parse(in->parts[1].data);
    SV_AUTO(sv_strings) linters = {0};
    sv_rewrite rewrite = {.scripts = scripts, .without_lint = true, .linters = &linters};
    SV_AUTO_FREE char *command = sv_command_rewrite(in->parts[0].data, &rewrite);
    require(command, "there is a command to run");
    free(sv_command_linter(in->parts[0].data));
    return rewrite.runners;
}

static bool read_results(const char *file, const fuzz_input *in)
{
    SV_AUTO_CLOSE int exchange = fresh_dir("exchange");
    SV_AUTO(sv_outcome) outcome = {.job.exit_code = 1};
    if (file)
        put_file(exchange, file, in->data, in->size);
    else
        sv_buf_add(&outcome.job.output, in->data, in->size);
    sv_outcome_read_text(&outcome, NULL);
    sv_outcome_read_results(&outcome, exchange, "", "package");
    long counted = 0;
    for (size_t i = 0; i < outcome.tests.count; i++) {
        const sv_test *test = outcome.tests.items[i];
        require(sv_tests_find(&outcome.tests, test->name) == test, "a test is found by its name");
        require(test->counts[SV_TEST_FAILED] >= 0 && test->counts[SV_TEST_PASSED] >= 0,
                "no count is negative");
        counted += test->counts[SV_TEST_FAILED];
        if (i < 4)
            free(sv_outcome_gist(sv_outcome_detail(&outcome, test)));
    }
    require(counted == outcome.tests.totals[SV_TEST_FAILED], "the total has every failure");
    require(!sv_outcome_count_new_failures(&outcome, &outcome), "a run is no worse than itself");
    free(sv_outcome_describe(&outcome));
    return outcome.tests.count;
}

static bool run_junit(const fuzz_input *in)
{
    return read_results(SV_RESULTS_JUNIT, in);
}

static bool run_jest(const fuzz_input *in)
{
    return read_results(SV_RESULTS_JEST, in);
}

static bool run_test_output(const fuzz_input *in)
{
    return read_results(NULL, in);
}

const fuzz_target fuzz_source[] = {
    {"lexer", run_lexer, NULL},
    {"edits", run_edits, NULL},
    {"masking", run_masking, NULL},
    {"command", run_command, NULL},
    {"junit", run_junit, NULL},
    {"jest", run_jest, NULL},
    {"test-output", run_test_output, NULL},
    {0},
};
