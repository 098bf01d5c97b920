/* Keeping the history of build output within a budget.
 *
 * Only old contents of files that stay behind are ever erased, oldest first: a file counts if every
 * name that it had is ignored, litter or in a .git, and it was never promoted. Nothing that the
 * view shows, or that a merge needs, is touched.
 */
#pragma once

#include <sys/types.h>

#include "lib/sandbox.h"

typedef struct {
    uint64_t erased_bytes;
    uint64_t kept_bytes; /* of such history */
} sv_gc_result;

/* Works mounted or not. The caller must hold no snapshot of the journal. */
int sv_gc_sandbox(const sv_sandbox *sandbox, uint64_t budget, sv_gc_result *result, sv_error *err);

/* The same with the configured budget, if the journal has grown enough since the last time for that
 * to be worth reading it. A failure only leaves the work for the next time. */
void sv_gc_if_due(const sv_sandbox *sandbox);

/* Forks a low-priority process that does so whenever the journal gains an object, and sleeps
 * otherwise. Returns its pid, or 0. It dies with its parent. */
pid_t sv_janitor_start(const sv_sandbox *sandbox);
