/* Work that nobody has vouched for, and that a standing gate therefore holds: what a run wrote that
 * failed or gave --no-gate, and what went through a view that did not end in good order.
 *
 * A shift is the life of one server. Doubts are written down beforehand and struck out by a good
 * end, so a kill leaves them standing. They are in the sandbox's file `shift`, as one line of fixed
 * width, which a full disk can still take:
 *
 *     1 VIEW RUN START EARLIER FROM UNTIL
 *
 * VIEW and RUN are the latest shift's doubts, and START is the journal position at which it began.
 * EARLIER is the doubt about the records after FROM, up to UNTIL. A doubt is one of the letters
 * below, and a position has 16 hexadecimal digits. Anything else in the file counts as no doubt.
 */
#pragma once

#include "gate/candidate.h"

typedef enum {
    SV_DOUBT_NONE = '-',
    SV_DOUBT_VIEW = 'v',    /* it is being served, or ended badly */
    SV_DOUBT_RUNNING = 'r', /* the run is going, or was killed */
    SV_DOUBT_FAILED = 'f',
    SV_DOUBT_UNGATED = 'n',
} sv_doubt;

/* For the server, which has the journal's lock. Returns a descriptor for sv_shift_end, or -1. */
int sv_shift_begin(int sandbox, uint64_t seq);
/* No file was in mid-write. Call it while the control socket is still open. */
void sv_shift_end(int fd);

/* For the run that hosts the view. SV_DOUBT_NONE says that it succeeded and is about to submit all
 * that is pending, which settles earlier doubts too. */
void sv_shift_mark_run(int sandbox, sv_doubt doubt);

/* Returns why a standing gate must hold the candidate, which the caller frees; or NULL. */
char *sv_shift_objection(const sv_candidate *candidate);
