/* The run's end of the socket in its jail.
 *
 *   run ── desk (accepts) ── attendant (one for each client) ── worker (is the command)
 *
 * The desk starts when the first client connects, so a run that asks nothing pays nothing. A
 * worker writes to pipes or ptys of its attendant's, and never touches a client. It has the run's
 * environment, project and sandbox, and takes nothing from the jail but a command line.
 */
#pragma once

#include "gate/session/run.h"

/* Set the first four, and give sv_desk_service to the run. */
typedef struct {
    const sv_sandbox *sandbox;
    const sv_config *config; /* as the run began with it */
    const char *intent;      /* for a submission that states none; or NULL */
    bool ungated;

    sv_run_door door;
    pid_t pid;
    int lifeline; /* a pipe that ends with the run */
    int turn;     /* a file that a worker locks while it scores */
} sv_desk;

/* When it is closed, scorings are stopped and a promotion is waited for. */
sv_run_service sv_desk_service(sv_desk *desk);
