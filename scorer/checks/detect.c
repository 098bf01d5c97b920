#include "scorer/checks/detect.h"

#include <string.h>
#include <unistd.h>

#include "lib/path.h"
#include "scorer/checks/command.h"
#include "scorer/source/scan.h"

static bool is_checker(const sv_runner *runner)
{
    return runner->kind == SV_CHECK_LINT || runner->kind == SV_CHECK_TYPES;
}

static bool script_fits(const sv_survey *survey, const sv_runner *runner)
{
    /* The packages are run one by one instead, so that each test is seen. */
    static const char only_delegates[] =
        "\\A(?!.*[&;]).*(?:--workspaces|\\s-ws\\b|lerna run|turbo |nx run-many|yarn workspaces|"
        "pnpm (?:run )?(?:-r|--recursive))";
    const char *body = sv_json_get_text(sv_survey_scripts(survey), runner->script);
    return body && !strstr(body, "no test specified") &&
           !(runner->shallow && sv_scan_finds(only_delegates, body));
}

static bool fits(const sv_survey *survey, const sv_runner *runner)
{
    bool among_tests = strcmp(survey->scope, survey->directory) != 0;
    /* There, the first target is likely to run them, and a failure is not a broken build. */
    if (among_tests ? runner->kind == SV_CHECK_BUILD : runner->among_tests)
        return false;
    if (runner->languages && !(runner->languages & survey->languages))
        return false;
    if (runner->script)
        return script_fits(survey, runner);
    return !runner->markers || sv_survey_has_any(survey, runner->markers, runner->content);
}

static bool is_served(const sv_detections *found, const sv_survey *survey, const sv_runner *runner)
{
    for (size_t i = 0; i < found->count; i++) {
        const sv_detection *other = &found->items[i];
        if (other->absent || !sv_path_beneath(survey->directory, other->survey->directory))
            continue;
        bool reaches = other->survey == survey || !other->runner->shallow;
        if (runner->last_resort || (reaches && strcmp(other->runner->family, runner->family) == 0))
            return true;
    }
    return false;
}

/* Any test or script may read a file that is not code; a linter reads only its own language. */
static bool reads(const sv_runner *runner, const sv_subject *subject)
{
    if (subject->role == SV_ROLE_PROSE)
        return subject->readers && !is_checker(runner) && runner->kind != SV_CHECK_BUILD;
    if (runner->languages && subject->language && subject->language->code)
        return runner->languages & SV_LANGUAGE_BIT(subject->language->id);
    return !is_checker(runner) || runner->script;
}

/* A package's tests can also be broken through one that it uses, or by a file that all share. */
static void weigh(const sv_surveys *surveys, sv_detection *detection)
{
    const sv_survey *survey = detection->survey;
    const sv_subjects *subjects = survey->subjects;
    /* Tests reach past their own language: to SQL, a script, an extension in C. */
    detection->needed = !*survey->scope || subjects->count == 0 ||
                        (survey->affected && !is_checker(detection->runner));
    for (size_t i = 0; i < subjects->count && !detection->related; i++) {
        const sv_subject *subject = &subjects->items[i];
        if (!reads(detection->runner, subject))
            continue;
        detection->related = sv_path_beneath(subject->path, survey->scope) != NULL;
        if (detection->related || survey->affected ||
            sv_surveys_owner(surveys, subject->path) == surveys->items)
            detection->needed = true;
    }
}

static bool on_path(const char *program)
{
    SV_AUTO_FREE char *list = sv_strdup(getenv("PATH"));
    for (char *rest = list; rest;) {
        SV_AUTO_FREE char *path = sv_path_join(strsep(&rest, ":"), program);
        if (*path == '/' && access(path, X_OK) == 0)
            return true;
    }
    return false;
}

static bool is_installed(const sv_survey *survey, const char *program)
{
    static const char *const places[] = {"node_modules/.bin", ".venv/bin", "venv/bin"};
    const char *const directories[] = {survey->directory, "."};
    for (size_t i = 0; i < SV_COUNT(directories) * SV_COUNT(places); i++) {
        SV_AUTO_FREE char *place = sv_path_join(directories[i % 2], places[i / 2]);
        SV_AUTO_FREE char *path = sv_path_join(place, program);
        if (faccessat(survey->input->base, path, X_OK, 0) == 0)
            return true;
    }
    return on_path(program);
}

static bool lacks_program(const sv_survey *survey, const sv_runner *runner, const char *command)
{
    if (runner->program)
        return !is_installed(survey, runner->program);
    SV_AUTO(sv_strings) linters = {0};
    sv_rewrite rewrite = {.scripts = sv_survey_scripts(survey), .linters = &linters};
    free(sv_command_rewrite(command, &rewrite));
    for (size_t i = 0; i < linters.count; i++) {
        SV_AUTO_FREE char *program = sv_command_linter(linters.items[i]);
        if (program && !is_installed(survey, program))
            return true;
    }
    return false;
}

static int try_runner(const sv_surveys *surveys, sv_detection detection, const char *stated,
                      sv_detections *found, sv_error *err)
{
    const sv_survey *survey = detection.survey;
    const sv_runner *runner = detection.runner;
    if (is_served(found, survey, runner) || !fits(survey, runner))
        return 0;
    weigh(surveys, &detection);
    /* Composing may cost a job. */
    if (runner->compose && !detection.needed && !stated)
        return 0;
    SV_AUTO_FREE char *command = sv_strdup(runner->command);
    if (runner->compose && runner->compose(survey, stated, &command, err) < 0)
        return -1;
    if (!command)
        return 0;
    detection.absent = is_checker(runner) && lacks_program(survey, runner, command);
    /* One that stands in for a missing one, and is missing too, is no news. */
    const sv_detection *last = found->count ? &found->items[found->count - 1] : NULL;
    if (detection.absent && last && last->absent && last->survey == survey &&
        strcmp(last->runner->family, runner->family) == 0)
        return 0;
    detection.command = sv_command_in(survey->directory, command);
    *SV_APPEND(found->items, found->count) = detection;
    return 0;
}

int sv_detections_find(const sv_surveys *surveys, sv_check_kind kind, const char *stated,
                       sv_detections *found, sv_error *err)
{
    for (size_t i = 0; i < surveys->count; i++) {
        for (size_t row = 0; row < sv_runner_count; row++) {
            sv_detection detection = {.runner = &sv_runners[row], .survey = &surveys->items[i]};
            if (detection.runner->kind == kind &&
                try_runner(surveys, detection, stated, found, err) < 0)
                return -1;
        }
    }
    return 0;
}

char *sv_detections_join(const sv_detections *found)
{
    SV_AUTO(sv_buf) all = {0};
    const char *last = NULL;
    size_t count = 0;
    for (size_t i = 0; i < found->count; i++) {
        if (found->items[i].absent)
            continue;
        last = found->items[i].command;
        sv_buf_printf(&all, "%s(%s)", count++ ? " && " : "", last);
    }
    return count > 1 ? sv_buf_steal(&all) : sv_strdup(last);
}

bool sv_detections_narrow(sv_detections *found, const char *stated)
{
    size_t kept = 0;
    for (size_t i = 0; i < found->count; i++) {
        sv_detection detection = found->items[i];
        SV_AUTO_FREE char *part = sv_format("(%s)", detection.command);
        bool alone = strcmp(stated, detection.command) == 0;
        detection.needed = detection.needed || alone;
        if (!detection.absent && (alone || strstr(stated, part)))
            found->items[kept++] = detection;
        else
            free(detection.command);
    }
    found->count = kept;
    SV_AUTO_FREE char *joined = sv_detections_join(found);
    return joined && strcmp(joined, stated) == 0;
}

void sv_detections_free(sv_detections *found)
{
    for (size_t i = 0; i < found->count; i++)
        free(found->items[i].command);
    free(found->items);
    *found = (sv_detections){0};
}
