/* A program to run unattended in a jail, and how it ended: a check, a syntax checker, ctags. */
#pragma once

#include "jail/jail.h"

/* Where a job sees its exchange directory. */
#define SV_JOB_EXCHANGE "/tmp/.sentvibe-exchange"

typedef struct {
    const char *const *argv; /* argv[0] is looked up on the person's PATH, inside the jail */
    const char *const *env;  /* NAME=VALUE settings on top of a minimal environment, or NULL */
    const char *input;       /* standard input, or NULL for none */
    size_t input_size;
    const char *exchange;  /* a host directory to show, writable, at SV_JOB_EXCHANGE; or NULL.
                            * What the job leaves there is untrusted. */
    const char *stores[2]; /* the host directories that its views keep their writes in, or NULL */
    int timeout_ms;
    size_t output_limit; /* for each stream; a job that passes it is stopped */
    bool merge_output;   /* standard error goes to `output` too */
    bool network;
    bool recurs; /* similar jobs follow, so the next one's jail may be built while this one runs. An
                  * empty `exchange` may then be replaced by another empty directory */
} sv_job;

typedef enum {
    SV_JOB_EXITED,
    SV_JOB_SIGNALLED,
    SV_JOB_TIMED_OUT,
    SV_JOB_FLOODED,   /* with output, or as `excess` says */
    SV_JOB_NOT_FOUND, /* argv[0] could not be executed */
} sv_job_ending;

/* A program's failure is a result. Only the jail's own failure is an sv_error. */
typedef struct {
    sv_job_ending ending;
    int exit_code;      /* 128 + N after signal N */
    const char *excess; /* what a flooding job was stopped for: "printing too much" */
    sv_buf output;
    sv_buf errors;
    int64_t wall_ms;
    int64_t cpu_ms; /* user and system, of the program and all its children */
} sv_job_result;

static inline void sv_job_result_free(sv_job_result *result)
{
    sv_buf_free(&result->output);
    sv_buf_free(&result->errors);
}

/* Runs the job in the layout and directory of `site`, whose command, environment and network it
 * ignores. The layout must already show the exchange directory. `home` is the value of HOME.
 * It is held to the bounds of jail/appetite.h, and fails after a signal that jail/interrupt.h put
 * off. *result can be freed after either outcome. */
int sv_job_run(const sv_jail_spec *site, const char *home, const sv_job *job, sv_job_result *result,
               sv_error *err);

/* The same in steps, so that a jail can be built before its command is known. It runs one job,
 * which must agree with the one that it was opened for in input, merge_output and network. */
typedef struct sv_cell sv_cell;

/* Returns while the jail is still being built. *cell must be freed after either outcome. */
int sv_cell_open(const sv_jail_spec *site, const sv_job *job, sv_cell **cell, sv_error *err);
/* Waits until a jail in a yard stands. Starting does so too, if need be. */
int sv_cell_await(sv_cell *run, sv_error *err);
int sv_cell_start(sv_cell *run, const sv_jail_spec *site, const char *home, const sv_job *job,
                  sv_error *err);
/* *result starts as {0}. */
int sv_cell_finish(sv_cell *run, sv_job_result *result, sv_error *err);
void sv_cell_free(sv_cell **cell);
#define SV_AUTO_CELL __attribute__((cleanup(sv_cell_free)))
