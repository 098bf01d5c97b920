/* The inside of the server's process, and what it says to the process that started it. */
#pragma once

#include "gate/server/server.h"

/* Sent when the server has the lock, when it is serving, and when it has finished. After a failure
 * it sends no more. */
typedef struct {
    int result;
    bool answers; /* a request of the parent's, so the server goes on whatever the result */
    uint64_t seq; /* the journal's position after that request */
    sv_error error;
} sv_serve_report;

/* Runs in the child, and ends it. Between its first two reports, it takes the /dev/fuse descriptor
 * and perhaps a /proc from the channel, in one message. */
_Noreturn void sv_serve(const sv_server_options *options, int channel);
