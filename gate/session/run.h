/* Running a command in a jail, with a sandbox's view at the project's own path. */
#pragma once

#include "gate/gate.h"
#include "gate/session/views.h"
#include "gate/watch/watch.h"
#include "lib/config.h"
#include "lib/sandbox.h"

/* Where a jailed command finds its run and this program, whatever its environment. */
#define SV_RUN_SOCKET "/run/sentvibe/socket"
#define SV_RUN_PROGRAMS "/run/sentvibe/bin"
#define SV_RUN_PROGRAM SV_RUN_PROGRAMS "/sentvibe"

/* The socket in a run's jail, and the terms on which its clients are to be served. */
typedef struct {
    int socket; /* listening, and lent for the call */
    bool network;
    bool joined;
    const sv_strings *left_out; /* paths that the project's view does not show; or NULL */
} sv_run_door;

/* Answers at SV_RUN_SOCKET. Every run has its own, a joined one too. */
typedef struct {
    void (*open)(void *context, const sv_run_door *door); /* the first client is waiting */
    void (*close)(void *context); /* the jail is gone; the views still answer */
    void *context;
} sv_run_service;

/* Fits a new jail to its command. A run that joins another calls none of these. */
typedef struct {
    int (*lay_out)(void *context, sv_views *views, sv_error *err); /* last before the start */
    int (*begin)(void *context, sv_error *err); /* the views answer; the command is yet to start */
    void (*end)(void *context); /* the jail is gone, however it ended; the views still answer */
    void *context;
} sv_run_hooks;

typedef struct {
    const char *const *argv;
    const char *intent;            /* for the journal; or NULL */
    bool network;                  /* false leaves only a loopback of the jail's own */
    const sv_strings *allow_write; /* existing paths, as the user typed them; or NULL */
    const sv_listener *listener;   /* told of joining and waiting; or NULL */
    bool network_unsaid;           /* a run that joins another then follows that one */
    bool ungated;                  /* no agent may land what it writes, nor a run that it joins */
    bool must_gate;                /* so it may not join another */
    bool widened; /* nor may it after --allow-read or --profile, which only the hooks can apply */
    int gate_idle_ms; /* above 0, a gate stands beside the command; so it may not join another */
    const sv_run_hooks *hooks;     /* or NULL */
    const sv_run_service *service; /* or NULL */
} sv_run_options;

typedef struct {
    int exit_code;     /* as a shell gives it: 128 + N after signal N, 127 or 126 if it never ran */
    int signal;        /* the signal that ended it or asked the run to end, or 0 */
    int exec_errno;    /* why the command could not be executed, or 0. Nothing has been printed */
    bool joined;       /* it joined another run, which alone may score and submit */
    bool guest_failed; /* one that joined failed, was ungated or still runs: submit nothing */
    sv_watch_tally gate; /* of the gate that stood beside it */
} sv_run_ending;

/* Runs the command on the caller's standard streams and returns once it and all its children are
 * gone and the journal is sealed and unlocked. It neither scores nor promotes.
 *
 * If another run has the sandbox, this one joins it: see party.h and terms.h. The first waits for
 * those that joined it, unless a signal ends it, and keeps further runs waiting until the calling
 * process exits, so that none writes into what the caller submits.
 *
 * The command's failure is an ending. An error means that the jail could not be built, in which
 * case the command never started, or that a view's server died under it. The caller must have a
 * single thread. */
int sv_session_run(const sv_sandbox *sandbox, const sv_config *config,
                   const sv_run_options *options, sv_run_ending *ending, sv_error *err);
