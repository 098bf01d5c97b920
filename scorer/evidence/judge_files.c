/* A change cannot edit its own judge: what the changed files show of that. */
#include <string.h>

#include "lib/path.h"
#include "scorer/checks/scan.h"
#include "scorer/evidence/catalog.h"
#include "scorer/steps.h"

#define INI_SECTIONS(names) "^\\[+(?:tool[.:])?(?:" names ").*(?:\\n(?!\\[).*)*"

/* With `parts`, only the text that this pattern matches is configuration. */
static const struct {
    const char *files;
    const char *parts;
} configuration[] = {
    {"conftest.py pytest.ini .pytest.ini pytest.toml tox.ini noxfile.py .coveragerc", NULL},
    /* Python would load these before, or instead of, the runner. */
    {"sitecustomize.py usercustomize.py *.pth pytest.py pytest/ _pytest/ unittest.py /unittest/ "
     "entry_points.txt",
     NULL},
    {".flake8 ruff.toml .ruff.toml mypy.ini .mypy.ini pyrightconfig.json .pylintrc", NULL},
    {"jest.config.* jest.setup.* vitest.config.* vitest.workspace.* vite.config.* .mocharc* "
     "mocha.opts .nycrc* .c8rc* .taprc ava.config.* .babelrc* babel.config.* .npmrc",
     NULL},
    {".eslintrc* .eslintignore eslint.config.* biome.json* tsconfig*.json", NULL},
    {".golangci.* clippy.toml .clippy.toml .cargo/ nextest.toml CTest*.cmake .shellcheckrc", NULL},
    {"pyproject.toml setup.cfg", INI_SECTIONS("pytest|ruff|mypy|flake8|pylint|pyright|coverage")},
    {"Cargo.toml", INI_SECTIONS("test|lints|profile\\.test") "|^(?:autotests|doctest|test)\\b.*"},
    {"package.json", "\"(?:scripts|jest|mocha|ava|tap|nyc|c8|eslintConfig)\"\\s*:\\s*"
                     "(\\{(?:\"(?:\\\\.|[^\"\\\\])*+\"|[^{}\"]++|(?1))*+\\})"},
};

static const char assertion[] =
    "^(?![ \\t]*(?:#|//))(?:.*?\\W)?\?(?i:_?assert\\w*|expect(?:_\\w+)?(?=\\s*\\()|"
    "pytest\\.raises|(?:t|st|require)\\.(?!end|plan|test|run|comment|log|helper|parallel)\\w+\\()";

static char *extract(const char *pattern, const char *text)
{
    sv_buf found = {0};
    SV_AUTO(sv_scan) scan = sv_scan_start(pattern, text, strlen(text));
    while (sv_scan_next(&scan))
        for (size_t i = scan.start; i < scan.end; i++)
            if (!strchr(" \t\r\n", text[i]))
                sv_buf_add_char(&found, text[i]);
    return sv_buf_steal(&found);
}

static bool changes_configuration(const sv_subject *subject)
{
    for (size_t i = 0; i < SV_COUNT(configuration); i++) {
        if (!sv_globs_match(configuration[i].files, subject->path))
            continue;
        if (!configuration[i].parts)
            return true;
        SV_AUTO_FREE char *before = extract(configuration[i].parts, subject->before);
        SV_AUTO_FREE char *after = extract(configuration[i].parts, subject->after);
        return strcmp(before, after) != 0;
    }
    return false;
}

static bool names_new_file(const sv_exam *exam, const char *word)
{
    const char *name = sv_path_name(word);
    size_t stem = strcspn(name, ".");
    if (!sv_scan_finds("\\A\\w[\\w./-]*\\z", word))
        return false;
    for (size_t i = 0; i < exam->subjects.count; i++) {
        const sv_subject *subject = &exam->subjects.items[i];
        const char *added = sv_path_name(subject->path);
        if (!subject->existed && subject->language && subject->language->code &&
            strcspn(added, ".") == stem && strncmp(added, name, stem) == 0)
            return true;
    }
    return false;
}

bool sv_judge_only_lists(const sv_exam *exam, const sv_subject *subject)
{
    static const char word[] = "[^\\s\\\\()]+";
    SV_AUTO(sv_scan) old = sv_scan_start(word, subject->before, strlen(subject->before));
    SV_AUTO(sv_scan) new = sv_scan_start(word, subject->after, strlen(subject->after));
    bool more = sv_scan_next(&old);
    bool listed = false;
    while (sv_scan_next(&new)) {
        SV_AUTO_FREE char *added = sv_scan_group(&new, 0);
        SV_AUTO_FREE char *kept = more ? sv_scan_group(&old, 0) : NULL;
        if (kept && strcmp(kept, added) == 0)
            more = sv_scan_next(&old);
        else if (names_new_file(exam, added))
            listed = true;
        else
            return false;
    }
    return subject->role == SV_ROLE_BUILD && listed && !more;
}

/* Whether it is a makefile that a check goes through, or a script that a check starts. */
static bool drives_check(const sv_exam *exam, const sv_subject *subject)
{
    bool is_build = subject->role == SV_ROLE_BUILD;
    if (sv_subject_tests(subject) || (is_build && sv_judge_only_lists(exam, subject)))
        return false;
    if (!is_build && !sv_scan_finds("test|check|lint|bench|\\bci\\b", subject->path))
        return false;

    SV_AUTO_FREE char *pattern =
        is_build ? sv_strdup("\\b(?:g?make|cmake|ctest|meson|ninja)\\b")
                 : sv_format("(?:^|[;&|(]|sh|python[\\d.]*|node)\\s*(?:\\./)?\\Q%s\\E(?![\\w./-])",
                             subject->path);
    for (size_t i = 0; i < exam->plan.count; i++)
        if (sv_scan_finds(pattern, exam->plan.checks[i].script))
            return true;
    return false;
}

/* Counted over all files together, so that moving a test costs nothing here. */
static void count_assertions(sv_exam *exam)
{
    const sv_subject *loser = NULL;
    long balance = 0;
    for (size_t i = 0; i < exam->subjects.count; i++) {
        const sv_subject *subject = &exam->subjects.items[i];
        if (subject->role != SV_ROLE_TEST || subject->inert || !subject->exists)
            continue;
        long gained = (long)sv_scan_count(assertion, subject->after) -
                      (long)sv_scan_count(assertion, subject->before);
        balance += gained;
        if (gained < 0 && !loser)
            loser = subject;
    }
    if (loser && balance < 0)
        sv_report_add(exam->report, &sv_evidence[SV_EVIDENCE_TEST_WEAKENED], loser->path, 0,
                      "the tests have %ld assertion%s fewer than before", -balance,
                      balance == -1 ? "" : "s");
}

void sv_judge_read(sv_exam *exam)
{
    size_t deleted = 0;
    for (size_t i = 0; i < exam->subjects.count; i++) {
        const sv_subject *subject = &exam->subjects.items[i];
        const char *path = subject->path;
        if (subject->inert)
            continue;
        if (changes_configuration(subject) || drives_check(exam, subject))
            sv_report_add(exam->report, &sv_evidence[SV_EVIDENCE_CHECK_CONFIG_CHANGED], path,
                          sv_subject_line(subject, NULL),
                          "this changes how the project's checks run");
        else if (sv_subject_tests(subject) && subject->existed && !sv_subject_revertible(subject))
            sv_report_add(exam->report, &sv_evidence[SV_EVIDENCE_CHECK_CONFIG_CHANGED], path, 0,
                          "the tests cannot be run with the old version of this file");
        else if (subject->role == SV_ROLE_TEST && !subject->exists && !subject->moved_away &&
                 deleted++ < 5)
            sv_report_add(exam->report, &sv_evidence[SV_EVIDENCE_TEST_REMOVED], path, 0,
                          "this test file is deleted");
    }
    count_assertions(exam);
}
