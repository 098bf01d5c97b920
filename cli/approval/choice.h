/* Taking some files of a change and skipping the others. */
#pragma once

#include "cli/output.h"
#include "gate/verdict.h"

typedef enum {
    SV_PICK_OPEN,
    SV_PICK_TAKEN,
    SV_PICK_SKIPPED,
} sv_pick;

/* Asks about the verdict's files in turn. `picks` has a zeroed element for each of the candidate's
 * entries; those of implied ones stay open. Leaving is SV_EXIT_NO. */
int sv_choice_ask(FILE *out, const sv_verdict *verdict, sv_pick *picks, sv_error *err);
/* Scores what was taken, with the contents that `whole` has, and with any skipped entry that it
 * cannot land without. If the real tree has changed there meanwhile, it is SV_EXIT_CONFLICT.
 * *part can be freed after either outcome. */
int sv_choice_review(const sv_gate *gate, const sv_verdict *whole, const sv_pick *picks,
                     sv_verdict *part, sv_error *err);
