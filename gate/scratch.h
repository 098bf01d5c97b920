/* Private directories in the project's state that last as long as one command needs them.
 *
 * Each is locked while it is in use. The kernel drops the lock of a killed process, which is how
 * the next command tells what it may sweep away.
 */
#pragma once

#include "lib/sandbox.h"

typedef struct {
    const sv_project *project;
    char *path; /* absolute */
    int fd;
} sv_scratch;

int sv_scratch_open(const sv_project *project, sv_scratch *scratch, sv_error *err);
/* Deletes it. Does nothing to a zeroed one, or after a failed open. */
void sv_scratch_free(sv_scratch *scratch);

/* Deletes a directory in the project's state so that a kill cannot leave half of it in its place.
 * Returns a negative errno on failure. */
int sv_scratch_delete(const sv_project *project, int parent, const char *path);

/* Deletes those that nobody holds. What it cannot delete waits for the next sweep. */
void sv_scratch_sweep(const sv_project *project);
