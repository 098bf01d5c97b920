#include "scorer/checks/survey.h"

#include <string.h>

#include "lib/file.h"
#include "lib/path.h"
#include "scorer/checks/scan.h"

#define MAX_READ (1U << 20)

static void note_file(sv_survey *survey, const char *path)
{
    const sv_language *language = sv_language_detect(path, NULL);
    if (!language || !language->code)
        return;
    survey->languages |= SV_LANGUAGE_BIT(language->id);
    if (sv_role_detect(path, NULL) == SV_ROLE_TEST)
        sv_strings_add(&survey->tests, path);
}

void sv_survey_take(const sv_score_input *input, const sv_subjects *subjects, sv_survey *survey)
{
    *survey = (sv_survey){.input = input, .subjects = subjects};
    for (size_t i = 0; i < input->base_files->count; i++)
        note_file(survey, input->base_files->items[i]);
    for (size_t i = 0; i < subjects->count; i++)
        if (!subjects->items[i].file->before.mode)
            note_file(survey, subjects->items[i].path);

    /* A package.json that npm could not read either has no scripts. */
    SV_AUTO(sv_buf) text = {0};
    sv_error ignored;
    if (sv_file_read(input->base, "package.json", MAX_READ, &text) >= 0)
        sv_json_parse_relaxed("package.json", sv_buf_text(&text), text.size, &survey->package,
                              &ignored);
}

bool sv_survey_has(const sv_survey *survey, const char *path)
{
    struct stat st;
    return sv_path_stat(survey->input->base, path, &st) == 0;
}

bool sv_survey_finds(const sv_survey *survey, const char *path, const char *pattern)
{
    SV_AUTO(sv_buf) text = {0};
    if (sv_file_read(survey->input->base, path, MAX_READ, &text) >= 0)
        return sv_scan_finds(pattern, sv_buf_text(&text));
    for (size_t i = 0; i < survey->subjects->count; i++)
        if (strcmp(survey->subjects->items[i].path, path) == 0)
            return sv_scan_finds(pattern, survey->subjects->items[i].after);
    return false;
}

void sv_survey_free(sv_survey *survey)
{
    sv_strings_free(&survey->tests);
    sv_json_free(&survey->package);
}
