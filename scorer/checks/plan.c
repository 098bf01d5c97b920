#include "scorer/checks/plan.h"

#include <limits.h>
#include <string.h>
#include <unistd.h>

#include "scorer/checks/command.h"
#include "scorer/checks/detect.h"

#define GO_MODULES ".sentvibe-go"
#define COMPILED (SV_LANGUAGES_C | SV_LANGUAGE_BIT(SV_LANG_GO) | SV_LANGUAGE_BIT(SV_LANG_RUST))

bool sv_check_runs_tests(const sv_check *check)
{
    return check->kind == SV_CHECK_UNIT || check->kind == SV_CHECK_INTEGRATION;
}

bool sv_plan_has(const sv_plan *plan, sv_check_kind kind)
{
    for (size_t i = 0; i < plan->count; i++)
        if (plan->checks[i].kind == kind)
            return true;
    return false;
}

/* A command that enters a package first is that package's. */
static const sv_survey *package_of(const sv_surveys *surveys, const char **command)
{
    for (size_t i = 1; i < surveys->count; i++) {
        SV_AUTO_FREE char *entry = sv_command_in(surveys->items[i].directory, "");
        if (strncmp(*command, entry, strlen(entry)) == 0) {
            *command += strlen(entry);
            return &surveys->items[i];
        }
    }
    return surveys->items;
}

static void write_prologue(const sv_survey *survey, sv_check_kind kind, sv_buf *script)
{
    /* The home is thrown away, so setup keeps Go's modules in the project. */
    sv_buf_printf(script, "%sexport GOMODCACHE=\"$PWD/" GO_MODULES "\" GOFLAGS=-modcacherw\n",
                  kind == SV_CHECK_SETUP ? "" : "test -d " GO_MODULES " && ");
    sv_buf_add_text(script, "PATH=$PWD/node_modules/.bin:$PATH\n");
    if (*survey->directory) {
        SV_AUTO_FREE char *entry = sv_command_in(survey->directory, "");
        sv_buf_printf(script, "%sPATH=$PWD/node_modules/.bin:$PATH || exit\n", entry);
    }
    SV_AUTO_FREE char *environment = sv_python_environment(survey);
    if (environment)
        sv_buf_printf(script, "PATH=$PWD/%s/bin:$PATH\n", environment);
    else if (kind != SV_CHECK_SETUP && survey->input->config->checks[SV_CHECK_SETUP].command)
        /* Setup may make one, and the Python that was chosen without it needs its packages. */
        sv_buf_add_text(
            script,
            "PATH=$PWD/.venv/bin:$PATH\n"
            "for site in \"$PWD\"/.venv/lib/*/site-packages; do\n"
            "    test -d \"$site\" && export PYTHONPATH=\"${PYTHONPATH:+$PYTHONPATH:}$site\"\n"
            "done\n");
}

static void add_check(const sv_surveys *surveys, sv_check_kind kind, const char *command,
                      bool related, sv_plan *plan)
{
    const sv_check_config *config = &surveys->items->input->config->checks[kind];
    sv_check *check = SV_APPEND(plan->checks, plan->count);
    *check = (sv_check){
        .kind = kind,
        .command = sv_strdup(command),
        .pass_pattern = config->pass_pattern,
        .timeout_ms = SV_MIN(config->timeout_seconds, INT_MAX / 1000) * 1000,
        .configured = config->command != NULL,
        .related = related,
    };
    const sv_survey *survey = package_of(surveys, &command);
    check->directory = sv_strdup(survey->directory);

    /* A pass pattern was written for the output of the command as it stands. */
    bool as_given = kind == SV_CHECK_BENCHMARK || kind == SV_CHECK_SETUP || check->pass_pattern;
    sv_rewrite rewrite = {
        .scripts = sv_survey_scripts(survey),
        .without_lint = sv_check_runs_tests(check),
    };
    SV_AUTO_FREE char *rewritten = as_given ? NULL : sv_command_rewrite(command, &rewrite);
    check->names_tests = rewrite.names_tests;
    check->runners = rewrite.runners;
    sv_buf script = {0};
    write_prologue(survey, kind, &script);
    sv_buf_add_text(&script, rewritten ? rewritten : command);
    check->script = sv_buf_steal(&script);
}

/* A configured command that detection would have found is treated as found: one check for each
 * package and runner, each needed only by some changes. */
static int plan_kind(const sv_surveys *surveys, sv_check_kind kind, bool only_prose, sv_plan *plan,
                     sv_error *err)
{
    const sv_check_config *config = &surveys->items->input->config->checks[kind];
    if (!config->command && (config->named || only_prose))
        return 0;
    SV_AUTO(sv_detections) found = {0};
    if (sv_detections_find(surveys, kind, config->command, &found, err) < 0)
        return -1;
    if (config->command &&
        (config->pass_pattern || !sv_detections_narrow(&found, config->command))) {
        add_check(surveys, kind, config->command, true, plan);
        return 0;
    }
    for (size_t i = 0; i < found.count; i++) {
        const sv_detection *detection = &found.items[i];
        if (detection->absent && detection->related)
            sv_strings_add(&plan->absent, detection->command);
        else if (!detection->absent && detection->needed)
            add_check(surveys, kind, detection->command, detection->related, plan);
    }
    return 0;
}

/* A hand-written Makefile seldom lists the headers that each object depends on. */
static bool make_may_miss_change(const sv_survey *survey)
{
    if (sv_survey_has(survey, "Makefile.am") || sv_survey_has(survey, "CMakeLists.txt"))
        return false;
    for (size_t i = 0; i < survey->subjects->count; i++)
        if (sv_globs_match("*.h *.hh *.hpp *.inc", survey->subjects->items[i].path))
            return true;
    return false;
}

static void write_environment(const sv_surveys *surveys, sv_strings *env)
{
    const sv_survey *survey = surveys->items;
    sv_strings_add(env, "CI=true");
    sv_strings_add(env, "NO_COLOR=1");
    sv_strings_add(env, "npm_config_update_notifier=false");
    /* There is no network, and these would wait for it. */
    sv_strings_add(env, "npm_config_offline=true");
    /* pnpm 10 and 11 would first fetch the release of itself that package.json names. */
    sv_strings_add(env, "npm_config_manage_package_manager_versions=false");
    sv_strings_add(env, "pnpm_config_pm_on_fail=ignore");
    sv_strings_add(env, "CARGO_NET_OFFLINE=true");
    sv_strings_add(env, "GOPROXY=off");
    sv_strings_add(env, "UV_NO_SYNC=1");
    sv_strings_take(env,
                    sv_format("CMAKE_BUILD_PARALLEL_LEVEL=%ld", sysconf(_SC_NPROCESSORS_ONLN)));
    /* Bytecode is trusted by size and whole seconds, which two mutations can share. */
    sv_strings_add(env, "PYTHONDONTWRITEBYTECODE=1");
    if (survey->languages & SV_LANGUAGE_BIT(SV_LANG_PYTHON))
        sv_strings_take(env, sv_python_search_path(surveys));
    if (make_may_miss_change(survey))
        sv_strings_add(env, "MAKEFLAGS=B");
}

int sv_plan_make(const sv_score_input *input, const sv_subjects *subjects, sv_plan *plan,
                 sv_error *err)
{
    bool only_prose = true;
    for (size_t i = 0; i < subjects->count; i++)
        only_prose = only_prose && sv_subject_unread(&subjects->items[i]);

    SV_AUTO(sv_surveys) surveys = {0};
    sv_surveys_take(input, subjects, &surveys);
    for (size_t kind = 0; kind < SV_CHECK_KINDS; kind++)
        if (plan_kind(&surveys, (sv_check_kind)kind, only_prose, plan, err) < 0)
            return -1;
    write_environment(&surveys, &plan->env);
    plan->compiles = surveys.items->languages & COMPILED;
    return 0;
}

int sv_proposals_make(const sv_score_input *input, sv_proposals *proposals, sv_error *err)
{
    const sv_subjects none = {0};
    SV_AUTO(sv_surveys) surveys = {0};
    sv_surveys_take(input, &none, &surveys);
    for (size_t kind = 0; kind < SV_CHECK_KINDS; kind++) {
        SV_AUTO(sv_detections) found = {0};
        if (sv_detections_find(&surveys, (sv_check_kind)kind, NULL, &found, err) < 0)
            return -1;
        proposals->kinds[kind].command = sv_detections_join(&found);
        for (size_t i = 0; i < found.count; i++)
            if (found.items[i].absent)
                sv_strings_add(&proposals->kinds[kind].absent, found.items[i].command);
    }
    return 0;
}

void sv_proposals_free(sv_proposals *proposals)
{
    for (size_t kind = 0; kind < SV_CHECK_KINDS; kind++) {
        free(proposals->kinds[kind].command);
        sv_strings_free(&proposals->kinds[kind].absent);
    }
    *proposals = (sv_proposals){0};
}

void sv_plan_free(sv_plan *plan)
{
    for (size_t i = 0; i < plan->count; i++) {
        free(plan->checks[i].command);
        free(plan->checks[i].directory);
        free(plan->checks[i].script);
    }
    free(plan->checks);
    sv_strings_free(&plan->env);
    sv_strings_free(&plan->absent);
    *plan = (sv_plan){0};
}
