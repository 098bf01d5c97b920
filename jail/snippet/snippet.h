/* Untrusted snippets of code, each run in a strict jail of its own.
 *
 * A snippet's failure is an outcome. An error is the caller's fault (SV_EXIT_USAGE: an unknown
 * language, a missing runtime, code that is too long) or the jail's. Nothing is ever executed
 * outside a jail, and no project or state is needed. The caller must have a single thread.
 * The working directory says which project to hide and which runtime a version manager means.
 * cases.h runs one snippet against test cases.
 */
#pragma once

#include "jail/snippet/outcome.h"

#define SV_SNIPPET_MAX_CODE ((size_t)1 << 20)
#define SV_SNIPPET_MAX_INPUT ((size_t)64 << 20)

extern const sv_strict_limits sv_snippet_default_limits;

typedef struct {
    const char *language;
    const char *code; /* as it was saved; see source.h */
    size_t code_size;
    sv_strict_limits limits; /* of each run; compiling has its own */
} sv_snippet_request;

/* Runs it once. *outcome can be freed after either result. */
int sv_snippet_exec(const sv_snippet_request *request, const char *input, size_t input_size,
                    sv_snippet_outcome *outcome, sv_error *err);

/* The same in two steps, to check and compile once and run many times. */
typedef struct sv_snippet sv_snippet;

int sv_snippet_open(const sv_snippet_request *request, sv_snippet **snippet, sv_error *err);
/* A snippet that was rejected gives that outcome each time, and never runs. */
int sv_snippet_run(sv_snippet *snippet, const char *input, size_t input_size,
                   sv_snippet_outcome *outcome, sv_error *err);
void sv_snippet_close(sv_snippet **snippet);
#define SV_AUTO_SNIPPET __attribute__((cleanup(sv_snippet_close)))

/* {"languages": [{"name", "installed", "path", "version"}]}. It starts each runtime to ask for its
 * version, which is null for one that does not tell. The caller frees it. */
cJSON *sv_snippet_languages_json(void);
