/* How one run of a snippet ended. */
#pragma once

#include "jail/strict/strict.h"
#include "lib/json.h"

/* Scripts know these six. The limits on stack, processes and scratch space are SV_SNIPPET_ERROR,
 * told apart by `limit`. */
typedef enum {
    SV_SNIPPET_OK,
    SV_SNIPPET_ERROR,
    SV_SNIPPET_SYNTAX, /* none of it has run */
    SV_SNIPPET_TIMEOUT,
    SV_SNIPPET_MEMORY,
    SV_SNIPPET_OUTPUT_LIMIT,
} sv_snippet_verdict;

typedef struct {
    sv_snippet_verdict verdict;
    const char *limit; /* "time", "memory", "output", "stack", "processes", "scratch" or NULL */
    char message[160]; /* why it failed, in SentVibe's words; empty if it did not */
    sv_buf output;     /* exact bytes */
    sv_buf errors;     /* its standard error, or the compiler's */
    int exit_code;
    int signal; /* or 0 */
    int64_t time_ms;
    uint64_t memory_kib;
} sv_snippet_outcome;

const char *sv_snippet_verdict_name(sv_snippet_verdict verdict);
/* The errors, and the message too unless they say it all. The caller frees it. */
char *sv_snippet_outcome_error(const sv_snippet_outcome *outcome);
/* The document of `exec --json`. The caller frees it. */
cJSON *sv_snippet_outcome_json(const sv_snippet_outcome *outcome);
void sv_snippet_outcome_free(sv_snippet_outcome *outcome);

/* These fill in an empty outcome from a run and from a failed check, and take the result's text. */
void sv_snippet_outcome_judge(sv_snippet_outcome *outcome, sv_strict_result *result,
                              bool overflowed, const sv_strict_limits *limits);
void sv_snippet_outcome_reject(sv_snippet_outcome *outcome, sv_strict_result *result,
                               const sv_strict_limits *limits);
void sv_snippet_outcome_copy(sv_snippet_outcome *to, const sv_snippet_outcome *from);
