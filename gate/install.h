/* Dependency folders stay behind, so a lockfile that lands leaves the real ones out of date. */
#pragma once

#include "gate/candidate.h"

/* The command, to be run in the entry's directory, that installs what it locks. NULL unless the
 * entry gives a lockfile new contents. */
const char *sv_install_command(const sv_candidate_entry *entry);

/* Adds "install": a path and a command for each such entry. */
void sv_install_describe(const sv_candidate *candidate, cJSON *object);
