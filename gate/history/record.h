/* Putting a submission, and a request for review, into the journal. */
#pragma once

#include "gate/verdict.h"

typedef enum {
    SV_HOW_SCORE,
    SV_HOW_SUBMIT,
    SV_HOW_REVIEW,
    SV_HOW_GATE,
} sv_how;

/* Gives a verdict whose outcome is settled its feedback and signals, and journals it with its
 * number. A promotion's comes just before it, so that no crash leaves one without the other. A
 * journal that cannot take it is only a notice, as a full disk must not stop a person's review. */
void sv_submission_record(const sv_gate *gate, sv_how how, sv_verdict *verdict);

/* The signals that a verdict will get, once it has a report and before it is recorded. */
cJSON *sv_submission_signals(const sv_verdict *verdict);

/* So that a rejection has a submission to belong to, adds one for a candidate that is not the
 * latest submission's. */
void sv_submission_record_unscored(const sv_gate *gate, const sv_candidate *candidate);

/* Holds the pending paths for a person. Nothing pending is no error. */
int sv_submission_ask_review(const sv_gate *gate, const sv_request *request, sv_error *err);
