/* How a candidate compares with the one before it, and the question that it raises. */
#pragma once

#include "scorer/feedback.h"

/* Starts as {0}. */
typedef struct {
    sv_buf text;          /* whole sentences; empty if there is nothing to compare with */
    sv_strings gains;     /* those of them that are good news */
    sv_strings broken;    /* faults that are back, then tests that newly fail */
    sv_strings persisted; /* tests that still fail */
} sv_progress_account;

void sv_progress_compare(const sv_report *report, const sv_feedback_context *context,
                         sv_progress_account *account);
void sv_progress_account_free(sv_progress_account *account);

/* The follow-up. `report` may be NULL. The caller frees it. */
char *sv_progress_question(const sv_report *report, const sv_feedback_context *context,
                           const sv_progress_account *account);
