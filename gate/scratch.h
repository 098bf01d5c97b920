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

/* Deletes those that nobody holds. What it cannot delete waits for the next sweep. */
void sv_scratch_sweep(const sv_project *project);
