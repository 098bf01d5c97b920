/* Reading and changing a sandbox, whether or not a server has it.
 *
 * While a view is mounted these go through its control socket. Otherwise they open the journal
 * themselves, waiting briefly for another command that has done the same.
 */
#pragma once

#include <sys/types.h>

#include "fuse/unfinished.h"
#include "journal/edit.h"
#include "lib/json.h"
#include "lib/sandbox.h"

typedef struct {
    pid_t pid;        /* of the server; 0 when nothing is mounted */
    char *mountpoint; /* or NULL */
    bool jailed;      /* it is mounted inside `run` */
} sv_control_status;

int sv_control_query(const sv_sandbox *sandbox, sv_control_status *status, sv_error *err);
void sv_control_status_free(sv_control_status *status);

/* Flushes stores through shared mappings, then reads the journal as it stands. `observer` may be
 * NULL. */
int sv_control_snapshot(const sv_sandbox *sandbox, sv_journal_observer observer, void *context,
                        sv_journal **journal, sv_error *err);

/* Has stores through shared mappings written to the journal. */
int sv_control_flush(const sv_sandbox *sandbox, sv_error *err);

/* Appends the files that are in mid-write; with no server there are none. If there are some and
 * `bell` is not NULL, *bell gets a descriptor that becomes readable once any file has lost its last
 * writer, or the server has gone. A server keeps only the latest bell. */
int sv_control_unfinished(const sv_sandbox *sandbox, sv_unfinished *files, int *bell,
                          sv_error *err);

/* Applies the edits, shows them in the view, and makes the journal durable and sealed. With no
 * edits it only seals. */
int sv_control_edit(const sv_sandbox *sandbox, const sv_edit *edits, size_t count, sv_error *err);

/* The same for one note. */
int sv_control_note(const sv_sandbox *sandbox, sv_op op, const cJSON *note, sv_error *err);

/* Journals what a rule refused outside any view. `path` may be NULL. On a full disk the refusal
 * stands without its record. */
void sv_control_note_denial(const sv_sandbox *sandbox, const char *rule, const char *operation,
                            const char *path);

/* Takes the journal's lock, so that nothing can mount or edit the sandbox, and returns a
 * descriptor that holds it. A sandbox in use is SV_EXIT_NO with errnum EBUSY. Works on a damaged
 * journal and on a full disk. */
int sv_control_lock(const sv_sandbox *sandbox, sv_error *err);
/* The same for any journal. It waits for a holder that is not serving a view. */
int sv_control_lock_journal(int parent, const char *name, sv_error *err);
