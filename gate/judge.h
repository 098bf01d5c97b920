/* Scoring a candidate, and binding the verdict to all that it rests on. */
#pragma once

#include "gate/verdict.h"

typedef enum {
    SV_REUSE_ANY,
    /* A check can fail for what no hash covers, such as a missing tool, so asking again runs it
     * again. So does a change of toolchain or of installed packages. */
    SV_REUSE_IF_CHECKS_PASSED,
} sv_reuse;

/* Gives a verdict that has its candidate a report: one from the journal that is bound to the same
 * candidate, base and policy, or else a new one, which it journals. */
int sv_judge_score(const sv_gate *gate, const sv_request *request, const sv_config *config,
                   sv_reuse reuse, sv_verdict *verdict, sv_error *err);

/* Whether the real tree, its policy and its branch are still those of the verdict. */
int sv_judge_still_bound(const sv_verdict *verdict, bool *bound, sv_error *err);
