/* Standing in for the caller's standard streams.
 *
 * Through /proc a command can reopen its streams for writing, or look beneath one, on the host's
 * own writable mount. So only nameless pipes and sockets go into the jail as they are. A terminal
 * is replaced by the jail's pty and anything else by a pipe, and the bytes are copied across.
 */
#pragma once

#include <poll.h>

#include "jail/jail.h"
#include "jail/screen.h"

#define SV_FLOW_SIZE 16384
#define SV_FLOWS (SV_STREAMS + 1)

typedef struct {
    int from; /* both are the flow's own, and -1 when it is over */
    int to;
    bool keyboard; /* `from` is a terminal, so the end of input is a key to pass on */
    size_t start;  /* data[start..end) is read but not yet written */
    size_t end;
    char data[SV_FLOW_SIZE];
} sv_flow;

typedef struct {
    int inner[SV_STREAMS];   /* for sv_jail_build */
    sv_flow flows[SV_FLOWS]; /* one for each stream, then the pty's output */
    int write_errno;         /* why output was lost, or 0 */
    sv_screen *screen;       /* is shown the pty's output; or NULL */
} sv_streams;

/* *streams must be freed after either outcome. */
int sv_streams_open(sv_streams *streams, sv_error *err);
/* Call this once the jail is built, with the master of its pty or -1. */
int sv_streams_connect(sv_streams *streams, int master, sv_error *err);
/* Fills in what each flow waits for. The keyboard is read only in the foreground. */
void sv_streams_prepare(const sv_streams *streams, bool foreground, struct pollfd waits[SV_FLOWS]);
void sv_streams_move(sv_streams *streams, const struct pollfd waits[SV_FLOWS]);
/* Passes on all the output that is waiting. */
void sv_streams_drain(sv_streams *streams);
/* Lets go of the pty's master. */
void sv_streams_hang_up(sv_streams *streams);
/* Also rewinds a file on standard input to where the command stopped reading. */
void sv_streams_free(sv_streams *streams);
