/* Prose can be a program's input: a prompt, a help text, a README whose examples are run. */
#include <string.h>

#include "lib/file.h"
#include "lib/path.h"
#include "scorer/source/blank.h"
#include "scorer/source/scan.h"
#include "scorer/steps.h"

#define MAX_READ (1U << 20)
/* Bytes searched, once for each file of prose. Past this, running the tests is as cheap. */
#define BUDGET (1U << 30)

#define PYTEST_SETTINGS "pytest.ini .pytest.ini pyproject.toml setup.cfg tox.ini"

/* By its name, or by a glob for its kind. */
static bool mentions(const char *text, const sv_subject *prose)
{
    const char *name = sv_path_name(prose->path);
    const char *dot = strrchr(name, '.');
    SV_AUTO_FREE char *glob = sv_format("*%s", dot ? dot : name);
    return strstr(text, name) || strstr(text, glob);
}

/* Returns what it cost. */
static size_t search_code(sv_exam *exam, const char *path, const sv_language *language)
{
    sv_role role = sv_role_detect(path, NULL);
    SV_AUTO(sv_buf) text = {0};
    if ((role != SV_ROLE_TEST && (role != SV_ROLE_SOURCE || sv_role_is_aside(path))) ||
        sv_file_read(exam->input->base, path, MAX_READ, &text) < 0)
        return 0;
    SV_AUTO_FREE char *code = NULL;
    size_t cost = 0;
    for (size_t i = 0; i < exam->subjects.count; i++) {
        sv_subject *subject = &exam->subjects.items[i];
        unsigned reader = role == SV_ROLE_TEST ? SV_READ_BY_TESTS : SV_READ_BY_SOURCE;
        if (subject->role != SV_ROLE_PROSE || (subject->readers & reader))
            continue;
        cost += text.size;
        if (!mentions(sv_buf_text(&text), subject))
            continue;
        code = code ? code : sv_blank_comments(language, sv_buf_text(&text));
        if (mentions(code, subject))
            subject->readers |= reader;
    }
    return cost;
}

/* With `text` NULL, all prose is taken to be read. */
static void mark_for_tests(sv_exam *exam, const char *text)
{
    for (size_t i = 0; i < exam->subjects.count; i++) {
        sv_subject *subject = &exam->subjects.items[i];
        if (subject->role == SV_ROLE_PROSE && (!text || mentions(text, subject)))
            subject->readers |= SV_READ_BY_TESTS;
    }
}

static void search_settings(sv_exam *exam, const char *path)
{
    SV_AUTO(sv_buf) text = {0};
    if (sv_file_read(exam->input->base, path, MAX_READ, &text) < 0)
        return;
    SV_AUTO(sv_scan) scan = sv_scan_start("--doctest-glob.*", sv_buf_text(&text), text.size);
    while (sv_scan_next(&scan)) {
        SV_AUTO_FREE char *option = sv_scan_group(&scan, 0);
        mark_for_tests(exam, option);
    }
}

void sv_readers_find(sv_exam *exam)
{
    bool has_prose = false;
    for (size_t i = 0; i < exam->subjects.count; i++)
        has_prose |= exam->subjects.items[i].role == SV_ROLE_PROSE;

    const sv_strings *files = exam->input->base_files;
    size_t spent = 0;
    for (size_t i = 0; has_prose && i < files->count && spent < BUDGET; i++) {
        const char *path = files->items[i];
        const sv_language *language = sv_language_detect(path, NULL);
        if (language && language->code)
            spent += search_code(exam, path, language);
        else if (sv_words_have(PYTEST_SETTINGS, sv_path_name(path)))
            search_settings(exam, path);
    }
    if (spent >= BUDGET)
        mark_for_tests(exam, NULL);
}
