/* Child processes that go on running this program. */
#pragma once

#include <sys/types.h>

#include "lib/mem.h"

/* For a child after fork: starts a session of its own, leaves the working directory, points the
 * standard streams at /dev/null, and closes every other descriptor but those in `keep`, which it
 * may renumber. Negative ones are passed over. Returns a negative errno on failure. */
int sv_process_detach(int *keep, size_t count);

/* Reaps the child and returns its wait status, or a negative errno. */
int sv_process_wait(pid_t pid);
/* Kills the child and reaps it. Does nothing for a pid of 0. */
void sv_process_end(pid_t pid);
