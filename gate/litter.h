/* What tools leave in a project and can make again. */
#pragma once

#include <stdbool.h>

/* Whether the built-in table knows this path as a cache, a dependency folder or the like. */
bool sv_litter_matches(const char *path, bool is_dir);
