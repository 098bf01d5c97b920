/* The commands that check a project: those its configuration names, and the rest by detection.
 * They come from the real tree. The candidate can only add the test files of a known runner.
 */
#pragma once

#include "scorer/checks/subject.h"

typedef struct {
    sv_check_kind kind;
    char *command;            /* as a person would type it */
    char *directory;          /* the package that it runs in; "" for the root */
    char *script;             /* as it is run */
    const char *pass_pattern; /* or NULL */
    int timeout_ms;           /* as configured, or 0 */
    size_t runners;           /* how many known test runners it starts */
    bool configured;
    bool names_tests; /* its runner is known, so a run that names no test ran none */
    bool related;     /* it reads a file that changed, for all that is known */
} sv_check;

typedef struct {
    sv_check *checks;
    size_t count;
    sv_strings env;    /* for every check */
    sv_strings absent; /* the commands of checkers that would apply, were they installed */
    bool compiles;     /* a fresh workspace would mean a fresh build */
} sv_plan;

/* Fills *plan, which starts as {0} and can be freed after either outcome. It may run jobs, to
 * find a Python that has pytest. */
int sv_plan_make(const sv_score_input *input, const sv_subjects *subjects, sv_plan *plan,
                 sv_error *err);
bool sv_plan_has(const sv_plan *plan, sv_check_kind kind);
void sv_plan_free(sv_plan *plan);

/* What detection finds for one kind, whatever is configured and whatever changed. Naming `command`
 * in the configuration gives the same plan as naming nothing. */
typedef struct {
    char *command;     /* or NULL */
    sv_strings absent; /* commands left out, as their program is not installed */
} sv_proposal;

typedef struct {
    sv_proposal kinds[SV_CHECK_KINDS];
} sv_proposals;

/* Of input it needs the base, its files and path, and trees that open, run and close. *proposals
 * starts as {0}, and can be freed after either outcome. */
int sv_proposals_make(const sv_score_input *input, sv_proposals *proposals, sv_error *err);
void sv_proposals_free(sv_proposals *proposals);

bool sv_check_runs_tests(const sv_check *check);
