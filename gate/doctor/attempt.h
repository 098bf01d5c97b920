/* One trial in a process of its own, which it may change as it likes. */
#pragma once

#include "lib/error.h"

/* Works in the empty directory `dir`. On success it may leave in err->message what it saw. */
typedef int (*sv_attempt)(const char *dir, sv_error *err);

/* Returns what the trial did. A crash, the time limit and a deferred interrupt are failures. Its
 * standard streams are /dev/null, and its process group is killed afterwards. */
int sv_attempt_make(sv_attempt attempt, const char *dir, int limit_ms, sv_error *err);
