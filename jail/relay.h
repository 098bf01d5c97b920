/* A jailed command that a person attends: it gets the caller's streams, terminal and signals. */
#pragma once

#include "jail/jail.h"

/* Returns when nothing is left in the jail. If the caller was told to end meanwhile, ending->signal
 * says so even when the command caught the signal and exited. */
int sv_relay_run(const sv_jail_spec *spec, sv_jail_ending *ending, sv_error *err);
