/* One round of a standing gate, in a process of its own: it sees whether there is anything new to
 * submit, and submits it. SIGTERM ends the round with its checks, unless a verdict is in: that is
 * seen through, with its promotion.
 */
#pragma once

#include "gate/watch/trail.h"
#include "gate/watch/watch.h"

typedef enum {
    SV_ROUND_CUT_SHORT, /* by a signal, before it had anything to submit */
    SV_ROUND_DROPPED,   /* by a signal or by newer writes, after that */
    SV_ROUND_OVER,      /* nothing is left to do until something changes */
    SV_ROUND_EARLY,     /* try again after `wait_ms` */
    SV_ROUND_UNSETTLED, /* the real tree would not keep still; try again later */
    SV_ROUND_PROMOTED,
    SV_ROUND_FAILED,
} sv_round_ending;

typedef struct {
    sv_round_ending ending;
    int64_t wait_ms;
    sv_hash unstored; /* a key that the disk had no room for, or zeros: see seen.h */
    sv_error error;   /* with SV_ROUND_FAILED */
} sv_round_result;

/* Starts as {0}. */
typedef struct {
    pid_t pid; /* 0 between rounds */
    int notes;
    bool dropping;
    sv_round_result result; /* of the last */
    int signal;             /* that ended it, or 0 */
} sv_round;

/* The trail must have just been advanced. */
int sv_round_start(sv_round *round, sv_trail *trail, const sv_watch_voice *voice, sv_error *err);
/* Does nothing between rounds, or a second time. */
void sv_round_drop(sv_round *round);
/* Returns false while it goes on. Otherwise it appends some of the paths in conflict. */
bool sv_round_reap(sv_round *round, sv_strings *conflicts);
