/* Which of the project's own files a Python, JavaScript, TypeScript, C or C++ file imports. */
#pragma once

#include "scorer/rules/study.h"

/* Adds each imported path to `found`, with its line as the count. Paths are resolved in the real
 * tree, or with `after` in the candidate. Imports inside a block, and those of types alone, do not
 * run when the file is loaded and are left out. */
void sv_imports_list(const sv_study *study, const char *path, bool after, sv_map *found);
