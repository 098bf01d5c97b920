/* The runs that share one sandbox. The first is the host: it serves the views, and alone submits.
 * Any later one is a guest, which takes those views into a jail of its own.
 *
 * They agree through record locks on a file in the sandbox, and a guest opens what it needs through
 * the host's /proc/PID/fd. So a host that is suspended lets guests in, and nothing that a killed
 * run leaves behind counts.
 */
#pragma once

#include "gate/gate.h"
#include "jail/yard.h"

/* In the sandbox's directory. It changes whenever a guest comes or goes. */
#define SV_PARTY_ROSTER "runs.lock"

typedef struct {
    const sv_sandbox *sandbox;
    const sv_listener *listener;
    int roster;
    int offer;        /* a host's terms, in memory */
    pid_t host;       /* 0 in the host itself */
    sv_strings terms; /* as a guest has read them */
    off_t written;    /* the journal's size when the guest came */
} sv_party;

/* Makes the caller the host, or else a guest, whose *yard is then the host's. It waits while a host
 * is starting or finishing. *party can be freed after either outcome. */
int sv_party_enter(sv_party *party, const sv_sandbox *sandbox, const sv_listener *listener,
                   sv_yard *yard, sv_error *err);

/* The host lets guests in, once every view is mounted. */
int sv_party_open(sv_party *party, const sv_yard *yard, const sv_strings *terms, sv_error *err);
/* The host says that nothing of its run is to land by its score. */
void sv_party_bar(const sv_party *party);
/* The host waits for the last guest and lets no more in. Returns false if some remain, because
 * *signal was set or has been set by one that came meanwhile. */
bool sv_party_close(sv_party *party, int *signal);
/* After closing: whether a guest failed or was killed, and may have left something half written. */
bool sv_party_was_disturbed(const sv_party *party);
/* After closing: remains the host until this process exits. */
void sv_party_keep(sv_party *party);

/* For a process that is not of the party, since asking would drop its locks. */
bool sv_party_has_guests(int sandbox);
/* Likewise: whether a guest has come and has not left in good order, or not yet. */
bool sv_party_is_unsettled(int sandbox);
/* Likewise: why the runs that are going let no agent's submission land, or NULL. */
const char *sv_party_find_bar(int sandbox);

/* A guest says that its command is about to start, and later how it ended. */
int sv_party_arrive(sv_party *party, sv_error *err);
void sv_party_leave(sv_party *party, bool succeeded);

void sv_party_free(sv_party *party);
