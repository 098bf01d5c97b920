/* The next job's jail, built while the present job runs. No job has been in it.
 *
 * `ground` is a text that names the mounts that a jail is built from. With NULL none is built or
 * taken, nor is one for a job without `recurs`.
 */
#pragma once

#include "jail/job.h"

/* It starts as {0}. */
typedef struct {
    sv_cell *cell;
    char *ground;
    char *exchange; /* its own empty directory, until it takes the place of a job's */
} sv_ahead;

/* Starts a jail like the one that `job` got. A failure is left for the next job to meet. */
void sv_ahead_build(sv_ahead *self, const char *ground, const sv_jail_spec *spec, const sv_job *job,
                    const char *scratch);
/* The jail, if it suits the job; else NULL. None is left in either case. */
sv_cell *sv_ahead_take(sv_ahead *self, const char *ground, const sv_job *job);
void sv_ahead_drop(sv_ahead *self);
