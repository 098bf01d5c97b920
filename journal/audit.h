/* What an auditor asks of a journal: its records, whether it is whole, and the files it gives.
 * None of this needs the project, a mount or the journal's lock.
 */
#pragma once

#include "journal/journal.h"
#include "lib/hash.h"
#include "lib/json.h"

/* A record as `log --json` shows it: seq, time and op, then path, to, offset, length, size, mode,
 * target, pid and command where they apply, and the members of a note. Call it from an
 * sv_journal_observer, so that nodes have the paths that they had at the time. */
cJSON *sv_audit_describe(const sv_journal *journal, const sv_record *record);

typedef struct {
    uint64_t records;
    uint64_t sealed; /* the rest, from a writer still at work or killed, have checksums only */
    uint64_t pruned; /* records whose contents were erased, and count by their hash */
    uint64_t data_bytes;
    sv_hash head;
    uint64_t bad_seq; /* after a failure: the first bad record */
} sv_audit_summary;

/* Checks every record, all contents, the chain and the seal. Damage is SV_EXIT_NO, with a message
 * that names the place. */
int sv_audit_verify(int parent, const char *name, sv_audit_summary *summary, sv_error *err);

typedef struct {
    uint64_t records;
    uint64_t written;
    uint64_t removed;
    sv_strings skipped; /* sockets and devices, which exist only in the journal */
    sv_strings pruned;  /* files whose contents at that position have been erased */
} sv_audit_replayed;

/* Applies the records up to `last` to the directory `target`, checking their contents as it goes.
 * Never writes outside target or follows a symlink in it. The caller frees the result's lists. */
int sv_audit_replay(int parent, const char *name, uint64_t last, int target,
                    sv_audit_replayed *result, sv_error *err);
