/* Whether a commit's own tests accept a version of it, found by running them in a jail.
 *
 * It takes the project's commands from the scorer's detection, and nothing else: no comparison with
 * the base, no cached result, no rule. A command accepts by exiting with 0 and printing no failure.
 */
#pragma once

#include "gate/calibrate/draft.h"
#include "gate/scratch.h"
#include "gate/session/workspace.h"
#include "scorer/checks/plan.h"

typedef enum {
    SV_ANSWER_ACCEPTED,
    SV_ANSWER_REJECTED, /* a test command failed */
    SV_ANSWER_UNBUILT,  /* the build or the setup failed */
    SV_ANSWER_STUCK,    /* a command was stopped, for its time or its output */
    SV_ANSWER_NO_TESTS,
    SV_ANSWERS,
} sv_answer;

extern const char *const sv_answer_names[SV_ANSWERS];

typedef struct {
    sv_answer answer;
    const char *command; /* the one that did not accept, or NULL; the oracle's own */
    char *output;        /* of that command, or NULL */
    sv_strings failed;   /* the tests that it named as failing */
} sv_ruling;

void sv_ruling_free(sv_ruling *ruling);

/* It must not move once it is open. */
typedef struct {
    const sv_draft *commit;
    sv_config config;
    sv_scratch scratch;
    sv_throwaway_site site;
    sv_plan plan;
    sv_throwaway *kept; /* where starting afresh would mean building afresh */
    sv_draft shown;     /* what that view holds */
    int patience_ms;    /* 0 until the first version has run */
} sv_oracle;

/* Borrows the project and the commit. `files` are the base's. *oracle starts as {0}, and can be
 * freed after either outcome. */
int sv_oracle_open(const sv_project *project, const sv_strings *files, const sv_draft *commit,
                   sv_oracle *oracle, sv_error *err);
/* Ask about the commit itself first: its time sets the limit for the others. */
int sv_oracle_ask(sv_oracle *oracle, const sv_draft *version, sv_ruling *ruling, sv_error *err);
/* Makes the next question start from a fresh view. */
void sv_oracle_forget(sv_oracle *oracle);
void sv_oracle_free(sv_oracle *oracle);
