/* The real tree that a verdict rests on, known by one stat walk. */
#pragma once

#include "gate/ignore.h"

typedef struct {
    sv_hash hash;     /* changes whenever a path that is part of the project does */
    sv_strings files; /* its regular files, in tree order */
} sv_base;

/* *base can be freed after either outcome. */
int sv_base_read(const sv_project *project, sv_ignore *ignore, sv_base *base, sv_error *err);
void sv_base_free(sv_base *base);
