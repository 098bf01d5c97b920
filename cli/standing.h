/* What the commands that keep a gate standing share. */
#pragma once

#include "cli/command.h"
#include "gate/watch/watch.h"

/* Reads --idle, or gives the default. */
int sv_standing_gate_read_idle(const sv_call *call, int *idle_ms, sv_error *err);
/* The same for a command with --gate: without that it gives 0, and refuses --idle. With it, a gate
 * that is already standing is SV_EXIT_NO. */
int sv_standing_gate_idle(const sv_call *call, int *idle_ms, sv_error *err);
/* Prints each verdict on standard output: as a report, or with --json as one line. */
sv_watch_voice sv_standing_gate_voice(sv_call *call);
