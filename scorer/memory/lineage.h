/* Which versions of files SentVibe itself put in the real tree, and what each one replaced. */
#pragma once

#include "scorer/input.h"

/* Starts as {0}. */
typedef struct {
    bool loaded;
    sv_buf steps;
} sv_lineage;

/* Adds a promotion. The caller holds the history's lock. */
int sv_lineage_record(int project_state, const sv_score_file *files, size_t count, sv_error *err);

/* Whether promotions alone led to this version of a file, from nothing or from the version
 * `kept`, which may be NULL. In doubt they did not. */
bool sv_lineage_traces(sv_lineage *lineage, int project_state, const char *path,
                       const sv_hash *version, const sv_hash *kept);
void sv_lineage_free(sv_lineage *lineage);
