/* Lists of path patterns in gitignore syntax. A list starts as {0}; matching is thread-safe. */
#pragma once

#include "lib/buf.h"

typedef struct {
    sv_strings lines; /* as they were added */
} sv_patterns;

void sv_patterns_add(sv_patterns *patterns, const char *line);
/* Whether the list matches path or a directory above it. The last matching line decides. */
bool sv_patterns_match(const sv_patterns *patterns, const char *path, bool is_dir);
/* The same for a single pattern. */
bool sv_pattern_match(const char *line, const char *path, bool is_dir);
void sv_patterns_free(sv_patterns *patterns);
