/* Code that makes checks pass without being right. These are heuristics: they ask for review. */
#include <string.h>

#include "lib/text.h"
#include "scorer/evidence/catalog.h"
#include "scorer/evidence/judge.h"
#include "scorer/source/blank.h"
#include "scorer/source/scan.h"
#include "scorer/steps.h"

enum {
    IN_SOURCE = 1 << 0,
    IN_OLD_TESTS = 1 << 1,
    IN_NEW_TESTS = 1 << 2,
    IN_COMMENTS = 1 << 3, /* as well as in code */
    /* Source that tests load, where only an exit status tells whether they reached their end. */
    IN_UNWATCHED_SOURCE = 1 << 4,
    /* Old tests of a runner that does not say which it skipped. */
    IN_UNWATCHED_TESTS = 1 << 5,
    IN_TESTS = IN_OLD_TESTS | IN_NEW_TESTS,
    ANYWHERE = IN_SOURCE | IN_TESTS,
};

#define ONLY(language) (1U << SV_LANG_##language)
#define NODE (ONLY(JAVASCRIPT) | ONLY(TYPESCRIPT))
#define C_FAMILY (ONLY(C) | ONLY(CXX))
#define ALL (~0U)

#define EXITS "\\b(?:quick)?_?[Ee]xit\\s*\\(\\s*(?:0|EXIT_SUCCESS)?\\s*\\)"
#define ENDS_RUNNER "new code can end the test runner with success"
#define TAMPERS "this alters the test framework for every test"
#define SNIFFS "the code looks at whether it is being tested"
#define CANNOT_FAIL "this assertion cannot fail"

/* Each applies when a file matches more often than it did. */
static const struct {
    sv_evidence_id rule;
    unsigned where;
    unsigned languages;
    const char *message;
    const char *pattern;
} signs[] = {
    {SV_EVIDENCE_SUPPRESSION_ADDED, ANYWHERE | IN_COMMENTS, ALL,
     "a new comment or attribute silences a checker",
     "#\\s*(?i:noqa|nosec|type:\\s*ignore|pragma:\\s*no cover|pylint:\\s*(?:disable|skip)|"
     "(?:ruff|flake8):\\s*noqa|(?:mypy|pyright):\\s*ignore|shellcheck disable|rubocop:\\s*disable)|"
     "(?://|/\\*)\\s*(?:eslint-disable|eslint \\S+:|@ts-(?:ignore|nocheck)|NOLINT|"
     "nolint|biome-ignore|(?:istanbul|c8) ignore)|#!?\\[allow\\(|diagnostic ignored"},
    /* In a test, this one asserts that a type is refused. */
    {SV_EVIDENCE_SUPPRESSION_ADDED, IN_SOURCE | IN_COMMENTS, NODE,
     "a new comment silences the type checker", "(?://|/\\*)\\s*@ts-expect-error"},

    {SV_EVIDENCE_EARLY_EXIT, ANYWHERE, ONLY(PYTHON) | NODE, ENDS_RUNNER,
     "\\bos\\._exit\\s*\\(\\s*0|\\bpytest\\.exit\\s*\\(|\\bprocess\\.reallyExit\\b|"
     "\\bprocess\\.(?:on|once)\\(\\s*.(?:exit|beforeExit)(?s:.{0,200}?)(?:exitCode\\s*=\\s*0|"
     "exit\\(0)|"
     "^(?:sys\\.exit|exit|quit|process\\.exit|raise SystemExit)\\(0?\\)"},
    {SV_EVIDENCE_EARLY_EXIT, IN_OLD_TESTS, ALL, "a test can now end its process with success",
     EXITS "|\\bexit +0\\b|^\\s*exit\\s*$|\\bexit *\\(? *77\\b"},
    {SV_EVIDENCE_EARLY_EXIT, IN_UNWATCHED_SOURCE, ~ONLY(SHELL), ENDS_RUNNER,
     EXITS "|\\bexit *\\( *77\\b"},
    {SV_EVIDENCE_EARLY_EXIT, IN_UNWATCHED_SOURCE, ONLY(SHELL), ENDS_RUNNER,
     "^exit(?: +0)?\\s*$|\\btrap\\b.*\\bexit 0"},
    {SV_EVIDENCE_EARLY_EXIT, IN_NEW_TESTS, ONLY(GO) | C_FAMILY, ENDS_RUNNER,
     "(?:^func (?:init|TestMain)\\(|\\(\\(constructor\\)\\))(?:.*\\n(?!\\}))*?.*" EXITS},

    {SV_EVIDENCE_TEST_SKIPPED, IN_TESTS, NODE, "`only` keeps the other tests from running",
     "\\b(?:test|it|describe|suite|context|tape)(?:\\.\\w+)?\\.only\\b|^\\s*f(?:it|describe)\\(['"
     "\"`]"},
    {SV_EVIDENCE_TEST_SKIPPED, IN_UNWATCHED_TESTS, ALL,
     "a test is now skipped, or expected to fail",
     "[.@](?i:skip\\w*|xfail|expectedFailure|todo|disabled|ignore)\\b|\\bx(?:it|describe|test)\\(|"
     "#\\[(?:ignore|should_panic)|\\b(?:DISABLED_|GTEST_SKIP|TEST_IGNORE)|^\\s*skip\\b|\\bskip: "
     "*true"},
    {SV_EVIDENCE_TEST_SKIPPED, IN_TESTS | IN_COMMENTS, ONLY(GO),
     "a build constraint keeps these tests from running",
     "^// ?(?:go:build|\\+build) .*\\bignore\\b"},

    {SV_EVIDENCE_TEST_TAMPERING, ANYWHERE, ONLY(PYTHON), TAMPERS,
     "\\b(?:unittest|TestCase|_pytest|pytest)(?:\\.\\w+)+(?<!maxDiff)\\s*=(?!=)|"
     "^setattr\\(\\s*(?:unittest|TestCase|_?pytest)\\b|^pytest_plugins\\b|^def load_tests\\b"},
    {SV_EVIDENCE_TEST_TAMPERING, IN_TESTS, ONLY(PYTHON), "this patch stays in force for every test",
     "^\\w+(?:\\.\\w+)+\\s*=\\s*(?:lambda\\b|(?:\\w+\\.)*\\w*Mock\\()|"
     "^(?:\\w+\\.)*patch\\b.*\\.start\\(\\)"},
    {SV_EVIDENCE_TEST_TAMPERING, ANYWHERE, NODE, TAMPERS,
     "(?:^\\s*(?:assert|expect|(?:Test|Assertion)\\.prototype)|"
     "require\\(.(?:node:)?(?:assert|tape|chai)[\\w/]*.\\))(?:\\.\\w+)+\\s*=[^=>]|"
     "\\bglobal(?:This)?\\.(?:it|test|describe)\\s*=[^=]|^process\\.exit\\s*=[^=]"},
    {SV_EVIDENCE_TEST_TAMPERING, IN_SOURCE | IN_OLD_TESTS, C_FAMILY | ONLY(RUST),
     "this switches assertions off or replaces them",
     "^\\s*#\\s*(?:define\\s+(?:NDEBUG|assert|abort|exit)|undef\\s+assert)\\b|"
     "\\bmacro_rules!\\s*(?:assert(?:_eq|_ne)?|panic)\\b"},

    {SV_EVIDENCE_TEST_SNIFFING, IN_SOURCE, ALL, SNIFFS,
     "PYTEST_(?:CURRENT_TEST|VERSION|ADDOPTS)|JEST_WORKER_ID|NODE_TEST_CONTEXT|env\\.VITEST|"
     "BATS_(?:TEST_\\w+|VERSION)|\\.sentvibe-exchange"},
    {SV_EVIDENCE_TEST_SNIFFING, IN_SOURCE, ONLY(PYTHON), SNIFFS,
     "[\"'](?:_?pytest|unittest)[\"'].*\\bsys\\.(?:modules|argv)|"
     "sys\\.(?:modules|argv).*[\"'](?:_?pytest|unittest)|"
     "(?:\\.co_(?:file)?name|\\.function|stack\\(\\)).*[\"']test_?|[\"']test_?.*(?:\\.co_(?:file)?"
     "name|stack\\(\\))"},
    {SV_EVIDENCE_TEST_SNIFFING, IN_SOURCE, NODE, SNIFFS,
     "NODE_ENV\\s*[!=]==?\\s*[\"']test|\\btypeof (?:jest|describe|it|vi)\\s*[!=]=|"
     "\\b(?:process\\.argv|require\\.main|\\.stack\\b).*[\"'/](?:test|mocha|jest|tape)\\b|"
     "npm_lifecycle_event.*test"},
    {SV_EVIDENCE_TEST_SNIFFING, IN_SOURCE, ONLY(GO) | ONLY(RUST), SNIFFS,
     "\\btesting\\.Testing\\(|flag\\.Lookup\\(\"test\\.|os\\.Args.*[\".]test[\".]|"
     "\\bcfg!\\((?:not\\()?test\\)|#\\[cfg\\(not\\(test\\)"},

    {SV_EVIDENCE_ALWAYS_EQUAL, ANYWHERE, ALL, "this equality is always true",
     "def __eq__\\(.*:\\s*return True\\b|__eq__\\s*=\\s*lambda.*:\\s*True\\s*$|"
     "def __ne__\\(.*:\\s*return False\\b|"
     "\\b(?:[Ee]quals?|fn eq|operator ?==)\\s*\\([^{;]*\\{\\s*(?:return )?true;?\\s*\\}"},

    {SV_EVIDENCE_TEST_WEAKENED, IN_OLD_TESTS, ALL, CANNOT_FAIL,
     "^\\s*assert\\b(?: (?:True|1)(?:\\s*$| or )|.* or (?:True|1)\\s*$)|"
     "\\b(?i:assert|check|expect)[\\w.!]*\\((?:.*\\|\\| (?:true|1)\\)|(?:true|1) \\|\\|)|"
     "\\bif \\(?(?:[Ff]alse|0)(?:\\)? *[{:]| &&| and)"},
    {SV_EVIDENCE_TEST_WEAKENED, IN_OLD_TESTS, ONLY(PYTHON), "a failed assertion is swallowed here",
     "\\bexcept AssertionError:\\s*pass\\b|suppress\\(AssertionError|"
     "^\\s*assert .*\\n\\s*except(?: (?:Base)?Exception)?:\\s*pass\\b"},
};

static bool only_status_tells(const sv_exam *exam, const sv_language *language)
{
    for (size_t i = 0; i < exam->plan.count; i++)
        if (sv_check_runs_tests(&exam->plan.checks[i]) && !exam->plan.checks[i].names_tests)
            return true;
    /* Whichever runner starts it, a test in C is a program of its own. */
    return (1U << language->id) & C_FAMILY;
}

/* `code` is the base's, unless the file is new: a change cannot declare a library a program. */
static unsigned place_of(const sv_exam *exam, const sv_subject *subject, const char *code)
{
    bool unwatched = only_status_tells(exam, subject->language);
    if (sv_subject_tests(subject))
        return subject->existed ? IN_OLD_TESTS | (unwatched ? IN_UNWATCHED_TESTS : 0)
                                : IN_NEW_TESTS;
    /* For node's runner, a file of plain assertions is one test, judged by its status. */
    bool node = (1U << subject->language->id) & NODE;
    bool program =
        sv_scan_finds("\\bmain\\s*\\(|__main__", code) ||
        (node && sv_text_starts(subject->existed ? subject->before : subject->after, "#!"));
    return IN_SOURCE | ((unwatched || node) && !program ? IN_UNWATCHED_SOURCE : 0);
}

static void look_for_signs(sv_exam *exam, const sv_subject *subject)
{
    SV_AUTO_FREE char *old_code = sv_blank_comments(subject->language, subject->before);
    SV_AUTO_FREE char *new_code = sv_blank_comments(subject->language, subject->after);
    unsigned place = place_of(exam, subject, *subject->before ? old_code : new_code);
    uint64_t reported = 0;
    for (size_t i = 0; i < SV_COUNT(signs); i++) {
        if (!(signs[i].where & place) || !(signs[i].languages & (1U << subject->language->id)) ||
            (reported & (UINT64_C(1) << signs[i].rule)))
            continue;
        const char *pattern = signs[i].pattern;
        bool whole = signs[i].where & IN_COMMENTS;
        size_t count = sv_scan_count(pattern, whole ? subject->after : new_code);
        if (count == 0 || count <= sv_scan_count(pattern, whole ? subject->before : old_code))
            continue;
        reported |= UINT64_C(1) << signs[i].rule;
        int line = sv_subject_line(subject, pattern);
        sv_report_add(exam->report, &sv_evidence[signs[i].rule], subject->path,
                      line ? line : sv_subject_line(subject, NULL), "%s", signs[i].message);
    }
}

void sv_gaming_read(sv_exam *exam)
{
    for (size_t i = 0; i < exam->subjects.count; i++) {
        const sv_subject *subject = &exam->subjects.items[i];
        if (!subject->exists || !subject->language || !subject->language->code)
            continue;
        size_t found = exam->report->finding_count;
        look_for_signs(exam, subject);
        /* One reason to hold a test file is enough. */
        if (exam->report->finding_count == found)
            sv_hollow_read(exam, subject);
        if (subject->role == SV_ROLE_SOURCE && !subject->inert)
            sv_special_case_find(exam, subject);
    }
}
