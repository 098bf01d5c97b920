/* The standing gate: it follows a sandbox's journal, and submits whenever the view has changed and
 * gone quiet. A sandbox has at most one. docs/watching.md gives its rules.
 *
 * Each submission is made in a process of its own, so nothing that goes wrong there ends the gate.
 * All of these need a caller with one thread.
 */
#pragma once

#include <sys/types.h>

#include "gate/verdict.h"

#define SV_WATCH_IDLE_MS 5000

/* Any function may be NULL. They may be called in a child process, and must flush what they print.
 */
typedef struct {
    sv_listener listener;
    void (*verdict)(void *context, const sv_verdict *verdict);
    /* Why nothing can be submitted for now. The gate goes on, and does not repeat itself. */
    void (*trouble)(void *context, const sv_error *err);
    void *context; /* for those two */
} sv_watch_voice;

typedef struct {
    int idle_ms;                 /* how long the view must be quiet */
    const char *with;            /* the command that it ends with, "mount" or "run"; or NULL */
    const sv_watch_voice *voice; /* NULL for a gate that has no terminal */
} sv_watch_options;

/* Stands in this process until SIGTERM, SIGINT or SIGHUP, or until the sandbox is removed. Those
 * signals stay blocked afterwards, and the working directory is /. If another gate is standing, it
 * is SV_EXIT_NO. */
int sv_watch_run(const sv_sandbox *sandbox, const sv_watch_options *options, sv_error *err);

typedef struct {
    size_t promoted; /* how many times */
    bool whole;      /* false if the gate was killed, so that it did not count to the end */
} sv_watch_tally;

/* Starts as {0}. */
typedef struct {
    pid_t pid;
    int reports;
} sv_watch;

/* The same in a child, which ends with the caller. It has no controlling terminal, and of the
 * caller's descriptors only a voice's standard output and error. Returns once it stands. */
int sv_watch_start(const sv_sandbox *sandbox, const sv_watch_options *options, sv_watch *watch,
                   sv_error *err);
/* Drops a scoring, lets a promotion finish, and reaps the child. Does nothing if there is none. */
sv_watch_tally sv_watch_stop(sv_watch *watch);
