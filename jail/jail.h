/* One command in namespaces of its own.
 *
 *   caller ── init (pid 1: mounts the layout, passes signals on, reaps) ── command
 *
 * Init holds the capabilities of the jail's user namespace. The command runs in a second one
 * nested inside, so it can neither change a mount nor look into init. When the command ends init
 * kills whatever is left, and if the caller dies the kernel kills init.
 *
 * sv_relay_run and sv_job_run are the usual ways in. The caller must have a single thread.
 */
#pragma once

#include <signal.h>
#include <sys/types.h>

#include "jail/layout.h"
#include "jail/yard.h"

#define SV_STREAMS 3

/* Instead of a descriptor, a standard stream can be one of these. */
enum {
    SV_STREAM_NULL = -1,
    SV_STREAM_TERMINAL = -2, /* the jail's own pty */
};

typedef struct {
    const sv_layout *layout; /* settled */
    const char *const *argv;
    const char *const *env;
    const char *directory;
    bool network;
    sv_yard *yard; /* where the views are mounted already; or NULL, to have them served */
    int (*serve)(void *view, sv_error *err);    /* returns a place's view, as sv_yard_copy does */
    int (*ready)(void *context, sv_error *err); /* just before the command starts; or NULL */
    void *context;
    /* A path in scratch space at which to make a listening SOCK_SEQPACKET socket, or NULL. It has
     * no name outside this jail. */
    const char *door;
    /* sv_relay_run lends it that socket, once, when the first client is waiting. */
    void (*knocked)(void *context, int socket);
} sv_jail_spec;

typedef struct {
    int exit_code;  /* 128 + N after signal N; 127 or 126 if it could not be executed */
    int signal;     /* or 0 */
    int exec_errno; /* or 0 */
    int64_t cpu_ms; /* of the command and all its children */
} sv_jail_ending;

typedef struct {
    pid_t init;   /* 0 when there is none. It passes signals on to the command's process group */
    int channel;  /* readable when sv_jail_hear has news */
    int terminal; /* the master of the jail's pty, or -1 */
    int door;     /* the socket that the spec asked for, or -1 */
    sv_yard *yard;
    bool empty;
    sv_jail_ending ending;
} sv_jail;

/* Builds the jail and holds the command back. A stream must be a pipe, a socket or a memfd: the
 * jail can reopen it through /proc. *jail can be freed after either outcome, or when zeroed. */
int sv_jail_build(const sv_jail_spec *spec, const int streams[SV_STREAMS], sv_jail *jail,
                  sv_error *err);
int sv_jail_release(sv_jail *jail, sv_error *err);

/* Building in two steps, between which it goes on by itself. */
int sv_jail_begin(const sv_jail_spec *spec, const int streams[SV_STREAMS], sv_jail *jail,
                  sv_error *err);
int sv_jail_await(const sv_jail_spec *spec, sv_jail *jail, sv_error *err);
/* Releases this command in place of the spec's. */
int sv_jail_release_as(sv_jail *jail, const char *const *argv, const char *const *env,
                       sv_error *err);

typedef enum {
    SV_JAIL_RUNNING,
    SV_JAIL_STOPPED, /* the command was suspended */
    SV_JAIL_ENDED,   /* nothing is left in the jail, and `ending` is filled in */
} sv_jail_state;

/* Waits for news. Returns an sv_jail_state, or -1 if the jail itself failed. */
int sv_jail_hear(sv_jail *jail, sv_error *err);
/* Kills everything in the jail. The ending is still reported. */
void sv_jail_kill(const sv_jail *jail);
/* Kills everything in the jail, and waits until it and its mounts are gone. The mounts of
 * one that has ended in a yard may last until the yard is freed. */
void sv_jail_free(sv_jail *jail);
