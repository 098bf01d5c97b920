/* A project's sandboxes: what each holds, and deleting one. */
#pragma once

#include "gate/gate.h"
#include "gate/server/control.h"
#include "lib/json.h"

/* Also what removing the sandbox would lose. */
typedef struct {
    char *name;
    sv_control_status view;
    uint64_t seq;           /* the number of records */
    sv_hash_text candidate; /* empty when nothing is pending */
    size_t changes;
    size_t conflicts;
    size_t left_behind_files;
    bool own_commits; /* the view's .git has commits that the real repository lacks */
    uint64_t bytes;   /* on disk, its copy-on-write home included */
    char *fault;      /* why its journal could not be read, or NULL; then the counts are 0 */
} sv_summary;

typedef struct {
    sv_summary *items; /* by name */
    size_t count;
} sv_summaries;

/* Both can be freed after either outcome. A damaged sandbox is no error: it has a fault. */
int sv_summary_read(const sv_gate *gate, sv_summary *summary, sv_error *err);
int sv_summaries_read(const sv_project *project, const sv_listener *listener,
                      sv_summaries *summaries, sv_error *err);

cJSON *sv_summary_json(const sv_summary *summary);
/* The document of `list --json`: "project" and "sandboxes". */
cJSON *sv_summaries_json(const sv_project *project, const sv_summaries *summaries);

void sv_summary_free(sv_summary *summary);
void sv_summaries_free(sv_summaries *summaries);

/* Deletes the sandbox with its journal and its home, even a damaged one. One that is in use is
 * SV_EXIT_NO, and stays whole. */
int sv_gate_remove(const sv_gate *gate, sv_error *err);
