/* What the reviewer command answers. It is untrusted: a model wrote it after reading the agent's
 * words. */
#pragma once

#include "gate/reviewer/reviewer.h"

#define SV_REVIEWER_VERSION 1

/* Errors lack their subject, as those of sv_hook_run do. */

/* One JSON object and nothing else, of a version that is understood. */
int sv_answer_parse(const sv_buf *text, cJSON **answer, sv_error *err);
/* Fills a zeroed report, the opinion, with the answer's findings alone, and finishes it. It can be
 * freed after either outcome. */
int sv_answer_read_review(const cJSON *answer, sv_report *opinion, sv_error *err);
int sv_answer_read_intent(const cJSON *answer, sv_reviewer_intent *intent, sv_error *err);

/* Adds an opinion to a finished report, and finishes it again. The score does not rise, and does
 * not fall below 70 for it. */
void sv_answer_apply(const sv_report *opinion, sv_report *report);
