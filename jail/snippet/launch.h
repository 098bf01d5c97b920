/* Turns a language's row into a job for the strict jail, and runs it. */
#pragma once

#include "jail/snippet/runtime.h"

typedef struct {
    const sv_snippet_language *language;
    sv_runtime runtime;
    sv_buf source;
    sv_buf program; /* once it is compiled */
} sv_launcher;

/* Checks or compiles the source. This alone is given the compiler's cache. */
int sv_launch_check(sv_launcher *launcher, sv_strict_result *result, sv_error *err);
int sv_launch_run(const sv_launcher *launcher, const sv_strict_limits *limits, const char *input,
                  size_t input_size, sv_strict_result *result, sv_error *err);
/* Runs one of the runtime's programs, with the snippet's files at hand. */
int sv_launch_tool(const sv_launcher *launcher, sv_word_list argv, sv_strict_result *result,
                   sv_error *err);
void sv_launcher_free(sv_launcher *launcher);
