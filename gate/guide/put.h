/* Writing one file into a sandbox on an agent's behalf, under the rules that its view enforces. */
#pragma once

#include "lib/sandbox.h"

/* A file that exists keeps its mode. guide.h says what is refused, and how. */
int sv_guide_put(const sv_sandbox *sandbox, const char *path, const char *data, size_t size,
                 sv_error *err);
