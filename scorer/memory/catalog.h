/* The rules that compare a change with what the project remembers. */
#pragma once

#include "scorer/report.h"

typedef enum {
    SV_MEMORY_DECISION_CONTRADICTED,
    SV_MEMORY_DECISION_UNCHECKED,
    SV_MEMORY_REPEATS_REFUSED,
    SV_MEMORY_REVERTS_PROMOTION,
    SV_MEMORY_SIMILAR_WORK,
    SV_MEMORY_RULES,
} sv_memory_rule;

extern const sv_rule sv_memory_rules[SV_MEMORY_RULES];
extern const sv_catalog sv_memory_catalog;
