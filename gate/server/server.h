/* The process that serves one view: it writes the journal, answers the kernel, and takes edits
 * from other processes on the control socket. It confines itself before its first request, so it
 * cannot change the real tree, and cannot unmount.
 *
 * Starting has two steps, so that a sandbox in use or a damaged journal is reported before
 * anything is mounted, and the journal loads while the caller builds the jail.
 */
#pragma once

#include <sys/types.h>

#include "journal/edit.h"
#include "lib/pattern.h"
#include "lib/sandbox.h"

typedef enum {
    SV_SERVE_SANDBOX,   /* a sandbox's project view: durable, sealed, with a control socket */
    SV_SERVE_HOME,      /* a sandbox's $HOME: durable, but keeps no history */
    SV_SERVE_THROWAWAY, /* a check's project or home: never synced */
} sv_serve_kind;

typedef struct {
    sv_serve_kind kind;
    const sv_sandbox *sandbox; /* with SV_SERVE_SANDBOX: its history is kept within the budget */
    int real;                  /* the directory to show */
    int parent;                /* the journal is parent/name; the control socket is in parent */
    const char *name;
    const char *mountpoint;        /* what `status` reports */
    bool jailed;                   /* mounted in a jail: show every file as the caller's own */
    const sv_patterns *deny_write; /* or NULL */
    const sv_patterns *deny_read;  /* or NULL */
    const sv_strings *hidden;      /* paths beneath `real`, or NULL. A real directory there shows
                                    * as an empty one, and anything else as absent */
} sv_server_options;

typedef struct {
    pid_t pid; /* 0 when there is none */
    int channel;
    pid_t janitor;
} sv_server;

/* Forks the server, which keeps none of the caller's descriptors and ignores terminal signals.
 * Returns once it holds the journal's lock. A sandbox in use is SV_EXIT_NO with errnum EBUSY. */
int sv_server_start(const sv_server_options *options, sv_server *server, sv_error *err);

/* Hands over a /dev/fuse descriptor, mounted with default_permissions, and waits until the journal
 * is loaded. `proc` is a /proc of the mount's pid namespace, to name writers. The caller should
 * close both: while it holds `fuse`, a dead server's mount hangs instead of failing. */
int sv_server_serve(sv_server *server, int fuse, int proc, sv_error *err);

/* These are for a throwaway view that is being served, which has no control socket. The second
 * gives the journal's position, and with `refresh` first does as sv_view_refresh. */
int sv_server_edit(sv_server *server, const sv_edit *edits, size_t count, sv_error *err);
int sv_server_locate(sv_server *server, bool refresh, uint64_t *seq, sv_error *err);

/* Waits for the server, which ends when its mount is gone, or on SIGTERM, after sealing the
 * journal. Fails if it was killed or could not seal. */
int sv_server_wait(sv_server *server, sv_error *err);
/* Sends SIGTERM and waits. Does nothing if there is no server. */
int sv_server_stop(sv_server *server, sv_error *err);
/* The same, but it returns as soon as the journal is unlocked. *leaving is then a process that the
 * caller must reap, or 0. */
int sv_server_dismiss(sv_server *server, pid_t *leaving, sv_error *err);
/* Forgets the server, which goes on until its mount is gone. */
void sv_server_abandon(sv_server *server);
