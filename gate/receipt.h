/* What must follow a promotion: its note, the view letting go of its paths, and project history.
 *
 * A receipt lists all of that, and travels in the promotion's own intent record. So whichever
 * command finishes the promotion, the one that began it or the next, files the same receipt.
 */
#pragma once

#include "gate/promotion/promotion.h"
#include "gate/trial.h"
#include "gate/verdict.h"

/* What the notes of a promotion, an undo and a rejection share: "who" (NULL for the user that runs
 * this process) and "reason"; and the candidate, with as many of its paths as fit in a record. */
void sv_receipt_describe_person(const char *who, const char *reason, cJSON *note);
void sv_receipt_describe_change(const sv_candidate *candidate, cJSON *note);

/* `approval` is NULL for an automatic promotion. The caller frees the text. */
char *sv_receipt_write(const sv_verdict *verdict, const sv_approval *approval);

/* Files the receipt of a completed promotion; a second time changes nothing. `files` is NULL after
 * a crash, and then history gets the change's hashes without its lines. */
int sv_receipt_file(const sv_project *project, const sv_promotion_outcome *outcome,
                    const sv_trial_files *files, const sv_listener *listener, sv_error *err);
