/* A sandbox's submissions, read from its journal, where nothing ever drops them.
 *
 * A submission is one answer of the gate about a pending change, be it a score or a conflict, and
 * also when the change is the same as before. As JSON (later versions may add keys):
 *
 *   number       from 1, in the journal's order
 *   seq, time    of its record; the time is RFC 3339
 *   how          "score", "submit", "review" (a person's) or "gate" (the standing gate)
 *   intent       as the agent stated it, or null
 *   candidate    its hash
 *   journalSeq   the position at which that was cut
 *   changeCount  how many paths it changes
 *   outcome      "conflict", "held", "passed" or "promoted" (by its score, or on a person's word)
 *   reason       why it was held, or null
 *   score, level, decidedBy, components
 *                as in `score --json`; null for a conflict, and for a change that a person
 *                rejected unscored
 *   reused       whether an earlier verdict still stood
 *   askedReview  whether it came with --ask-review
 *   feedback     as in scorer/feedback.h; never null
 *   signals      [{kind, count, message, paths}]: what should make a reviewer look twice. The
 *                message is one line, and `paths` has a few examples or none. Kinds:
 *                review-asked, attempts, tests-edited, denied, unchanged, returned, flaky,
 *                after-refusal, intent-changed
 *   decisions    [{kind, seq, time, who, reason}]: what a person then did with it. Kinds:
 *                approved, forced, rejected, undone
 *
 * In full it also has:
 *
 *   findings, checks, changes
 *                as in `score --json`; [] for what there was none of
 *   reviewer     those of the findings that are the reviewer command's, or null if none is
 *
 * `score --json` and `submit --json` have the number as "submission", and "signals".
 */
#pragma once

#include "lib/json.h"
#include "lib/sandbox.h"

/* {0} asks for all of them, in brief. Submission N alone is {.after = N - 1, .limit = 1}. */
typedef struct {
    size_t after; /* only those with a higher number */
    size_t limit; /* at most so many; 0 for no limit */
    bool latest;  /* when there are more than that, keep the last ones and not the first */
    bool full;
} sv_submissions_query;

/* Gives {"total": all that the sandbox has, "submissions": [oldest first], "next": the `after` of
 * the following page, or null}, which the caller frees. It only reads the journal, waits for no
 * writer and does not fork. */
int sv_submissions_read(const sv_sandbox *sandbox, const sv_submissions_query *query, cJSON **page,
                        sv_error *err);
