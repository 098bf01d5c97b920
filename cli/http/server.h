/* The HTTP server: one thread, on loopback only. routes.h has the plan of this folder. */
#pragma once

#include "lib/sandbox.h"

typedef struct {
    const sv_project *project;
    uint16_t port; /* 0 for any that is free */
    unsigned idle_seconds;
    /* Once it listens. `token` is a reviewer's, and good for this server alone. */
    int (*ready)(void *context, uint16_t port, const char *token, sv_error *err);
    /* When a signal has come, and it waits for so many workers. */
    void (*stopping)(void *context, unsigned running);
    void *context;
} sv_http_options;

/* Serves until SIGINT, SIGTERM or SIGHUP, and then until its workers have ended. A second signal
 * ends the process, and leaves them to finish alone. Those signals stay blocked afterwards. */
int sv_http_serve(const sv_http_options *options, sv_error *err);
