/* What detection asks of a project's packages, and the runners that it knows. */
#pragma once

#include "lib/json.h"
#include "scorer/checks/subject.h"

#define SV_LANGUAGE_BIT(id) (1U << (id))
#define SV_LANGUAGES_C (SV_LANGUAGE_BIT(SV_LANG_C) | SV_LANGUAGE_BIT(SV_LANG_CXX))
#define SV_PYTHON_MANIFESTS "pyproject.toml setup.py setup.cfg pytest.ini tox.ini requirements.txt"

/* One package: the project's root, or a directory with a manifest or makefile. Paths that are
 * given to it or taken from it are relative to that directory. */
typedef struct {
    const sv_score_input *input;
    const sv_subjects *subjects;
    char *directory;    /* "" for the root */
    char *scope;        /* what its checks are about: for a directory of tests, its parent */
    unsigned languages; /* of all beneath it, base and candidate together */
    sv_strings tests;   /* its test files, but for the Python ones that an inner package has */
    cJSON *package;     /* the real tree's package.json, or NULL */
    bool python;        /* it is the root, or has one of SV_PYTHON_MANIFESTS */
    bool affected; /* it holds a change, or its manifest or code names a package that is affected */
} sv_survey;

typedef struct {
    sv_survey *items; /* the root first, and each before those inside it */
    size_t count;
} sv_surveys;

/* Fills *surveys, which starts as {0} and borrows from input and subjects. */
void sv_surveys_take(const sv_score_input *input, const sv_subjects *subjects, sv_surveys *surveys);
/* The innermost package whose scope holds a path of the project. */
const sv_survey *sv_surveys_owner(const sv_surveys *surveys, const char *path);
void sv_surveys_free(sv_surveys *surveys);

/* Whether the real tree has the path, ignored or not. */
bool sv_survey_has(const sv_survey *survey, const char *path);
/* A file's text: the real tree's version, else the candidate's new one, else NULL. */
char *sv_survey_read(const sv_survey *survey, const char *path);
bool sv_survey_finds(const sv_survey *survey, const char *path, const char *pattern);
/* Whether the real tree has one of the space-separated names, with the pattern if one is given. */
bool sv_survey_has_any(const sv_survey *survey, const char *names, const char *pattern);
/* "scripts" of its package.json, or NULL. */
const cJSON *sv_survey_scripts(const sv_survey *survey);

/* `stated` is the command that the configuration gives for the kind, or NULL. *command is left
 * NULL when the row does not fit after all. */
typedef int sv_compose(const sv_survey *survey, const char *stated, char **command, sv_error *err);

typedef struct {
    sv_check_kind kind;
    const char *family;  /* of the rows with one kind and family, the first that fits is taken */
    unsigned languages;  /* the package must have one of these; 0 for any */
    bool last_resort;    /* only when nothing else of its kind fits */
    bool shallow;        /* it does not reach the packages inside, which get their own */
    bool among_tests;    /* only in a directory of tests */
    const char *markers; /* space-separated names, one of which the package must hold; or NULL */
    const char *content; /* a pattern that this file must match, or NULL */
    const char *script;  /* the package.json script that must exist, or NULL */
    const char *program; /* what a checker needs, if that is not the command's first word */
    const char *command;
    sv_compose *compose; /* instead of `command` */
} sv_runner;

extern const sv_runner sv_runners[];
extern const size_t sv_runner_count;

/* pytest under a Python that has it, else unittest. */
sv_compose sv_python_compose_tests;
/* The package's virtual environment, else the root's, as a path from the package; or NULL. */
char *sv_python_environment(const sv_survey *survey);
/* PYTHONPATH=..., which puts the project's packages before any installed copy of them. */
char *sv_python_search_path(const sv_surveys *surveys);
