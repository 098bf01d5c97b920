/* Choosing the Python, and the runner, for a project's tests. */
#include <string.h>

#include "lib/path.h"
#include "lib/text.h"
#include "scorer/checks/command.h"
#include "scorer/checks/scan.h"
#include "scorer/checks/survey.h"

#define PROBE_TIMEOUT_MS 60000

/* Prints the first of its arguments that has pytest. The first Python on PATH is often a version
 * manager's, without the distribution's packages. */
static const char probe_script[] =
    "for python; do\n"
    "    \"$python\" -c 'import sys; del sys.path[0]; import importlib.util as u; "
    "sys.exit(not u.find_spec(\"pytest\"))' >/dev/null 2>&1 && printf %s \"$python\" && break\n"
    "done";

const char *sv_python_environment(const sv_survey *survey)
{
    static const char *const names[] = {".venv", "venv"};
    for (size_t i = 0; i < SV_COUNT(names); i++) {
        SV_AUTO_FREE char *python = sv_format("%s/bin/python", names[i]);
        if (sv_survey_has(survey, python))
            return names[i];
    }
    return NULL;
}

static bool holds_python(const sv_survey *survey, const char *directory)
{
    const sv_strings *files = survey->input->base_files;
    for (size_t i = 0; i < files->count; i++)
        if (sv_path_beneath(files->items[i], directory) && sv_text_ends(files->items[i], ".py"))
            return true;
    return false;
}

static bool is_package(const sv_survey *survey, const char *directory)
{
    SV_AUTO_FREE char *marker = sv_path_join(directory, "__init__.py");
    return sv_survey_has(survey, marker);
}

char *sv_python_search_path(const sv_survey *survey)
{
    static const char *const roots[] = {"src", "lib", "python"};
    /* A colon would split the entry; the kernel's name for the working directory has none. */
    const char *project = survey->input->project_path;
    if (strchr(project, ':'))
        project = "/proc/self/cwd";

    sv_buf setting = {0};
    sv_buf_add_text(&setting, "PYTHONPATH=");
    for (size_t i = 0; i < SV_COUNT(roots); i++)
        if (holds_python(survey, roots[i]) && !is_package(survey, roots[i]))
            sv_buf_printf(&setting, "%s/%s:", project, roots[i]);
    sv_buf_add_text(&setting, project);
    return sv_buf_steal(&setting);
}

/* Leaves *python NULL when none has pytest. */
static int find_pytest(const sv_survey *survey, const char *own, bool own_only, char **python,
                       sv_error *err)
{
    SV_AUTO(sv_strings) argv = {0};
    const char *const start[] = {"sh", "-c", probe_script, "sh", own};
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
static char *unittest_command(const sv_survey *survey, const char *python, const char *test)
{
    SV_AUTO_FREE char *directory = sv_path_parent(test);
    if (!*directory || is_package(survey, directory))
        return sv_format("%s -m unittest discover", python);
    SV_AUTO_FREE char *top = sv_scan_first("\\A((?:.*?/)??tests?)/", test);
    SV_AUTO_FREE char *start = sv_format("./%s", top ? top : directory);
    SV_AUTO_FREE char *quoted = sv_command_quote(start);
    return sv_format("%s -m unittest discover -s %s", python, quoted);
}

int sv_python_compose_tests(const sv_survey *survey, char **command, sv_error *err)
{
    const char *first = NULL;
    bool all_unittest = true;
    for (size_t i = 0; i < survey->tests.count; i++) {
        const char *path = survey->tests.items[i];
        if (!sv_globs_match("test_*.py *_test.py test.py tests.py", path))
            continue;
        first = first ? first : path;
        all_unittest = all_unittest && sv_survey_finds(survey, path, "\\bTestCase\\b") &&
                       !sv_survey_finds(survey, path, "\\bpytest\\b|^def test");
    }
    if (!first)
        return 0;

    const char *environment = sv_python_environment(survey);
    SV_AUTO_FREE char *own = environment ? sv_format("%s/bin/python", environment) : NULL;
    SV_AUTO_FREE char *python = NULL;
    /* pytest does not look in test.py or tests.py. */
    bool pytest_is_blind = all_unittest && sv_globs_match("test.py tests.py", first);
    /* Another Python lacks the project's dependencies, so it is only for tests that need pytest. */
    if (!pytest_is_blind && find_pytest(survey, own, own && all_unittest, &python, err) < 0)
        return -1;

    if (python)
        *command = sv_format("%s -m pytest", python);
    else if (all_unittest)
        *command = unittest_command(survey, own ? own : "python3", first);
    else /* This fails, and the report then says what is missing. */
        *command = sv_format("%s -m pytest", own ? own : "python3");
    return 0;
}
