/* What SentVibe says to whoever writes the code: before they start, in answer to a message, and in
 * answer to a piece of code. docs/mcp.md describes the documents.
 *
 * Each call sets *json to a new document, which the caller frees, or fails and leaves it NULL. The
 * calls fork, so the caller must have a single thread. A faulty request is SV_EXIT_USAGE.
 */
#pragma once

#include "gate/gate.h"
#include "lib/json.h"

#define SV_GUIDE_MAX_MESSAGE ((size_t)64 << 10)

/* The document of `guidance --json`: {project, threshold, autoPromote, checks: [{name, command,
 * configured}], conventions: [TEXT], decisions: [{id, text, ...}], alwaysReview, denyWrite,
 * denyRead, howToSubmit: [TEXT]}. */
int sv_guide_describe(const sv_gate *gate, cJSON **json, sv_error *err);

/* {intent, confidence, detectedBy, action, message}. `intent` is "write_code", "review_code" or
 * "other", and `detectedBy` is "rules" or "reviewer". `action` is "guidance", with `guidance` as
 * above; "review", with `review` as `score --json`; or "clarify", where `message` is the question.
 * It never promotes. An empty text, or one over SV_GUIDE_MAX_MESSAGE, is a faulty request. */
int sv_guide_answer_message(const sv_gate *gate, const char *text, cJSON **json, sv_error *err);

typedef struct {
    const char *code;
    size_t code_size;
    const char *language; /* needed only without a path */
    const char *path;     /* relative to the project, or NULL */
    const char *intent;   /* or NULL */
    /* As in sv_request. */
    char *(*objection)(void *context);
    void *context;
} sv_guide_code;

/* With a path, writes the code there in the sandbox, mounted or not, and submits all that is
 * pending: the document of `submit --json`. A path that leaves the project, runs through a symlink,
 * enters .git or names anything but a regular file is a faulty request. One under denyWrite or
 * denyRead is SV_EXIT_NO with err->errnum EACCES, and the attempt is journalled.
 *
 * Without a path, runs the code as a snippet: the document of `exec --json`, with `findings` and
 * `feedback` as in `submit --json`. The working directory must then be in the project, since that
 * is how the runner knows what to hide. */
int sv_guide_answer_code(const sv_gate *gate, const sv_guide_code *code, cJSON **json,
                         sv_error *err);
