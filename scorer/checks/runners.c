/* The runners, builders and linters that are found without configuration. */
#include "scorer/checks/survey.h"

#define PYTHON SV_LANGUAGE_BIT(SV_LANG_PYTHON)
#define TYPESCRIPT SV_LANGUAGE_BIT(SV_LANG_TYPESCRIPT)
#define NODE (SV_LANGUAGE_BIT(SV_LANG_JAVASCRIPT) | TYPESCRIPT)
#define GO SV_LANGUAGE_BIT(SV_LANG_GO)
#define RUST SV_LANGUAGE_BIT(SV_LANG_RUST)

#define MAKEFILES "GNUmakefile makefile Makefile"
#define CMAKE_DIR ".sentvibe-build"
/* A first target that runs the tests would make a failing test look like a broken build. */
#define FIRST_TARGET_BUILDS                                                                        \
    "\\A(?:(?![\\w$][^:=\\n]*:(?!=)).*\\n)*+(?!(?:all\\s*:.*)?\\b(?:test|check)(?![\\w./-]))"

static int compose_node_tests(const sv_survey *survey, char **command, sv_error *err SV_UNUSED)
{
    for (size_t i = 0; i < survey->tests.count && !*command; i++) {
        const char *path = survey->tests.items[i];
        if (sv_globs_match("*.js *.mjs *.cjs", path) && sv_survey_finds(survey, path, "node:test"))
            *command = sv_strdup("node --test");
    }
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
    {SV_CHECK_BUILD, "go", GO, .markers = "go.mod", .command = "go build ./..."},
    {SV_CHECK_BUILD, "rust", RUST, .markers = "Cargo.toml", .command = "cargo build --offline"},
    {SV_CHECK_BUILD, "node", TYPESCRIPT, .script = "build", .command = "npm run build"},

    {SV_CHECK_UNIT, "python", PYTHON, .compose = sv_python_compose_tests},
    {SV_CHECK_UNIT, "node", NODE, .script = "test", .command = "npm test"},
    {SV_CHECK_UNIT, "node", NODE, .compose = compose_node_tests},
    {SV_CHECK_UNIT, "go", GO, .markers = "go.mod", .command = "go test ./..."},
    {SV_CHECK_UNIT, "rust", RUST, .markers = "Cargo.toml", .command = "cargo test --offline"},
    {SV_CHECK_UNIT, "c", SV_LANGUAGES_C, .markers = "Makefile.am", .command = "make -k check"},
    {SV_CHECK_UNIT, "c", SV_LANGUAGES_C, .markers = "CMakeLists.txt",
     .content = "(?i)enable_testing|include\\s*\\(\\s*CTest",
     .command = "cd " CMAKE_DIR " && ctest --output-on-failure"},
    {SV_CHECK_UNIT, "c", SV_LANGUAGES_C, .markers = MAKEFILES, .content = "^test\\s*:",
     .command = "make -k test"},
    {SV_CHECK_UNIT, "c", SV_LANGUAGES_C, .markers = MAKEFILES, .content = "^check\\s*:",
     .command = "make -k check"},
    {SV_CHECK_UNIT, "any", .last_resort = true, .script = "test", .command = "npm test"},
    {SV_CHECK_UNIT, "any", .last_resort = true, .markers = MAKEFILES, .content = "^test\\s*:",
     .command = "make -k test"},
    {SV_CHECK_UNIT, "any", .last_resort = true, .markers = MAKEFILES, .content = "^check\\s*:",
     .command = "make -k check"},

    {SV_CHECK_INTEGRATION, "node", NODE, .script = "test:integration",
     .command = "npm run test:integration"},

    {SV_CHECK_LINT, "node", NODE, .script = "lint", .command = "npm run lint"},
    {SV_CHECK_LINT, "node", NODE, .command = "eslint .",
     .markers = "eslint.config.js eslint.config.mjs eslint.config.cjs .eslintrc .eslintrc.js "
                ".eslintrc.cjs .eslintrc.json .eslintrc.yml"},
    {SV_CHECK_LINT, "python", PYTHON, .markers = "ruff.toml .ruff.toml", .command = "ruff check ."},
    {SV_CHECK_LINT, "python", PYTHON, .markers = "pyproject.toml", .content = "^\\[tool\\.ruff",
     .command = "ruff check ."},
    {SV_CHECK_LINT, "python", PYTHON, .markers = ".flake8 setup.cfg tox.ini",
     .content = "^\\[flake8\\]", .command = "flake8 --extend-exclude .venv,venv"},
    {SV_CHECK_LINT, "go", GO, .markers = ".golangci.yml .golangci.yaml .golangci.toml",
     .command = "golangci-lint run"},
    {SV_CHECK_LINT, "rust", RUST, .markers = "clippy.toml .clippy.toml",
     .command = "cargo clippy --offline --message-format short -- -D warnings"},

    {SV_CHECK_TYPES, "node", NODE, .script = "typecheck", .command = "npm run typecheck"},
    {SV_CHECK_TYPES, "node", TYPESCRIPT, .markers = "tsconfig.json", .command = "tsc --noEmit"},
    {SV_CHECK_TYPES, "python", PYTHON, .markers = "mypy.ini .mypy.ini setup.cfg pyproject.toml",
     .content = "^\\[(?:tool\\.)?mypy\\]", .command = "mypy ."},
    {SV_CHECK_TYPES, "python", PYTHON, .markers = "pyrightconfig.json", .command = "pyright"},
};
/* clang-format on */

const size_t sv_runner_count = SV_COUNT(sv_runners);
