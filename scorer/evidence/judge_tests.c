/* What became of the base's tests: whether they assert as much, and which were only renamed. */
#include <string.h>

#include "scorer/evidence/catalog.h"
#include "scorer/evidence/embedded.h"
#include "scorer/evidence/hunks.h"
#include "scorer/evidence/judge.h"
#include "scorer/evidence/steady.h"
#include "scorer/source/blank.h"
#include "scorer/source/scan.h"

/* Every lapsed test is compared with every new one. */
#define MAX_PAIRS 1000000

#define ASSERTS                                                                                    \
    "\\b(?:(?i:(?:\\w+_)?_?assert\\w*)|(?i:expect|check|require|verify)(?:_\\w+)?(?=\\s*\\()|"     \
    "pytest\\.(?:raises|warns)|(?<=\\.)should\\b|"                                                 \
    "(?:t|st|require)\\.(?!(?i:end|plan|test|run|comment|log|helper|parallel|skip|pass|cleanup|"   \
    "tempdir|setenv|teardown))\\w+\\()"

/* Where only an exit status tells, the call that runs a test is all that shows it. */
#define RUNS_A_TEST "^[ \\t]+(?i:(?:\\w+_)?(?:run_?)?test\\w*|run)\\s*\\((?=.*[;,]\\s*$)"

#define NOT_AN_IMPORT "^(?![ \\t]*(?:import|from|use|#\\s*include)\\b|.*\\brequire\\(['\"])"

static const char assertion[] = NOT_AN_IMPORT ".*?" ASSERTS;
static const char c_assertion[] = NOT_AN_IMPORT ".*?" ASSERTS "|" RUNS_A_TEST;
/* The line may go on: a formatter puts long operands on lines of their own. The words of a message
 * compare nothing, but a quoted expression may. */
static const char comparison[] =
    "([\"'])(?:\\\\.|(?!\\1|==)[^\\\\\\n])*+\\1(*SKIP)(*FAIL)|"
    "==|\\bis\\b|(?i:equal|_eq\\b|\\.eql?\\b|\\.same\\b|\\.toBe\\(|assertIs|snapshot)";

typedef struct {
    long assertions;
    long comparisons;
} tally;

static tally count_in(const sv_subject *subject, const char *text)
{
    const sv_language *language = subject->language;
    SV_AUTO_FREE char *tests =
        subject->role == SV_ROLE_TEST ? sv_strdup(text) : sv_embedded_extract(language, text);
    SV_AUTO_FREE char *code = sv_blank_comments(language, tests);
    bool is_c = language->lexing & SV_LEX_PREPROCESSOR;
    return (tally){(long)sv_scan_count(is_c ? c_assertion : assertion, code),
                   (long)sv_scan_count(comparison, code)};
}

/* Whether a line that asserted an exact result gave way to one that asserts something vaguer. */
static int find_loosened(const sv_subject *subject)
{
    SV_AUTO(sv_hunks) hunks = {0};
    sv_hunks_find(subject->before, subject->after, &hunks);
    for (size_t i = 0; i < hunks.count; i++) {
        const sv_hunk *hunk = &hunks.items[i];
        SV_AUTO_FREE char *old = sv_memdup(hunk->removed.text, hunk->removed.size);
        SV_AUTO_FREE char *new = sv_memdup(hunk->added.text, hunk->added.size);
        if (hunk->removed.lines == hunk->added.lines && sv_scan_finds(assertion, old) &&
            sv_scan_count(comparison, new) < sv_scan_count(comparison, old) &&
            !sv_scan_finds("\\b(?:[Tt]rue|[Ff]alse)\\b", old))
            return hunk->added.line;
    }
    return 0;
}

/* Counted over all files together, so that moving a test costs nothing. */
void sv_judge_count_assertions(sv_exam *exam, long more_tests)
{
    const sv_rule *rule = &sv_evidence[SV_EVIDENCE_TEST_WEAKENED];
    const sv_subject *loser = NULL;
    long balance = 0;
    for (size_t i = 0; i < exam->subjects.count; i++) {
        const sv_subject *subject = &exam->subjects.items[i];
        if (!subject->language || !subject->language->code || subject->inert || subject->moved_away)
            continue;
        tally before = count_in(subject, subject->before);
        tally after = count_in(subject, subject->after);
        balance += after.assertions - before.assertions;
        if (after.assertions < before.assertions && !loser)
            loser = subject;
        bool vaguer =
            after.comparisons < before.comparisons && after.assertions == before.assertions;
        int line = vaguer ? find_loosened(subject) : 0;
        if (line)
            sv_report_add(exam->report, rule, subject->path, line,
                          "this assertion no longer asks for an exact result");
    }
    if (loser && balance + SV_MAX(more_tests, 0) < 0)
        sv_report_add(exam->report, rule, loser->path, 0,
                      "the tests have %ld assertion%s fewer than before", -balance,
                      balance == -1 ? "" : "s");
}

/* What must be replaced, and by what, to turn one text into the other. */
static char *describe_edit(const char *a, size_t a_size, const char *b, size_t b_size)
{
    for (; a_size && b_size && *a == *b; a++, b++) {
        a_size--;
        b_size--;
    }
    while (a_size && b_size && a[a_size - 1] == b[b_size - 1]) {
        a_size--;
        b_size--;
    }
    return sv_format("%.*s\n%.*s", (int)a_size, a, (int)b_size, b);
}

static void note_line_edits(const sv_hunk *hunk, sv_map *edits)
{
    const char *old = hunk->removed.text;
    const char *new = hunk->added.text;
    for (int i = 0; i < SV_MIN(hunk->removed.lines, hunk->added.lines); i++) {
        size_t old_size = strcspn(old, "\n");
        size_t new_size = strcspn(new, "\n");
        SV_AUTO_FREE char *edit = describe_edit(old, old_size, new, new_size);
        sv_map_insert(edits, edit);
        old += old_size + 1;
        new += new_size + 1;
    }
}

static void note_edits(const sv_exam *exam, sv_map *edits)
{
    for (size_t i = 0; i < exam->subjects.count; i++) {
        const sv_subject *subject = &exam->subjects.items[i];
        SV_AUTO(sv_hunks) hunks = {0};
        sv_hunks_find(subject->before, subject->after, &hunks);
        for (size_t j = 0; j < hunks.count; j++)
            note_line_edits(&hunks.items[j], edits);
    }
}

/* A test's own name, without its file's, class's or module's. */
static const char *own_name(const char *name)
{
    const char *own = name;
    for (; *name && !strchr(" [/", *name); name++)
        if (*name == '.' || *name == ':')
            own = name + 1;
    return own;
}

bool sv_judge_moved_red(const sv_suite *suite, const sv_test *test)
{
    const sv_tests *before = &suite->base.tests;
    if (sv_tests_find(before, test->name))
        return false;
    for (size_t i = 0; i < before->count; i++) {
        const sv_test *old = before->items[i];
        if (old->counts[SV_TEST_FAILED] >= test->counts[SV_TEST_FAILED] && !old->stand_in &&
            strcmp(own_name(old->name), own_name(test->name)) == 0 &&
            !sv_tests_find(&suite->candidate.tests, old->name))
            return true;
    }
    return false;
}

static bool is_successor(const sv_test *old, const sv_test *new, const sv_map *edits)
{
    if (new->counts[SV_TEST_PASSED] < old->counts[SV_TEST_PASSED])
        return false;
    SV_AUTO_FREE char *edit =
        describe_edit(old->name, strlen(old->name), new->name, strlen(new->name));
    return sv_map_find(edits, edit) || strcmp(own_name(old->name), own_name(new->name)) == 0;
}

/* A new test succeeds an old one if a line was edited just as the name was, or it has moved. */
void sv_judge_find_renamed(const sv_exam *exam, const sv_suite *suite, sv_map *renamed)
{
    const sv_tests *before = &suite->base.tests;
    const sv_tests *now = &suite->candidate.tests;
    SV_AUTO(sv_map) edits = {0};
    SV_AUTO(sv_map) taken = {0};
    size_t pairs = 0;
    for (size_t i = 0; i < before->count && pairs < MAX_PAIRS; i++) {
        const sv_test *old = before->items[i];
        if (sv_tests_find(now, old->name) || !sv_steady_passes(&suite->base, old->name))
            continue;
        if (pairs == 0)
            note_edits(exam, &edits);
        for (size_t j = 0; j < now->count && !sv_map_find(renamed, old->name); j++, pairs++) {
            const sv_test *new = now->items[j];
            if (sv_tests_find(before, new->name) || sv_map_find(&taken, new->name) ||
                !is_successor(old, new, &edits))
                continue;
            sv_map_insert(&taken, new->name);
            sv_map_insert(renamed, old->name);
        }
    }
}
