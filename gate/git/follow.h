/* The process that moves a mounted view's git pins on when a person's git changes the real ones.
 * It sleeps on inotify, and ends with its parent. Without it the pins only stay as they are, which
 * is outdated but consistent, so it has no failures to report. */
#pragma once

#include <sys/types.h>

#include "lib/sandbox.h"

/* Call it once the views answer, from a single thread. Returns 0 if there is no repository. */
pid_t sv_git_follow_start(const sv_sandbox *sandbox);
/* Call it before the servers are stopped. Sets *pid to 0, and does nothing if it was. */
void sv_git_follow_stop(pid_t *pid);
