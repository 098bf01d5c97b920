/* The strict jail, for one untrusted program: no network, no project, no home and no inherited
 * environment. It sees the runtime's files, read-only, and a small scratch directory. It needs
 * neither root, FUSE nor a cgroup.
 *
 *   caller (collects output) ── warden (pid 1: builds the root, holds to the limits) ── program
 */
#pragma once

#include <sys/types.h>

#include "lib/buf.h"
#include "lib/error.h"

/* The scratch directory: the only writable place, and where the program starts. */
#define SV_STRICT_SCRATCH "/tmp"

typedef struct {
    int time_ms;      /* on the clock, from the program's start */
    uint64_t memory;  /* bytes, of all its processes together, as meter.h counts them */
    size_t output;    /* bytes, of standard output and standard error together */
    size_t stack;     /* bytes */
    int processes;    /* and threads, at one time */
    uint64_t scratch; /* bytes that it may write */
} sv_strict_limits;

/* Put in the scratch directory before the program starts, over and above its limit. */
typedef struct {
    const char *name; /* without a slash */
    const char *data;
    size_t size;
    mode_t mode;
} sv_strict_file;

typedef struct {
    const char *const *argv; /* argv[0] is an absolute path inside the jail */
    const char *const *env;  /* the whole environment */
    /* Host files and directories to show at their own paths, with the symlinks that lead to them,
     * or NULL. Those that are missing are passed over. The system's programs and libraries always
     * show. The home, the state and the working directory's project never do, but for what is named
     * beneath them. */
    const char *const *show;
    /* A host directory to show, writable, at its own path, such as a compiler's cache; or NULL. */
    const char *cache;
    const sv_strict_file *files;
    size_t file_count;
    const char *input; /* standard input, or NULL for none */
    size_t input_size;
    const char *collect; /* a regular file in the scratch directory to bring back, or NULL */
    sv_strict_limits limits;
} sv_strict_job;

typedef enum {
    SV_STRICT_EXITED,
    SV_STRICT_SIGNALLED, /* not by the jail: a crash, or a stack that ran out */
    SV_STRICT_TIMED_OUT,
    SV_STRICT_OUT_OF_MEMORY,
    SV_STRICT_FLOODED,
    SV_STRICT_TOO_MANY_PROCESSES,
    SV_STRICT_SCRATCH_FULL,
} sv_strict_ending;

typedef struct {
    sv_strict_ending ending;
    int exit_code; /* 128 + N after signal N */
    int signal;    /* or 0 */
    sv_buf output; /* whatever the ending, all that came within the limit */
    sv_buf errors;
    sv_buf collected;
    int64_t wall_ms;
    uint64_t peak_kib;
} sv_strict_result;

/* A program's failure is a result. Only the jail's own is an error, such as a program that cannot
 * be executed. Nothing that the program started is left. The caller must have a single thread.
 * *result can be freed after either outcome. */
int sv_strict_run(const sv_strict_job *job, sv_strict_result *result, sv_error *err);

static inline void sv_strict_result_free(sv_strict_result *result)
{
    sv_buf_free(&result->output);
    sv_buf_free(&result->errors);
    sv_buf_free(&result->collected);
}
