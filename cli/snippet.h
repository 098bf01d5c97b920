/* What `exec` and `validate` share. */
#pragma once

#include <stdio.h>

#include "cli/command.h"
#include "jail/snippet/snippet.h"

// clang-format off
#define SV_SNIPPET_OPTIONS \
    {"lang", 'l', "LANG", "python, javascript, go, c, sh or bash"}, \
    {"timeout-ms", 0, "N", "allow N milliseconds, not 5000"}, \
    {"memory-mb", 0, "N", "allow N MiB of memory, not 64"}, \
    {"output-kb", 0, "N", "allow N KiB of output, not 64"}, \
    {"stack-kb", 0, "N", "allow N KiB of stack, not 256"}
// clang-format on

/* The files that a command line names. */
typedef struct {
    sv_snippet_request request;
    sv_buf code;
    sv_buf data; /* the input or the cases */
} sv_snippet_call;

/* Moves to the directory of -C, if there is one. */
int sv_snippet_call_enter(const sv_call *call, sv_error *err);
/* Reads the options, the code, and the file that `option` names, if it was given. */
int sv_snippet_call_read(const sv_call *call, const char *option, size_t limit,
                         sv_snippet_call *snippet, sv_error *err);
void sv_snippet_call_free(sv_snippet_call *snippet);
