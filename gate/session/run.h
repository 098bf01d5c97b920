/* Running a command in a jail, with a sandbox's view at the project's own path. */
#pragma once

#include "lib/config.h"
#include "lib/sandbox.h"

typedef struct {
    const char *const *argv;
    const char *intent;            /* for the journal; or NULL */
    bool network;                  /* false leaves only a loopback of the jail's own */
    const sv_strings *allow_write; /* existing paths, as the user typed them; or NULL */
} sv_run_options;

typedef struct {
    int exit_code;  /* as a shell gives it: 128 + N after signal N, 127 or 126 if it never ran */
    int signal;     /* the signal that ended it or asked the run to end, or 0 */
    int exec_errno; /* why the command could not be executed, or 0. Nothing has been printed */
} sv_run_ending;

/* Runs the command on the caller's standard streams and returns once it and all its children are
 * gone and the journal is sealed and unlocked. It neither scores nor promotes.
 *
 * The command's failure is an ending. An error means that the jail could not be built, in which
 * case the command never started, or that a view's server died under it. The caller must have a
 * single thread. */
int sv_session_run(const sv_sandbox *sandbox, const sv_config *config,
                   const sv_run_options *options, sv_run_ending *ending, sv_error *err);
