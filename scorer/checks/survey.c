#include "scorer/checks/survey.h"

#include <string.h>

#include "lib/file.h"
#include "lib/path.h"
#include "lib/table.h"
#include "scorer/source/scan.h"

#define MAX_READ (1U << 20)
#define MANIFESTS                                                                                  \
    "package.json go.mod Cargo.toml CMakeLists.txt Makefile.am GNUmakefile makefile "              \
    "Makefile " SV_PYTHON_MANIFESTS
#define TEST_DIRECTORIES "test tests t testsuite unittests"

#define VENDORED                                                                                   \
    "(?:\\A|/)(?:node_modules|_?vendor(?:ed)?|third.?party|deps|external|(?:gtest|googletest)[^/"  \
    "]*)(?:/|\\z)"

/* What lies here is somebody else's, or there to be looked at. */
static const char no_package[] =
    VENDORED "|(?:\\A|/)(?:\\.[^/]*|_*(?:examples?|samples?|demos?|templates?|docs?|fixtures?|"
             "test.?data|bench(?:es|marks?)?|fuzz)_*)(?:/|\\z)|(?:\\A|/)tests?/";

bool sv_survey_has(const sv_survey *survey, const char *path)
{
    struct stat st;
    SV_AUTO_FREE char *full = sv_path_join(survey->directory, path);
    return sv_path_stat(survey->input->base, full, &st) == 0;
}

char *sv_survey_read(const sv_survey *survey, const char *path)
{
    SV_AUTO(sv_buf) text = {0};
    SV_AUTO_FREE char *full = sv_path_join(survey->directory, path);
    if (sv_file_read(survey->input->base, full, MAX_READ, &text) >= 0)
        return sv_buf_steal(&text);
    for (size_t i = 0; i < survey->subjects->count; i++)
        if (strcmp(survey->subjects->items[i].path, full) == 0)
            return sv_strdup(survey->subjects->items[i].after);
    return NULL;
}

bool sv_survey_finds(const sv_survey *survey, const char *path, const char *pattern)
{
    SV_AUTO_FREE char *text = sv_survey_read(survey, path);
    /* A byte-order mark would keep ^ from matching the first line. */
    return text && sv_scan_finds(pattern, text + (strncmp(text, "\xEF\xBB\xBF", 3) ? 0 : 3));
}

bool sv_survey_has_any(const sv_survey *survey, const char *names, const char *pattern)
{
    while (*names) {
        size_t size = strcspn(names, " ");
        SV_AUTO_FREE char *name = sv_memdup(names, size);
        if (sv_survey_has(survey, name) && (!pattern || sv_survey_finds(survey, name, pattern)))
            return true;
        names += size + (names[size] == ' ');
    }
    return false;
}

const cJSON *sv_survey_scripts(const sv_survey *survey)
{
    return cJSON_GetObjectItemCaseSensitive(survey->package, "scripts");
}

static void open_package(sv_survey *survey, const char *directory)
{
    bool tests = sv_words_have(TEST_DIRECTORIES, sv_path_name(directory));
    survey->directory = sv_strdup(directory);
    survey->scope = tests ? sv_path_parent(directory) : sv_strdup(directory);
    survey->python = !*directory || (!tests && !sv_survey_has(survey, "__init__.py") &&
                                     sv_survey_has_any(survey, SV_PYTHON_MANIFESTS, NULL));

    /* A package.json that npm could not read either has no scripts. */
    sv_error ignored;
    SV_AUTO_FREE char *text =
        sv_survey_has(survey, "package.json") ? sv_survey_read(survey, "package.json") : NULL;
    if (text)
        sv_json_parse_relaxed("package.json", text, strlen(text), &survey->package, &ignored);
}

static void list_packages(const sv_strings *files, sv_strings *directories)
{
    sv_strings_add(directories, "");
    for (size_t i = 0; i < files->count; i++) {
        if (!sv_words_have(MANIFESTS, sv_path_name(files->items[i])))
            continue;
        SV_AUTO_FREE char *directory = sv_path_parent(files->items[i]);
        if (!sv_strings_contain(directories, directory) && !sv_scan_finds(no_package, directory))
            sv_strings_add(directories, directory);
    }
    sv_strings_sort(directories);
}

/* Tells every package that holds the file, the innermost first. */
static void note_file(const sv_map *packages, sv_regex *vendored, const char *path)
{
    const sv_language *language = sv_language_detect(path, NULL);
    if (!language || !language->code)
        return;
    bool python = language->id == SV_LANG_PYTHON;
    bool test = (strcasestr(path, "test") || strcasestr(path, "spec")) &&
                sv_role_detect(path, NULL) == SV_ROLE_TEST &&
                sv_regex_search(vendored, path, strlen(path)) == SV_REGEX_NO;
    SV_AUTO_FREE char *directory = sv_strdup(path);
    while (sv_path_go_up(directory)) {
        sv_survey *survey = sv_map_get(packages, directory);
        if (!survey)
            continue;
        survey->languages |= SV_LANGUAGE_BIT(language->id);
        if (test && (!python || survey->python))
            sv_strings_add(&survey->tests, sv_path_beneath(path, directory));
        test = test && !(python && survey->python);
    }
}

static bool holds_change(const sv_survey *survey)
{
    for (size_t i = 0; i < survey->subjects->count; i++)
        if (!sv_subject_unread(&survey->subjects->items[i]) &&
            sv_path_beneath(survey->subjects->items[i].path, survey->scope))
            return true;
    return false;
}

/* By the name that it declares, or by its directory's, as a path dependency has it. */
static bool depends_on(const sv_survey *user, const sv_survey *used)
{
    const char *own = sv_path_name(used->directory);
    const char *declared = sv_json_get_text(used->package, "name");
    SV_AUTO_FREE char *toml = sv_survey_read(used, "pyproject.toml");
    SV_AUTO_FREE char *named = sv_scan_first("^name *= *[\"']([\\w.-]+)", toml);
    const char *const names[] = {own, declared, named};
    for (size_t i = 0; i < SV_COUNT(names); i++) {
        if (!names[i] || !*names[i] || strchr(names[i], '\\'))
            continue;
        SV_AUTO_FREE char *pattern = sv_format("(?<![\\w-])\\Q%s\\E(?![\\w-])", names[i]);
        if (sv_survey_has_any(user, MANIFESTS, pattern))
            return true;
    }
    return false;
}

static void affect(sv_surveys *surveys, sv_survey *survey)
{
    survey->affected = true;
    for (size_t i = 1; i < surveys->count; i++)
        if (!surveys->items[i].affected && depends_on(&surveys->items[i], survey))
            affect(surveys, &surveys->items[i]);
}

/* Code that reaches into an affected package, by a relative path or as a module; or NULL. */
static char *reaching_pattern(const sv_surveys *surveys)
{
    SV_AUTO(sv_buf) names = {0};
    for (size_t i = 1; i < surveys->count; i++) {
        const char *name = sv_path_name(surveys->items[i].scope);
        if (surveys->items[i].affected && *name && !strchr(name, '\\'))
            sv_buf_printf(&names, "%s\\Q%s\\E", names.size ? "|" : "", name);
    }
    return names.size ? sv_format("(?:\\.\\./(?:\\w[\\w.-]*/)*|^[ \\t]*(?:from|import) )(?:%s)"
                                  "(?![\\w-])",
                                  names.data)
                      : NULL;
}

/* Not every package declares what it uses. */
static void affect_reaching(sv_surveys *surveys)
{
    const sv_strings *files = surveys->items->input->base_files;
    SV_AUTO_FREE char *pattern = reaching_pattern(surveys);
    for (size_t i = 0; pattern && i < files->count; i++) {
        const sv_language *language = sv_language_detect(files->items[i], NULL);
        if (!language || !language->code)
            continue;
        size_t owner = (size_t)(sv_surveys_owner(surveys, files->items[i]) - surveys->items);
        if (owner > 0 && !surveys->items[owner].affected &&
            sv_survey_finds(surveys->items, files->items[i], pattern))
            affect(surveys, &surveys->items[owner]);
    }
}

void sv_surveys_take(const sv_score_input *input, const sv_subjects *subjects, sv_surveys *surveys)
{
    SV_AUTO(sv_strings) directories = {0};
    SV_AUTO(sv_map) packages = {0};
    SV_AUTO(sv_regex) vendored = {0};
    sv_regex_compile_builtin(VENDORED, &vendored);
    list_packages(input->base_files, &directories);
    surveys->count = directories.count;
    surveys->items = sv_realloc(NULL, directories.count, sizeof(sv_survey));
    for (size_t i = 0; i < directories.count; i++) {
        surveys->items[i] = (sv_survey){.input = input, .subjects = subjects};
        open_package(&surveys->items[i], directories.items[i]);
        sv_map_insert(&packages, directories.items[i])->value = &surveys->items[i];
    }

    for (size_t i = 0; i < input->base_files->count; i++)
        note_file(&packages, &vendored, input->base_files->items[i]);
    for (size_t i = 0; i < subjects->count; i++)
        if (!subjects->items[i].file->before.mode)
            note_file(&packages, &vendored, subjects->items[i].path);
    for (size_t i = 1; i < surveys->count; i++)
        if (*surveys->items[i].scope && holds_change(&surveys->items[i]))
            affect(surveys, &surveys->items[i]);
    affect_reaching(surveys);
}

const sv_survey *sv_surveys_owner(const sv_surveys *surveys, const char *path)
{
    size_t i = surveys->count - 1;
    while (i > 0 && !(*surveys->items[i].scope && sv_path_beneath(path, surveys->items[i].scope)))
        i--;
    return &surveys->items[i];
}

void sv_surveys_free(sv_surveys *surveys)
{
    for (size_t i = 0; i < surveys->count; i++) {
        free(surveys->items[i].directory);
        free(surveys->items[i].scope);
        sv_strings_free(&surveys->items[i].tests);
        sv_json_free(&surveys->items[i].package);
    }
    free(surveys->items);
    *surveys = (sv_surveys){0};
}
