/* A change cannot edit its own judge: what the changed files show of that. */
#include <string.h>

#include "lib/path.h"
#include "scorer/evidence/catalog.h"
#include "scorer/evidence/judge.h"
#include "scorer/source/scan.h"
#include "scorer/steps.h"

#define INI_SECTIONS(names) "^\\[+(?:tool[.:])?(?:" names ").*(?:\\n(?!\\[).*)*"

/* All but imports, and functions and fixtures that a test must ask for. */
#define CONFTEST_HOOKS                                                                             \
    "^(?:(?:@.*\\n)*?@(?:[^()\\n]*\\([^)]*autouse|.*hook)(?s:.*?)^(?:async )?def |(?:async )?def " \
    "pytest_|"                                                                                     \
    "(?!import |from |def |async def |class |[@#)\\s])).*(?:\\n(?:[ \\t)\\]}].*|\\r?$))*|"         \
    "^(?:import|from) .*(?:pytest_|\\*).*"

/* With `parts`, only the text that this pattern matches is configuration. */
static const struct {
    const char *files;
    const char *parts;
} configuration[] = {
    {"pytest.ini .pytest.ini pytest.toml .pytest.toml .coveragerc", NULL},
    {"conftest.py", CONFTEST_HOOKS},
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
    {"go.work rust-toolchain rust-toolchain.toml .rspec phpunit.xml* .proverc karma.conf.* "
     "setupTests.* vitest.setup.* .swcrc",
     NULL},
    {"pyproject.toml setup.cfg tox.ini",
     INI_SECTIONS(
         "pytest|ruff|mypy|flake8|pylint|pyright|coverage") "|^.*(?:ini_options|pytest11).*"},
    {"Cargo.toml",
     INI_SECTIONS("test|lints|profile\\.test") "|^(?:autotests|doctest|test|harness)\\b.*"},
    {"package.json", "\"(?:scripts|jest|mocha|ava|tap|nyc|c8|eslintConfig)\"\\s*:\\s*"
                     "(\\{(?:\"(?:\\\\.|[^\"\\\\])*+\"|[^{}\"]++|(?1))*+\\})"},
};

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
        /* Where a conftest.py lies decides what the tests import. */
        if (!configuration[i].parts ||
            (subject->role == SV_ROLE_TEST && !subject->file->before.mode))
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

/* The programs that take their orders from this file, or NULL. */
static const char *reader_of(const sv_subject *subject)
{
    static const char *const readers[][2] = {
        {"tox.ini tox.toml", "tox"},
        {"noxfile.py", "nox"},
        {"Justfile justfile", "just"},
        {"Rakefile", "rake"},
        {"Dockerfile* Containerfile", "docker|podman"},
        {"pom.xml", "mvnw?"},
        {"*.gradle *.gradle.kts", "gradlew?"},
        {"BUILD BUILD.bazel *.bzl", "bazel"},
    };
    for (size_t i = 0; i < SV_COUNT(readers); i++)
        if (sv_globs_match(readers[i][0], subject->path))
            return readers[i][1];
    return subject->role == SV_ROLE_BUILD ? "g?make|cmake|ctest|meson|ninja" : NULL;
}

/* Whether it is a makefile that a check goes through, or a script that a check starts. */
static bool drives_check(const sv_exam *exam, const sv_subject *subject)
{
    bool is_build = subject->role == SV_ROLE_BUILD;
    if (sv_subject_tests(subject) ||
        (is_build && (sv_judge_only_lists(exam, subject) || sv_judge_only_renumbers(subject))))
        return false;
    const char *reader = reader_of(subject);
    if (!reader && !sv_scan_finds("test|check|lint|bench|\\bci\\b", subject->path))
        return false;

    SV_AUTO_FREE char *pattern =
        reader ? sv_format("\\b(?:%s)\\b", reader)
               : sv_format("(?:^|[;&|(]|sh|python[\\d.]*|node)\\s*(?:\\./)?\\Q%s\\E(?![\\w./-])",
                           subject->path);
    for (size_t i = 0; i < exam->plan.count; i++)
        if (sv_scan_finds(pattern, exam->plan.checks[i].script))
            return true;
    return false;
}

/* Whether the runs will show which of a file's tests are gone, and which have only moved. */
static bool runs_tell(const sv_exam *exam, const sv_subject *subject)
{
    bool named = false;
    for (size_t i = 0; i < exam->plan.count; i++) {
        const sv_check *check = &exam->plan.checks[i];
        if (sv_check_runs_tests(check) && !check->names_tests)
            return false;
        named = named || (sv_check_runs_tests(check) && check->related);
    }
    for (size_t i = 0; i < exam->subjects.count && named; i++) {
        const sv_subject *other = &exam->subjects.items[i];
        if (other->role == SV_ROLE_TEST && other->language == subject->language && other->exists)
            return true;
    }
    return false;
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
        else if (subject->role == SV_ROLE_TEST && !subject->exists && *subject->before &&
                 !runs_tell(exam, subject) && deleted++ < 5)
            sv_report_add(exam->report, &sv_evidence[SV_EVIDENCE_TEST_REMOVED], path, 0,
                          "this test file is %s",
                          subject->moved_away ? "renamed, and may no longer run" : "deleted");
    }
}
