/* What a project remembers.
 *
 * Decisions are kept in the real tree, so that they can be committed and shared. History, which
 * says what people did with earlier changes in any sandbox, is kept in the state directory.
 */
#pragma once

#include "lib/json.h"
#include "scorer/input.h"

#define SV_MEMORY_PATH ".sentvibe/memory.json"

typedef struct {
    int id; /* unique in the file */
    char *text;
    char *forbid;  /* a PCRE2 pattern that no new line may match, or NULL */
    char *require; /* one that every changed file must match, or NULL */
    char *in;      /* a gitignore pattern for the paths that it covers; NULL for all */
    char *time;    /* RFC 3339, or NULL */
} sv_decision;

typedef struct {
    sv_decision *items; /* oldest first */
    size_t count;
} sv_memory;

/* `project` is the real tree. A missing file is an empty memory; a faulty one is SV_EXIT_USAGE.
 * *memory can be freed after either outcome. */
int sv_memory_load(int project, sv_memory *memory, sv_error *err);
void sv_memory_free(sv_memory *memory);

/* These two replace the file atomically, and leave all its other bytes as they were. Concurrent
 * calls lose nothing. */

/* Records a decision, unless the very same is there, and sets *id. Empty text, or a pattern that
 * does not compile, is SV_EXIT_USAGE. The last three strings may be NULL. */
int sv_memory_add(int project, const char *text, const char *forbid, const char *require,
                  const char *in, int *id, sv_error *err);
/* An unknown id is SV_EXIT_USAGE. */
int sv_memory_remove(int project, int id, sv_error *err);

/* {id, text, forbid, require, in, time}; the caller frees it. */
cJSON *sv_decision_to_json(const sv_decision *decision);

typedef enum {
    SV_HISTORY_PROMOTED,
    SV_HISTORY_REJECTED,
    SV_HISTORY_UNDONE,
} sv_history_outcome;

/* Remembers what became of a change. `files` is always the change as the agent made it, also for
 * an undo; only its paths, its symbols and hashes of its lines are kept. `intent` and `reason` may
 * be NULL. */
int sv_history_record(int project_state, sv_history_outcome outcome, const sv_score_file *files,
                      size_t file_count, const char *intent, const char *reason, sv_error *err);
/* Marks the promotion that was recorded between two times, in nanoseconds, as undone. */
int sv_history_record_undo(int project_state, int64_t from, int64_t until, const char *reason,
                           sv_error *err);
/* When a person last rejected or undid a change, in nanoseconds; 0 for never. */
int64_t sv_history_last_refusal(int project_state);
