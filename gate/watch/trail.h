/* Following a journal, and telling the records that can change a candidate from the rest. */
#pragma once

#include "fuse/unfinished.h"
#include "gate/ignore.h"

/* In rising order. */
typedef enum {
    SV_STIR_NONE,
    SV_STIR_LOOK,    /* the change is the same, but its verdict may not be */
    SV_STIR_CHANGED, /* something that can be promoted was changed, or closed after that */
    SV_STIR_LOST,    /* the journal cannot be read */
} sv_stir;

/* Set the first two, and `bell` to -1; leave the rest zero. */
typedef struct {
    const sv_sandbox *sandbox;
    int64_t patience_ms; /* a file that is in mid-write for longer is set aside */

    sv_unfinished unfinished; /* as of the last advance */
    int bell;                 /* readable when that list may be out of date; or -1 */
    char *intent;             /* of the latest run, or NULL */
    bool no_network;          /* that run had none */

    sv_journal *journal;
    sv_ignore *ignore;
    int64_t ignore_until;
    sv_stir stir;
} sv_trail;

/* Reads what has come since the last call. Writes to a file that is set aside stir nothing. Only
 * one process may ask for the bell. */
sv_stir sv_trail_advance(sv_trail *trail, bool wants_bell);
/* The entry for a node that is in mid-write, or NULL. */
const sv_unfinished_file *sv_trail_unfinished(const sv_trail *trail, uint64_t node);
void sv_trail_free(sv_trail *trail);
