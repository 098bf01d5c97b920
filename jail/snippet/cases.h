/* A snippet against test cases: [{"id", "name", "input", "expected"}]. */
#pragma once

#include "jail/snippet/snippet.h"

#define SV_CASES_MAX_SIZE ((size_t)64 << 20)

typedef struct {
    char *id;   /* its position, from 1, unless it has one */
    char *name; /* its id, unless it has one */
    char *input;
    char *expected;

    /* Set by sv_cases_run. */
    bool passed;
    sv_snippet_outcome outcome;
} sv_case;

typedef struct {
    sv_case *items;
    size_t count;
    size_t passed;
} sv_cases;

/* Reads a file's contents, as people save them; `name` is for errors. Every fault is SV_EXIT_USAGE,
 * and so is a list without a case. *cases starts zeroed, and can be freed after either outcome. */
int sv_cases_parse(const char *name, const char *data, size_t size, sv_cases *cases, sv_error *err);
/* The same for a list that is part of a larger document. */
int sv_cases_from_json(const char *name, const cJSON *list, sv_cases *cases, sv_error *err);

/* Compiles once, and runs each case in a fresh jail. A case passes if its verdict is ok and
 * sv_cases_first_difference finds none. */
int sv_cases_run(sv_cases *cases, const sv_snippet_request *request, sv_error *err);

typedef struct {
    size_t line;                   /* from 1; 0 if there is no difference */
    const char *expected, *actual; /* that line of each; NULL for one that has ended */
    size_t expected_size, actual_size;
} sv_case_difference;

/* White space at the end of a line, and blank lines at the end, make no difference. */
sv_case_difference sv_cases_first_difference(const sv_case *item);
/* The share that passed, rounded; but 100 only for all, and 0 only for none. */
int sv_cases_score(const sv_cases *cases);
/* The document of `validate --json`. The caller frees it. */
cJSON *sv_cases_json(const sv_cases *cases);
void sv_cases_free(sv_cases *cases);
