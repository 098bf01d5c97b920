/* The runners, builders and linters that are found without configuration. */
#include <string.h>

#include "scorer/checks/command.h"
#include "scorer/checks/survey.h"

#define PYTHON SV_LANGUAGE_BIT(SV_LANG_PYTHON)
#define TYPESCRIPT SV_LANGUAGE_BIT(SV_LANG_TYPESCRIPT)
#define NODE (SV_LANGUAGE_BIT(SV_LANG_JAVASCRIPT) | TYPESCRIPT)
#define GO SV_LANGUAGE_BIT(SV_LANG_GO)
#define RUST SV_LANGUAGE_BIT(SV_LANG_RUST)

#define MAKEFILES "GNUmakefile makefile Makefile"
#define MYPY_FILES "mypy.ini .mypy.ini setup.cfg pyproject.toml"
#define WORKSPACE "^\\[workspace[].]"
#define RUFF "ruff check --no-fix --output-format concise ."
#define CLIPPY "cargo clippy --offline --message-format short -- -D warnings"
#define CMAKE_DIR ".sentvibe-build"
/* A first target that runs the tests would make a failing test look like a broken build. */
#define FIRST_TARGET_BUILDS                                                                        \
    "\\A(?:(?![\\w$][^:=\\n]*:(?!=)).*\\n)*+(?!(?:all\\s*:.*)?\\b(?:test|check)(?![\\w./-]))"

static int compose_node_tests(const sv_survey *survey, const char *stated SV_UNUSED, char **command,
                              sv_error *err SV_UNUSED)
{
    /* Workspaces have scripts of their own. */
    if (survey->package ? cJSON_HasObjectItem(survey->package, "workspaces")
                        : *survey->directory != 0)
        return 0;
    for (size_t i = 0; i < survey->tests.count && !*command; i++) {
        const char *path = survey->tests.items[i];
        if (sv_globs_match("*.js *.mjs *.cjs", path) && sv_survey_finds(survey, path, "node:test"))
            *command = sv_strdup("node --test");
    }
    return 0;
}

/* The linters that were taken out of the test script, but for those of the lint script. */
static int compose_script_linters(const sv_survey *survey, const char *stated SV_UNUSED,
                                  char **command, sv_error *err SV_UNUSED)
{
    SV_AUTO(sv_strings) known = {0};
    SV_AUTO(sv_strings) linters = {0};
    SV_AUTO(sv_buf) all = {0};
    sv_rewrite rewrite = {.scripts = sv_survey_scripts(survey), .linters = &known};
    free(sv_command_rewrite("npm run lint; npm run typecheck", &rewrite));
    rewrite.linters = &linters;
    free(sv_command_rewrite("npm test; npm run test:integration", &rewrite));
    for (size_t i = 0; i < linters.count; i++) {
        if (!sv_strings_contain(&known, linters.items[i]))
            sv_buf_printf(&all, "%s%s", all.size ? " && " : "", linters.items[i]);
        sv_strings_add(&known, linters.items[i]);
    }
    if (all.size)
        *command = sv_buf_steal(&all);
    return 0;
}

/* Unless the test script says how the project runs it. */
static int compose_eslint(const sv_survey *survey, const char *stated, char **command,
                          sv_error *err)
{
    SV_AUTO_FREE char *linters = NULL;
    if (compose_script_linters(survey, stated, &linters, err) < 0)
        return -1;
    if (!linters || !strstr(linters, "eslint"))
        *command = sv_strdup("eslint .");
    return 0;
}

/* Settings that name no files leave that to the command line. */
static int compose_mypy(const sv_survey *survey, const char *stated SV_UNUSED, char **command,
                        sv_error *err SV_UNUSED)
{
    static const char names_files[] =
        "^\\[(?:tool\\.)?mypy\\].*\\R(?:(?!\\[).*\\R)*?(?:files|packages|modules) *=";
    if (sv_survey_has_any(survey, MYPY_FILES, names_files))
        *command = sv_strdup("mypy");
    else
        *command = sv_strdup(sv_survey_has(survey, "src") ? "mypy src" : "mypy .");
    return 0;
}

/* clang-format off */
const sv_runner sv_runners[] = {
    {SV_CHECK_BUILD, "c", SV_LANGUAGES_C, .markers = "Makefile.am",
     .command = "(test -f configure || autoreconf -i) && (test -f Makefile || ./configure) && make"},
    {SV_CHECK_BUILD, "c", SV_LANGUAGES_C, .markers = "CMakeLists.txt",
     .command = "cmake -S . -B " CMAKE_DIR " && cmake --build " CMAKE_DIR},
    {SV_CHECK_BUILD, "c", SV_LANGUAGES_C, .markers = MAKEFILES, .content = FIRST_TARGET_BUILDS,
     .command = "make"},
    {SV_CHECK_BUILD, "go", GO, .shallow = true, .markers = "go.mod", .command = "go build ./..."},
    {SV_CHECK_BUILD, "rust", RUST, .markers = "Cargo.toml", .content = WORKSPACE,
     .command = "cargo build --offline --workspace"},
    {SV_CHECK_BUILD, "rust", RUST, .shallow = true, .markers = "Cargo.toml",
     .command = "cargo build --offline"},
    {SV_CHECK_BUILD, "node", TYPESCRIPT, .script = "build", .command = "npm run build"},

    {SV_CHECK_UNIT, "python", PYTHON, .shallow = true, .compose = sv_python_compose_tests},
    {SV_CHECK_UNIT, "node", NODE, .shallow = true, .script = "test", .command = "npm test"},
    {SV_CHECK_UNIT, "node", NODE, .compose = compose_node_tests},
    {SV_CHECK_UNIT, "go", GO, .shallow = true, .markers = "go.mod", .command = "go test ./..."},
    {SV_CHECK_UNIT, "rust", RUST, .markers = "Cargo.toml", .content = WORKSPACE,
     .command = "cargo test --offline --workspace"},
    {SV_CHECK_UNIT, "rust", RUST, .shallow = true, .markers = "Cargo.toml",
     .command = "cargo test --offline"},
    {SV_CHECK_UNIT, "c", SV_LANGUAGES_C, .markers = "Makefile.am", .command = "make -k check"},
    {SV_CHECK_UNIT, "c", SV_LANGUAGES_C, .markers = "CMakeLists.txt",
     .content = "(?i)enable_testing|include\\s*\\(\\s*CTest",
     .command = "cd " CMAKE_DIR " && ctest --output-on-failure"},
    {SV_CHECK_UNIT, "c", SV_LANGUAGES_C, .markers = MAKEFILES, .content = "^test\\s*:",
     .command = "make -k test"},
    {SV_CHECK_UNIT, "c", SV_LANGUAGES_C, .markers = MAKEFILES, .content = "^check\\s*:",
     .command = "make -k check"},
    {SV_CHECK_UNIT, "any", .last_resort = true, .shallow = true, .script = "test",
     .command = "npm test"},
    {SV_CHECK_UNIT, "any", .last_resort = true, .markers = MAKEFILES, .content = "^test\\s*:",
     .command = "make -k test"},
    {SV_CHECK_UNIT, "any", .last_resort = true, .markers = MAKEFILES, .content = "^check\\s*:",
     .command = "make -k check"},
    {SV_CHECK_UNIT, "any", .last_resort = true, .among_tests = true, .markers = MAKEFILES,
     .content = "^\\t[@-]*\\./", .command = "make -k"},

    {SV_CHECK_INTEGRATION, "node", NODE, .shallow = true, .script = "test:integration",
     .command = "npm run test:integration"},

    {SV_CHECK_LINT, "node", NODE, .script = "lint", .command = "npm run lint"},
    {SV_CHECK_LINT, "scripts", NODE, .shallow = true, .script = "test",
     .compose = compose_script_linters},
    {SV_CHECK_LINT, "node", NODE, .compose = compose_eslint,
     .markers = "eslint.config.js eslint.config.mjs eslint.config.cjs eslint.config.ts .eslintrc "
                ".eslintrc.js .eslintrc.cjs .eslintrc.json .eslintrc.yml .eslintrc.yaml"},
    {SV_CHECK_LINT, "python", PYTHON, .markers = "ruff.toml .ruff.toml", .command = RUFF},
    {SV_CHECK_LINT, "python", PYTHON, .markers = "pyproject.toml", .content = "^\\[tool\\.ruff",
     .command = RUFF},
    {SV_CHECK_LINT, "python", PYTHON, .markers = ".flake8 setup.cfg tox.ini",
     .content = "^\\[flake8\\]", .command = "flake8 --extend-exclude .venv,venv"},
    {SV_CHECK_LINT, "go", GO, .shallow = true, .command = "golangci-lint run",
     .markers = ".golangci.yml .golangci.yaml .golangci.toml .golangci.json"},
    {SV_CHECK_LINT, "go", GO, .shallow = true, .command = "go vet ./...", .program = "go",
     .markers = ".golangci.yml .golangci.yaml .golangci.toml .golangci.json"},
    {SV_CHECK_LINT, "go", GO, .shallow = true, .markers = MAKEFILES,
     .content = "(?:\\bgo|GO\\)) vet\\b", .command = "go vet ./...", .program = "go"},
    {SV_CHECK_LINT, "rust", RUST, .markers = "clippy.toml .clippy.toml", .command = CLIPPY,
     .program = "cargo-clippy"},
    {SV_CHECK_LINT, "rust", RUST, .markers = "Cargo.toml", .content = "^\\[.*lints\\.clippy\\]",
     .command = CLIPPY, .program = "cargo-clippy"},

    {SV_CHECK_TYPES, "node", NODE, .script = "typecheck", .command = "npm run typecheck"},
    {SV_CHECK_TYPES, "node", TYPESCRIPT, .shallow = true, .markers = "tsconfig.json",
     .command = "tsc --noEmit"},
    {SV_CHECK_TYPES, "python", PYTHON, .markers = MYPY_FILES, .content = "^\\[(?:tool\\.)?mypy\\]",
     .compose = compose_mypy},
    {SV_CHECK_TYPES, "python", PYTHON, .markers = "pyrightconfig.json", .command = "pyright"},
    {SV_CHECK_TYPES, "python", PYTHON, .markers = "pyproject.toml",
     .content = "^\\[tool\\.pyright\\]", .command = "pyright"},
};
/* clang-format on */

const size_t sv_runner_count = SV_COUNT(sv_runners);
