/* Finding a language's runtime as the user's shell would, by reading files and running nothing. */
#pragma once

#include "jail/snippet/language.h"

typedef struct {
    char *program;   /* absolute */
    char *prefix;    /* the installation that it belongs to, or NULL */
    sv_strings show; /* what the jail needs for it, beyond the system's own files */
} sv_runtime;

/* Takes the first on PATH that can work in a jail. None is SV_EXIT_USAGE. */
int sv_runtime_find(const sv_snippet_language *language, sv_runtime *runtime, sv_error *err);
void sv_runtime_free(sv_runtime *runtime);
