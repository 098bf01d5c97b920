/* The rules under which gate/reviewer/ reports what the user's reviewer command said. None is
 * optional, since a project must not be able to switch off what the user has set up. */
#pragma once

#include "scorer/report.h"

typedef enum {
    SV_REVIEWER_OBJECTION,
    SV_REVIEWER_SCORE,
    SV_REVIEWER_CONCERN,
    SV_REVIEWER_NOTE,
    SV_REVIEWER_FAILED,
    SV_REVIEWER_UNSEEN,
    SV_REVIEWER_RULES,
} sv_reviewer_rule;

extern const sv_rule sv_reviewer_rules[SV_REVIEWER_RULES];
extern const sv_catalog sv_reviewer_catalog;
