/* The rules that come from installing, building, linting and type checking. */
#pragma once

#include "scorer/report.h"

typedef enum {
    SV_CHECKS_BUILD_BROKEN,
    SV_CHECKS_LINT_FAILED,
    SV_CHECKS_TYPES_FAILED,
    SV_CHECKS_CHECKER_NOT_INSTALLED,
    SV_CHECKS_DEPENDENCY_NOT_INSTALLED,
    SV_CHECKS_UNMEASURED,
    SV_CHECKS_COUNT,
} sv_checks_id;

extern const sv_rule sv_checks_rules[SV_CHECKS_COUNT];
extern const sv_catalog sv_checks_catalog;
