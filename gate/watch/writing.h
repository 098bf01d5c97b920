/* Whether a candidate was cut in the middle of a write. */
#pragma once

#include "gate/candidate.h"

/* Call it right after the cut. Sets *path to that of an entry whose file is in mid-write, or may
 * have been at the cut; else to NULL. */
int sv_writing_find(const sv_candidate *candidate, const char **path, sv_error *err);
