/* The half of the scorer that reads source. It runs none of the project's code: its only jobs are
 * syntax checkers and ctags, jailed, on copies in input->scratch. docs/rules.md lists the rules.
 *
 * A checker that is missing or fails is a finding. An error is the jail's own failure, or a
 * memory file that cannot be read.
 */
#pragma once

#include "scorer/input.h"
#include "scorer/report.h"

/* syntaxValidation for everything but C and C++, and conflict markers. Being cheap, it can run
 * before the build and the tests. */
int sv_rules_check_syntax(const sv_score_input *input, sv_report *report, sv_error *err);

/* syntaxValidation for C and C++. `built` says that the project's build compiled them and has been
 * judged already, so that there is nothing more to check. */
int sv_rules_check_c_syntax(const sv_score_input *input, bool built, sv_report *report,
                            sv_error *err);

/* patternAlignment, memoryConsistency and riskAssessment, with the caps that follow from paths,
 * contents and input->concerns. */
int sv_rules_check_source(const sv_score_input *input, sv_report *report, sv_error *err);

/* The rule whose findings say that a dependency was added or changed. */
#define SV_RULE_DEPENDENCY "dependency-change"
