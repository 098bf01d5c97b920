/* What detection asks of a project, and the runners that it knows. */
#pragma once

#include "lib/json.h"
#include "scorer/checks/subject.h"

#define SV_LANGUAGE_BIT(id) (1U << (id))
#define SV_LANGUAGES_C (SV_LANGUAGE_BIT(SV_LANG_C) | SV_LANGUAGE_BIT(SV_LANG_CXX))

typedef struct {
    const sv_score_input *input;
    const sv_subjects *subjects;
    unsigned languages; /* of its source and tests, base and candidate together */
    sv_strings tests;   /* the paths of those tests */
    cJSON *package;     /* the real tree's package.json, or NULL */
} sv_survey;

void sv_survey_take(const sv_score_input *input, const sv_subjects *subjects, sv_survey *survey);
/* Whether the real tree has the path, ignored or not. */
bool sv_survey_has(const sv_survey *survey, const char *path);
/* Whether a file matches the pattern: the real tree's version, else the candidate's new one. */
bool sv_survey_finds(const sv_survey *survey, const char *path, const char *pattern);
void sv_survey_free(sv_survey *survey);

typedef struct {
    sv_check_kind kind;
    const char *family;  /* of the rows with one kind and family, the first that fits is taken */
    unsigned languages;  /* the project must have one of these; 0 for any */
    bool last_resort;    /* only when nothing else of its kind fits */
    const char *markers; /* space-separated names, one of which the root must hold; or NULL */
    const char *content; /* a pattern that this file must match, or NULL */
    const char *script;  /* the package.json script that must exist, or NULL */
    const char *command;
    /* Instead of `command`. Leaves *command NULL when the row does not fit after all. */
    int (*compose)(const sv_survey *survey, char **command, sv_error *err);
} sv_runner;

extern const sv_runner sv_runners[];
extern const size_t sv_runner_count;

/* pytest under a Python that has it, else unittest. */
int sv_python_compose_tests(const sv_survey *survey, char **command, sv_error *err);
/* The project's virtual environment, or NULL. */
const char *sv_python_environment(const sv_survey *survey);
/* PYTHONPATH=..., which puts the project before any installed copy of it. */
char *sv_python_search_path(const sv_survey *survey);
