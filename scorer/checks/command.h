/* Shell commands, rewritten so that the test runners in them report every test. */
#pragma once

#include "lib/json.h"

/* What runners are told to write in the exchange directory. */
#define SV_RESULTS_JUNIT "junit.xml"
#define SV_RESULTS_JEST "jest.json"

typedef struct {
    const cJSON *scripts; /* "scripts" of the real tree's package.json, or NULL */
    bool without_lint;    /* the lint script is a check of its own: leave it out of the others */
    bool names_tests;     /* set when a runner was recognised */
} sv_rewrite;

/* Returns the command to run instead. `npm test` and `npm run NAME` give way to the script and
 * to its pre and post steps, except those that need the network. Shell that is too intricate to
 * be sure of is left as it is. */
char *sv_command_rewrite(const char *command, sv_rewrite *rewrite);

/* One word of shell that stands for text. */
char *sv_command_quote(const char *text);
