/* A report retold for whoever wrote the change. It says nothing that the report and the earlier
 * submissions do not hold. As JSON:
 *
 *   overall, correctness, efficiency, readability, bestPractices
 *               from 0 to 1; all 0 when nothing was scored
 *   strengths, weaknesses, suggestions
 *               a few lines each, the gravest first
 *   progress    what has changed since the earlier submissions, or null
 *   message     the score, the progress and what holds the change
 *   followUp    one question
 *
 * Its texts have no control characters, and together at most SV_FEEDBACK_MAX_TEXT bytes.
 */
#pragma once

#include "scorer/faults.h"

#define SV_FEEDBACK_MAX_TEXT 6000

/* What a report cannot know. Any member may be 0 or NULL. */
typedef struct {
    const char *path; /* one that the change touches */

    size_t earlier; /* the number of the last submission that had another candidate */
    int earlier_score;
    const sv_faults *earlier_faults;
    size_t same_as;     /* an earlier submission that had this very candidate */
    bool repeated;      /* and no other came between them */
    const char *edited; /* a test file that was edited after a failure */

    const char *refusal;   /* a person's no that still stands, as a clause with its reason */
    bool refused_as_it_is; /* it was said of this very candidate */
    bool review_asked;

    /* Without a report: the first few paths in conflict, and how many there are. */
    const sv_strings *conflicts;
    size_t conflict_count;
} sv_feedback_context;

/* The `feedback` object of a finished report. The caller frees it. */
cJSON *sv_feedback_make(const sv_report *report);
/* The same in its context. `report` is NULL for a change that was not scored. */
cJSON *sv_feedback_make_in(const sv_report *report, const sv_feedback_context *context);
