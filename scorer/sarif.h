/* A report as a SARIF 2.1.0 log, for code scanning services and editors. */
#pragma once

#include "scorer/report.h"

typedef struct {
    const char *root;        /* the project's absolute path */
    const sv_report *report; /* finished; empty when nothing is pending */
    /* A changed path. Services refuse a result without a file, so a finding about the change as a
     * whole is put there. Needed if there are findings. */
    const char *anchor;
    const char *candidate; /* its hash, or NULL when nothing was scored */
    const char *failure;   /* why the change could not be scored, or NULL */
} sv_sarif_input;

/* The caller frees the log. */
cJSON *sv_sarif_make(const sv_sarif_input *input);
