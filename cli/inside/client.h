/* The program's end in the jail of a run. It is a convenience and decides nothing: it turns the
 * names that were typed into ones that mean the same outside, and prints what comes back.
 */
#pragma once

#include "cli/command.h"

/* Whether this process is in a run's jail, and the call is one for the run to answer. */
bool sv_client_is_needed(const sv_call *call);
/* Returns the exit status, or -1 after filling in err. */
int sv_client_call(sv_call *call, sv_error *err);
