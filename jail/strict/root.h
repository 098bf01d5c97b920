/* The strict jail's root. Unlike an agent's, it holds nothing that its layout does not list. */
#pragma once

#include "jail/layout.h"
#include "jail/strict/strict.h"

/* Fills an empty layout with what the job may see, each place before those beneath it. */
int sv_root_plan(const sv_strict_job *job, sv_layout *layout, sv_error *err);

/* For pid 1 of new namespaces: mounts the layout, lets go of the host's tree, and enters the
 * scratch directory, which then holds the job's files. */
int sv_root_enter(const sv_strict_job *job, const sv_layout *layout, sv_error *err);

/* Whether more has been put in the scratch directory than the job may, in bytes or in files. */
bool sv_root_scratch_full(void);
