/* Runs one command line from the jail, outside it, if cli/inside/offer.h allows that. */
#pragma once

#include "cli/inside/desk.h"
#include "cli/output.h"

typedef struct {
    const sv_desk *desk;
    char **words;
    sv_output_taste taste;
    int sarif; /* a pipe for the SARIF log, or -1 */
} sv_worker_order;

bool sv_worker_would_score(char **words);
/* For a process of its own, which prints as the program does and must then exit with the result.
 * SIGTERM ends it, unless it has begun to promote. */
int sv_worker_run(const sv_worker_order *order);
