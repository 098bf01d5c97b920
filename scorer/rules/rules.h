/* The half of the scorer that reads source. It runs none of the project's code: its only jobs are
 * syntax checkers and ctags, jailed, on copies in input->scratch. catalog.c lists the rules.
 *
 * A checker that is missing or fails is a finding. An error is the jail's own failure, or a
 * memory file that cannot be read.
 */
#pragma once

#include "scorer/input.h"
#include "scorer/report.h"

/* syntaxValidation for the languages whose checkers need no build, and conflict markers. Being
 * cheap, it can run before the build and the tests. */
int sv_rules_check_syntax(const sv_score_input *input, sv_report *report, sv_error *err);

/* The project's own ways of compiling the candidate. */
typedef struct {
    void *context;
    /* 1 if a build that works compiles this file, or with `or_tests` if the tests do; 0 if not;
     * -1 on an error. */
    int (*compiles)(void *context, const sv_score_file *file, bool or_tests, sv_error *err);
} sv_builder;

/* syntaxValidation for C and C++. The builder, which may be NULL, is asked only about files that a
 * compiler does not accept on their own. */
int sv_rules_check_compiled(const sv_score_input *input, const sv_builder *builder,
                            sv_report *report, sv_error *err);

/* syntaxValidation for source in a language with no checker, when neither a build nor tests have
 * passed on it. */
void sv_rules_note_unchecked(const sv_score_input *input, sv_report *report);

/* patternAlignment, memoryConsistency and riskAssessment, with the caps that follow from paths,
 * contents and input->concerns. */
int sv_rules_check_source(const sv_score_input *input, sv_report *report, sv_error *err);

/* The rule whose findings say that a dependency was added or changed. */
#define SV_RULE_DEPENDENCY "dependency-change"
