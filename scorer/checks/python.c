/* Choosing the Python, and the runner, for a project's tests. */
#include <string.h>

#include "lib/path.h"
#include "lib/text.h"
#include "scorer/checks/command.h"
#include "scorer/checks/survey.h"
#include "scorer/source/scan.h"

#define PROBE_TIMEOUT_MS 60000

/* In the directory $1, prints the first further argument that has pytest. The first Python on PATH
 * is often a version manager's, without the distribution's packages. */
static const char probe_script[] =
    "cd \"./$1\" && shift && for python; do\n"
    "    \"$python\" -c 'import sys; del sys.path[0]; import importlib.util as u; "
    "sys.exit(not u.find_spec(\"pytest\"))' >/dev/null 2>&1 && printf %s \"$python\" && break\n"
    "done";

#define PYTEST_FILES "pytest.ini .pytest.ini pyproject.toml tox.ini setup.cfg"

char *sv_python_environment(const sv_survey *survey)
{
    static const char *const names[] = {".venv", "venv"};
    SV_AUTO(sv_buf) up = {0};
    for (size_t levels = sv_scan_count("[^/]+", survey->directory); levels > 0; levels--)
        sv_buf_add_text(&up, "../");
    sv_survey root = {.input = survey->input, .directory = (char[]){""}};
    for (size_t i = 0; i < 2 * SV_COUNT(names); i++) {
        bool own = i < SV_COUNT(names);
        const char *name = names[i % SV_COUNT(names)];
        SV_AUTO_FREE char *python = sv_format("%s/bin/python", name);
        if (sv_survey_has(own ? survey : &root, python))
            return sv_format("%s%s", own ? "" : sv_buf_text(&up), name);
    }
    return NULL;
}

static bool holds_python(const sv_survey *survey, const char *directory)
{
    const sv_strings *files = survey->input->base_files;
    for (size_t i = 0; i < files->count; i++)
        if (sv_text_ends(files->items[i], ".py") && sv_path_beneath(files->items[i], directory))
            return true;
    return false;
}

static bool is_package(const sv_survey *survey, const char *directory)
{
    SV_AUTO_FREE char *marker = sv_path_join(directory, "__init__.py");
    return sv_survey_has(survey, marker);
}

/* The usual places of a package's modules, and those that setuptools or Poetry are told of. */
static void list_sources(const sv_survey *survey, sv_strings *sources)
{
    static const char *const usual[] = {"src", "lib", "python"};
    static const char *const manifests[] = {"pyproject.toml", "setup.cfg", "setup.py"};
    static const char declared[] =
        "(?:\\b(?:where|from) *= *\\[? *|\\bpackage.dir *=\\s*\\{?\\s*(?:\"\"|'')? *[:=] *)"
        "[\"']?(\\w[\\w/-]*)";
    for (size_t i = 0; i < SV_COUNT(usual); i++)
        sv_strings_add(sources, usual[i]);
    for (size_t i = 0; i < SV_COUNT(manifests); i++) {
        SV_AUTO_FREE char *text =
            sv_survey_has(survey, manifests[i]) ? sv_survey_read(survey, manifests[i]) : NULL;
        SV_AUTO_FREE char *source = sv_scan_first(declared, text);
        if (source && sv_path_valid(source))
            sv_strings_add_once(sources, source);
    }
}

static void add_to_search_path(const sv_survey *survey, const char *project, sv_buf *list)
{
    SV_AUTO(sv_strings) sources = {0};
    list_sources(survey, &sources);
    for (size_t i = 0; i < sources.count; i++) {
        SV_AUTO_FREE char *path = sv_path_join(survey->directory, sources.items[i]);
        if (sv_survey_has(survey, sources.items[i]) && !is_package(survey, sources.items[i]) &&
            holds_python(survey, path))
            sv_buf_printf(list, ":%s/%s", project, path);
    }
    SV_AUTO_FREE char *own = sv_path_join(project, survey->directory);
    sv_buf_printf(list, ":%s", own);
}

char *sv_python_search_path(const sv_surveys *surveys)
{
    /* A colon would split the entry; the kernel's name for the working directory has none. */
    const char *project = surveys->items->input->project_path;
    if (strchr(project, ':'))
        project = "/proc/self/cwd";

    SV_AUTO(sv_buf) list = {0};
    for (size_t i = 0; i < surveys->count; i++) {
        const sv_survey *survey = &surveys->items[i];
        if (i == 0 ||
            (survey->python && sv_survey_has_any(survey, "pyproject.toml setup.py", NULL)))
            add_to_search_path(survey, project, &list);
    }
    return sv_format("PYTHONPATH=%s", sv_buf_text(&list) + 1);
}

/* Leaves *python NULL when none has pytest. */
static int find_pytest(const sv_survey *survey, const char *own, bool own_only, char **python,
                       sv_error *err)
{
    SV_AUTO(sv_strings) argv = {0};
    const char *const start[] = {"sh", "-c", probe_script, "sh", survey->directory, own};
    const char *const others[] = {"python3", "python", "/usr/local/bin/python3",
                                  "/usr/bin/python3"};
    for (size_t i = 0; i < SV_COUNT(start) && start[i]; i++)
        sv_strings_add(&argv, start[i]);
    for (size_t i = 0; i < SV_COUNT(others) && !own_only; i++)
        sv_strings_add(&argv, others[i]);

    const sv_trees *trees = &survey->input->trees;
    sv_workspace *workspace;
    if (trees->open(trees->context, &workspace, err) < 0)
        return -1;
    sv_job job = {
        .argv = (const char *const *)argv.items,
        .timeout_ms = PROBE_TIMEOUT_MS,
        .output_limit = 1U << 16,
    };
    SV_AUTO(sv_job_result) result = {0};
    int status = trees->run(trees->context, workspace, &job, &result, err);
    trees->close(workspace);
    if (status == 0 && result.output.size > 0)
        *python = sv_buf_steal(&result.output);
    return status;
}

/* Discovery does not enter a directory that is not a package, so it must start there. */
static void note_start(const sv_survey *survey, const char *test, sv_strings *starts)
{
    SV_AUTO_FREE char *directory = sv_path_parent(test);
    while (*directory && is_package(survey, directory))
        sv_path_go_up(directory);
    sv_strings_add_once(starts, directory);
}

/* `first` stands in if no file has a test of its own. */
static char *unittest_command(const sv_survey *survey, const char *python, const char *first)
{
    SV_AUTO(sv_strings) starts = {0};
    for (size_t i = 0; i < survey->tests.count; i++) {
        const char *path = survey->tests.items[i];
        if (sv_globs_match("test*.py", path) && !sv_role_is_aside(path) &&
            !sv_role_lies_in(path, "fixtures testdata data") &&
            sv_survey_finds(survey, path, "(?s)TestCase\\b.*?\\bdef test"))
            note_start(survey, path, &starts);
    }
    if (starts.count == 0)
        note_start(survey, first, &starts);

    sv_buf command = {0};
    for (size_t i = 0; i < starts.count; i++) {
        SV_AUTO_FREE char *start = sv_format("./%s", starts.items[i]);
        SV_AUTO_FREE char *quoted = sv_command_quote(start);
        sv_buf_printf(&command, "%s%s -m unittest discover", i ? " && " : "", python);
        if (*starts.items[i])
            sv_buf_printf(&command, " -s %s", quoted);
    }
    return sv_buf_steal(&command);
}

/* The Python that a configured command runs this package's pytest with, or NULL. */
static char *stated_python(const sv_survey *survey, const char *stated)
{
    SV_AUTO_FREE char *entry = sv_command_in(survey->directory, "");
    SV_AUTO(sv_scan) scan = sv_scan_start("(?:\\A\\(?|\\()((?:cd .+? && )?)([^\\s(]+) -m pytest",
                                          stated, strlen(stated));
    while (sv_scan_next(&scan)) {
        SV_AUTO_FREE char *place = sv_scan_group(&scan, 1);
        if (strcmp(place, entry) == 0)
            return sv_scan_group(&scan, 2);
    }
    return NULL;
}

/* tox itself would install from the network. Of its command, doctests and paths matter. */
static char *pytest_command(const sv_survey *survey, const char *python)
{
    /* An option that chooses files, another with its value, or a path. */
    static const char word[] =
        "(?<= )(?:--(ignore|ignore-glob|doctest-glob)(?:=| +)[\"']?([\\w*./-]+)[\"']?|"
        "(?:-[ckmnopW]|--(?:cov[\\w-]*|deselect|rootdir|confcutdir|basetemp|junit-?xml)) "
        "+[^-\\s]\\S*|"
        "(\\w[\\w./-]*?)/?)(?!\\S)";
    SV_AUTO_FREE char *tox =
        sv_survey_has(survey, "tox.ini") ? sv_survey_read(survey, "tox.ini") : NULL;
    SV_AUTO_FREE char *line = sv_scan_first("\\bpy\\.?test(?=.* --doctest-modules)( .*)", tox);
    sv_buf command = {0};
    sv_buf_printf(&command, "%s -m pytest%s", python, line ? " --doctest-modules" : "");
    SV_AUTO(sv_scan) words = sv_scan_start(word, line, line ? strlen(line) : 0);
    while (sv_scan_next(&words)) {
        SV_AUTO_FREE char *option = sv_scan_group(&words, 1);
        SV_AUTO_FREE char *value = sv_scan_group(&words, 2);
        SV_AUTO_FREE char *path = sv_scan_group(&words, 3);
        if (option && *option)
            sv_buf_printf(&command, " --%s='%s'", option, value);
        else if (path && *path && sv_path_valid(path) && sv_survey_has(survey, path))
            sv_buf_printf(&command, " %s", path);
    }
    return sv_buf_steal(&command);
}

int sv_python_compose_tests(const sv_survey *survey, const char *stated, char **command,
                            sv_error *err)
{
    /* With these settings pytest finds tests in files of any name. */
    bool finds_more =
        survey->python && sv_survey_has_any(survey, PYTEST_FILES, "--doctest-|^python_files *=");
    bool all_unittest = !finds_more;
    bool pytest_sees = finds_more;
    const char *first = NULL;
    for (size_t i = 0; i < survey->tests.count && (all_unittest || !pytest_sees); i++) {
        const char *path = survey->tests.items[i];
        if (!sv_globs_match("test*.py *_test.py", path))
            continue;
        bool named_for_pytest = sv_globs_match("test_*.py *_test.py", path);
        bool has_case = sv_survey_finds(survey, path, "TestCase\\b");
        if (!named_for_pytest && !has_case)
            continue;
        first = first ? first : path;
        pytest_sees = pytest_sees || named_for_pytest;
        all_unittest = all_unittest &&
                       !(named_for_pytest &&
                         (!has_case || sv_survey_finds(survey, path, "\\bpytest\\b|^def test")));
    }
    if (!first && !finds_more)
        return 0;

    SV_AUTO_FREE char *environment = sv_python_environment(survey);
    SV_AUTO_FREE char *own = environment ? sv_format("%s/bin/python", environment) : NULL;
    SV_AUTO_FREE char *python = stated ? stated_python(survey, stated) : NULL;
    /* Another Python lacks the project's dependencies, so it is only for tests that need pytest. */
    if (pytest_sees && !stated && find_pytest(survey, own, own && all_unittest, &python, err) < 0)
        return -1;

    const char *fallback = own ? own : "python3";
    if (!python && all_unittest)
        *command = unittest_command(survey, fallback, first);
    else /* Without pytest this fails, and the report then says what is missing. */
        *command = pytest_command(survey, python ? python : fallback);
    return 0;
}
