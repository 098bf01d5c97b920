/* The plan that takes a promotion out of the real tree as it is now. */
#pragma once

#include "gate/gate.h"
#include "gate/undo/target.h"

typedef struct sv_reversal_item sv_reversal_item;

typedef struct {
    sv_plan plan;      /* lacks only its payload; borrows from the reversal and the target */
    sv_strings merged; /* files from which the change is taken out by line */
    sv_strings spared; /* paths that stay as a person has left them */

    /* The rest is its own. */
    sv_target *target;
    const sv_listener *listener;
    sv_reversal_item *items;
    size_t count;
    sv_plan_entry *entries;
} sv_reversal;

/* Writes nothing. A later edit that cannot be spared is SV_EXIT_CONFLICT. *reversal must not move,
 * and can be freed after either outcome, as a zeroed one can. */
int sv_reversal_plan(sv_target *target, const sv_listener *listener, sv_reversal *reversal,
                     sv_error *err);
void sv_reversal_free(sv_reversal *reversal);
