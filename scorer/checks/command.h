/* Shell commands, rewritten so that the test runners in them report every test. */
#pragma once

#include "lib/json.h"

/* What runners are told to write in the exchange directory. Further ones put a number first. */
#define SV_RESULTS_JUNIT "junit.xml"
#define SV_RESULTS_JEST "jest.json"

typedef struct {
    const cJSON *scripts; /* "scripts" of the real tree's package.json, or NULL */
    bool without_lint;    /* linters are a check of their own: leave them out of scripts */
    sv_strings *linters;  /* is given each linter's command, or NULL */
    int reports;          /* how many runners were told to write a file */
    size_t runners;       /* how many were recognised */
    bool names_tests;     /* set when a runner was recognised */
} sv_rewrite;

/* Returns the command to run instead. `npm test` and `npm run NAME` give way to the script and
 * to its pre and post steps, except those that need the network. Shell that is too intricate to
 * be sure of is left as it is. */
char *sv_command_rewrite(const char *command, sv_rewrite *rewrite);

/* The linter or type checker that a simple command starts, or NULL. */
char *sv_command_linter(const char *simple);
/* The command as it is run from the root, for a package in `directory`. */
char *sv_command_in(const char *directory, const char *command);

/* One word of shell that stands for text. */
char *sv_command_quote(const char *text);
