/* All that a run does for the command in its jail. What is not listed here is refused, so a new
 * command or option stays out of an agent's reach until it is added.
 */
#pragma once

#include "cli/command.h"

typedef enum {
    SV_OFFER_READS,
    SV_OFFER_SCORES,
    SV_OFFER_SUBMITS,
    SV_OFFER_IN_JAIL, /* it needs nothing from outside, and is never run there */
} sv_offer_kind;

typedef struct {
    const char *command;
    sv_offer_kind kind;
    const char *options[8];
    const char *actions[3]; /* if there are any, the first operand must be one */
    /* These two name paths, which cross the socket relative to the project. */
    bool path_operands;
    const char *path_option;
} sv_offer;

/* NULL if the command is not offered at all. */
const sv_offer *sv_offer_find(const sv_command *command);
/* NULL if the run may do this call. Otherwise the part that it may not, such as "promote",
 * "memory add" or "status --sandbox"; the caller frees it. */
char *sv_offer_check(const sv_call *call);
