/* How the gate would have treated a project's own commits, and broken versions of them.
 *
 * Each commit is scored as a change to its first parent, by the real gate, in a child process whose
 * project is a scratch tree and whose state is private. The repository is only read.
 *
 * The result is a JSON document; sentvibe-scoring(7) gives its keys and defines its terms.
 */
#pragma once

#include "gate/gate.h"
#include "lib/json.h"

typedef struct {
    uint64_t count;       /* of commits */
    const char *revision; /* the newest of them; NULL for HEAD */
    bool merged_only;     /* make no broken version */
    sv_listener listener;
    /* Shown each commit's part of the document once it is known. May be NULL. */
    void (*scored)(const cJSON *commit);
} sv_calibration;

/* Adds "environment", "commits" and "summary" to the document. A commit that cannot be scored has
 * an "error", and the rest go on. SIGINT, SIGTERM, SIGHUP and SIGPIPE take effect only once the
 * scratch files are gone. */
int sv_calibrate(const sv_project *project, const sv_calibration *options, cJSON *document,
                 sv_error *err);

/* The figures for an array of commits. */
cJSON *sv_calibration_summarize(const cJSON *commits);
