#include "scorer/reviewer/catalog.h"

const sv_rule sv_reviewer_rules[SV_REVIEWER_RULES] = {
    [SV_REVIEWER_OBJECTION] = {"reviewer-objection", SV_COMPONENT_RISK, SV_PART_WHOLE, 0,
                               SV_CAP_REVIEW,
                               .suggestion =
                                   "meet the reviewer's objection, or ask a person to review",
                               .summary = "The reviewer command wants a person to look."},
    [SV_REVIEWER_SCORE] =
        {"reviewer-score", SV_COMPONENT_RISK, SV_PART_WHOLE, 0, SV_SCORE_REVIEWABLE,
         .suggestion = "mend what the reviewer names, or ask a person to review",
         .summary = "The reviewer command gives a score under 100. That score is the cap, "
                    "but never less than 70."},
    [SV_REVIEWER_CONCERN] =
        {"reviewer-concern", SV_COMPONENT_RISK, SV_PART_WHOLE, 2, SV_CAP_NONE,
         .suggestion = "mend what the reviewer names",
         .summary = "The reviewer command finds a minor fault. These never take a score below 70."},
    [SV_REVIEWER_NOTE] = {"reviewer-note", SV_COMPONENT_RISK, SV_PART_WHOLE, 0, SV_CAP_NONE,
                          .suggestion = "consider what the reviewer says",
                          .summary = "The reviewer command has a remark or a suggestion."},
    [SV_REVIEWER_FAILED] =
        {"reviewer-failed", SV_COMPONENT_RISK, SV_PART_WHOLE, 0, SV_CAP_REVIEW,
         .suggestion =
             "submit again, and if it fails again have a person check the reviewer command",
         .summary = "The reviewer command fails, runs out of time, writes too much or gives no "
                    "valid answer."},
    [SV_REVIEWER_UNSEEN] =
        {"reviewer-unseen", SV_COMPONENT_RISK, SV_PART_WHOLE, 0, SV_CAP_REVIEW,
         .suggestion = "ask a person to review what the reviewer could not",
         .summary = "The reviewer command cannot be shown all of a change: the diff is over 1 MiB, "
                    "or a file is binary or hidden by denyRead."},
};

const sv_catalog sv_reviewer_catalog = {sv_reviewer_rules, SV_REVIEWER_RULES};
