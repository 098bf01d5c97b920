/* Private to jail/strict/: the jail's pid 1, and what it tells the caller. */
#pragma once

#include "jail/jail.h"
#include "jail/strict/strict.h"

/* The warden's descriptors are the program's standard streams, then this socket. The caller shuts
 * its end to have the program stopped. The warden sends a report, and then the collected file. */
#define SV_WARDEN_CHANNEL SV_STREAMS

typedef struct {
    bool failed;
    sv_error error;
    sv_strict_ending ending;
    int status; /* from wait */
    int64_t wall_ms;
    uint64_t peak;
} sv_warden_report;

typedef struct {
    const sv_strict_job *job;
    const sv_layout *layout;
    int fds[SV_WARDEN_CHANNEL + 1];
    uid_t uid; /* the caller's, which are kept inside */
    gid_t gid;
} sv_warden;

_Noreturn void sv_warden_run(sv_warden *warden);

/* Becomes the tracer of a child that has yet to execute the program. */
int sv_watch_attach(pid_t program, sv_error *err);
/* Holds it to the limits, and returns when no other process is left. All signals must be blocked.
 */
int sv_watch_follow(pid_t program, const sv_strict_limits *limits, int channel,
                    sv_warden_report *report);
