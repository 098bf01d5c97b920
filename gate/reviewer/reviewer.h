/* The user's `reviewer` command: a second opinion that can lower a score and never raise one.
 * docs/reviewer.md describes what it is sent and what it answers. The calls that run it fork, so
 * the caller must have one thread.
 */
#pragma once

#include "gate/verdict.h"

/* Mixes into a verdict's policy hash which reviewer the user has, if any. A faulty configuration is
 * SV_EXIT_USAGE. */
int sv_reviewer_bind(sv_hash *policy, sv_error *err);

/* Adds the reviewer's findings to a verdict's finished report, and finishes it again. Does nothing
 * without a reviewer. A reviewer that fails is a finding, and no error. */
int sv_reviewer_review(const sv_gate *gate, const sv_config *config, sv_verdict *verdict,
                       sv_error *err);
/* Whether the reviewer failed in this report, which then must not be reused. */
bool sv_reviewer_failed(const sv_report *report);

typedef struct {
    const char *name;  /* "write_code", "review_code" or "other"; NULL without a reviewer */
    double confidence; /* from 0 to 1 */
} sv_reviewer_intent;

/* Asks what a message is after. Secrets in it are masked first. After an error, which names the
 * cause, `name` is NULL too, and the caller falls back on its rules. */
int sv_reviewer_classify(const sv_project *project, const char *message, sv_reviewer_intent *intent,
                         sv_error *err);
