#include "scorer/checks/plan.h"

#include <limits.h>
#include <string.h>

#include "scorer/checks/command.h"
#include "scorer/checks/survey.h"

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

static const cJSON *scripts_of(const sv_survey *survey)
{
    return cJSON_GetObjectItemCaseSensitive(survey->package, "scripts");
}

static bool has_marker(const sv_survey *survey, const sv_runner *runner)
{
    for (const char *names = runner->markers; *names;) {
        size_t size = strcspn(names, " ");
        SV_AUTO_FREE char *name = sv_memdup(names, size);
        if (sv_survey_has(survey, name) &&
            (!runner->content || sv_survey_finds(survey, name, runner->content)))
            return true;
        names += size + (names[size] == ' ');
    }
    return false;
}

static bool fits(const sv_survey *survey, const sv_runner *runner)
{
    if (runner->languages && !(runner->languages & survey->languages))
        return false;
    if (runner->script) {
        const char *body = sv_json_get_text(scripts_of(survey), runner->script);
        return body && !strstr(body, "no test specified");
    }
    return !runner->markers || has_marker(survey, runner);
}

/* Any test may read a file that is not code; a linter reads only its own language. */
static bool relates(const sv_subjects *subjects, const sv_runner *runner)
{
    bool reads_source = runner->kind == SV_CHECK_LINT || runner->kind == SV_CHECK_TYPES;
    for (size_t i = 0; i < subjects->count; i++) {
        const sv_subject *subject = &subjects->items[i];
        bool code = subject->language && subject->language->code;
        if (subject->role == SV_ROLE_PROSE)
            continue;
        if (!runner->languages ||
            (code ? runner->languages & SV_LANGUAGE_BIT(subject->language->id) : !reads_source))
            return true;
    }
    return false;
}

static int detect(const sv_survey *survey, sv_check_kind kind, sv_plan *plan, sv_error *err)
{
    SV_AUTO(sv_strings) families = {0};
    for (size_t i = 0; i < sv_runner_count; i++) {
        const sv_runner *runner = &sv_runners[i];
        if (runner->kind != kind || sv_strings_contain(&families, runner->family) ||
            (runner->last_resort && families.count > 0) || !fits(survey, runner))
            continue;
        char *command = sv_strdup(runner->command);
        if (runner->compose && runner->compose(survey, &command, err) < 0)
            return -1;
        if (!command)
            continue;
        sv_strings_add(&families, runner->family);
        *SV_APPEND(plan->checks, plan->count) = (sv_check){
            .kind = kind,
            .command = command,
            .related = relates(survey->subjects, runner),
        };
    }
    return 0;
}

static int plan_kind(const sv_survey *survey, sv_check_kind kind, bool only_prose, sv_plan *plan,
                     sv_error *err)
{
    const sv_check_config *config = &survey->input->config->checks[kind];
    size_t first = plan->count;
    if (config->command) {
        *SV_APPEND(plan->checks, plan->count) = (sv_check){
            .kind = kind,
            .command = sv_strdup(config->command),
            .configured = true,
            .related = true,
        };
    } else if (!config->named && !only_prose && detect(survey, kind, plan, err) < 0) {
        return -1;
    }
    for (size_t i = first; i < plan->count; i++) {
        plan->checks[i].pass_pattern = config->pass_pattern;
        plan->checks[i].timeout_ms = SV_MIN(config->timeout_seconds, INT_MAX / 1000) * 1000;
    }
    return 0;
}

static void write_script(const sv_survey *survey, sv_check *check)
{
    sv_rewrite rewrite = {
        .scripts = check->kind == SV_CHECK_SETUP ? NULL : scripts_of(survey),
        .without_lint = !check->configured && check->kind != SV_CHECK_LINT,
    };
    bool as_given = check->kind == SV_CHECK_BENCHMARK || check->kind == SV_CHECK_SETUP;
    SV_AUTO_FREE char *command = sv_command_rewrite(check->command, &rewrite);
    /* A pass pattern was written for the output of the command as it stands. */
    as_given = as_given || check->pass_pattern;
    check->names_tests = rewrite.names_tests && !as_given;

    sv_buf script = {0};
    const char *environment = sv_python_environment(survey);
    if (environment)
        sv_buf_printf(&script, "PATH=$PWD/%s/bin:$PATH\n", environment);
    if (survey->package)
        sv_buf_add_text(&script, "PATH=$PWD/node_modules/.bin:$PATH\n");
    sv_buf_add_text(&script, as_given ? check->command : command);
    check->script = sv_buf_steal(&script);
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

static void write_environment(const sv_survey *survey, sv_strings *env)
{
    sv_strings_add(env, "CI=true");
    sv_strings_add(env, "NO_COLOR=1");
    sv_strings_add(env, "npm_config_update_notifier=false");
    /* Bytecode is trusted by size and whole seconds, which two mutations can share. */
    sv_strings_add(env, "PYTHONDONTWRITEBYTECODE=1");
    if (survey->languages & SV_LANGUAGE_BIT(SV_LANG_PYTHON))
        sv_strings_take(env, sv_python_search_path(survey));
    if (make_may_miss_change(survey))
        sv_strings_add(env, "MAKEFLAGS=B");
}

int sv_plan_make(const sv_score_input *input, const sv_subjects *subjects, sv_plan *plan,
                 sv_error *err)
{
    bool only_prose = true;
    for (size_t i = 0; i < subjects->count; i++)
        only_prose = only_prose && subjects->items[i].role == SV_ROLE_PROSE;

    SV_AUTO(sv_survey) survey = {0};
    sv_survey_take(input, subjects, &survey);
    for (size_t kind = 0; kind < SV_CHECK_KINDS; kind++)
        if (plan_kind(&survey, (sv_check_kind)kind, only_prose, plan, err) < 0)
            return -1;
    for (size_t i = 0; i < plan->count; i++)
        write_script(&survey, &plan->checks[i]);
    write_environment(&survey, &plan->env);
    plan->compiles = survey.languages & COMPILED;
    return 0;
}

void sv_plan_free(sv_plan *plan)
{
    for (size_t i = 0; i < plan->count; i++) {
        free(plan->checks[i].command);
        free(plan->checks[i].script);
    }
    free(plan->checks);
    sv_strings_free(&plan->env);
    *plan = (sv_plan){0};
}
