#include "scorer/memory/catalog.h"

const sv_rule sv_memory_rules[SV_MEMORY_RULES] = {
    [SV_MEMORY_DECISION_CONTRADICTED] =
        {"decision-contradicted", SV_COMPONENT_MEMORY, SV_PART_DECISIONS, 2, SV_CAP_REVIEW,
         .suggestion = "follow the decision, or ask a person to remove it",
         .summary = "A change breaks a recorded decision; each decision is charged once."},
    [SV_MEMORY_DECISION_UNCHECKED] = {"decision-unchecked", SV_COMPONENT_MEMORY, SV_PART_DECISIONS,
                                      0, SV_CAP_REVIEW,
                                      .suggestion = "have a person simplify the decision's pattern",
                                      .summary =
                                          "The pattern of a decision takes too long to match."},
    [SV_MEMORY_REPEATS_REFUSED] =
        {"repeats-refused", SV_COMPONENT_MEMORY, SV_PART_HISTORY, 4, SV_CAP_REVIEW,
         .suggestion = "take another approach, or ask the person first",
         .summary = "A change repeats one that a person rejected or undid, in any sandbox and "
                    "under any name."},
    [SV_MEMORY_REVERTS_PROMOTION] = {"reverts-promotion", SV_COMPONENT_MEMORY, SV_PART_HISTORY, 2,
                                     SV_CAP_NONE,
                                     .suggestion = "check that the earlier change is meant to go",
                                     .summary =
                                         "A change takes back a promotion of the last 14 days.",
                                     .optional = true},
    [SV_MEMORY_SIMILAR_WORK] =
        {"similar-work", SV_COMPONENT_MEMORY, SV_PART_HISTORY, 0, SV_CAP_NONE,
         .suggestion = "see how it went then; `sentvibe memory search` finds more",
         .summary = "An earlier promotion, refusal or commit is much like the change.",
         .optional = true},
};

const sv_catalog sv_memory_catalog = {sv_memory_rules, SV_MEMORY_RULES};
