/* The journal: an append-only list of records, the objects they name, and the tree they describe.
 *
 * One process at a time writes a journal, and holds its lock. Any number may read it meanwhile:
 * records and objects never change once written, so a reader has a stable snapshot. Nothing here
 * is thread-safe unless it says so.
 */
#pragma once

#include "journal/record.h"

typedef struct sv_journal sv_journal;
typedef struct sv_tree sv_tree;
typedef struct sv_objects sv_objects;

#define SV_JOURNAL_END UINT64_MAX

/* Opens the journal in the directory parent/name for writing, making it if need be, and drops a
 * tail that a crash tore. If another process is writing it, err->errnum is EBUSY. */
int sv_journal_open(int parent, const char *name, sv_journal **journal, sv_error *err);

/* The same in two steps. The first is quick, and returns a descriptor that holds the lock; the
 * second takes that descriptor over, whatever the outcome. */
int sv_journal_lock(int parent, const char *name, sv_error *err);
int sv_journal_open_locked(int parent, const char *name, int lock, sv_journal **out, sv_error *err);

/* Sees each record just before it is applied. A positive return ends the reading there, and a
 * negative one fails it. */
typedef int (*sv_journal_observer)(void *context, const sv_journal *journal,
                                   const sv_record *record, sv_error *err);

/* Reads the journal up to the record `last`, or to SV_JOURNAL_END, taking no lock. A journal that
 * does not exist reads as an empty one. `observer` may be NULL. */
int sv_journal_read(int parent, const char *name, uint64_t last, sv_journal_observer observer,
                    void *context, sv_journal **out, sv_error *err);
/* Reads on, in a journal from sv_journal_read, through what has been appended since. */
int sv_journal_read_more(sv_journal *journal, uint64_t last, sv_journal_observer observer,
                         void *context, sv_error *err);

/* For a reader that waits for more, and needs no contents: pruning may go on until it next reads.
 */
void sv_journal_rest(sv_journal *journal);

/* Reads the same journal afresh, as it was at the record `last`. */
int sv_journal_read_earlier(const sv_journal *journal, uint64_t last, sv_journal **earlier,
                            sv_error *err);

/* Shows the records that follow the journal's last, without applying them. */
int sv_journal_peek(const sv_journal *journal, sv_journal_observer observer, void *context,
                    sv_error *err);

/* The number of the last record; 0 if there is none. */
uint64_t sv_journal_seq(const sv_journal *journal);
sv_tree *sv_journal_tree(const sv_journal *journal);
sv_objects *sv_journal_objects(const sv_journal *journal);

/* Gives the record its number and time, appends it and applies it. This is the commit point: on
 * failure, a negative errno, neither the file nor the tree has changed. */
int sv_journal_append(sv_journal *journal, sv_record *record);

/* Lets other threads use the journal while this one waits for the disk. */
typedef struct {
    void (*unlock)(void *context);
    void (*lock)(void *context);
    void *context;
} sv_journal_yield;

void sv_journal_set_yield(sv_journal *journal, sv_journal_yield yield);
/* Call the yield's two halves, if there is one. */
void sv_journal_step_aside(const sv_journal *journal);
void sv_journal_step_back(const sv_journal *journal);

/* Some disk space is set aside, so that work can be discarded and sealed on a full disk. This
 * gives it up, and returns whether there was any. The next sv_journal_open sets it aside again. */
bool sv_journal_spend_reserve(sv_journal *journal);

/* Makes all records so far and their data durable, and leaves a sync marker. Yields. */
int sv_journal_sync(sv_journal *journal);
/* Syncs, extends the hash chain to the last record, and seals its length and head. Yields. */
int sv_journal_seal(sv_journal *journal, sv_error *err);
/* Seals the journal as complete. Call it last, before freeing a journal that was written. */
int sv_journal_finish(sv_journal *journal, sv_error *err);

/* Whether the last writer got that far. */
bool sv_journal_is_finished(int parent, const char *name);

/* Instead of that, for a journal that keeps no history: syncs, and erases all contents that the
 * view no longer shows. */
int sv_journal_finish_scrubbed(sv_journal *journal, sv_error *err);

/* Releases the lock and the memory. Without sv_journal_finish, this is as a kill would leave it,
 * which suits a throwaway journal. */
void sv_journal_free(sv_journal **pointer);
#define SV_AUTO_JOURNAL __attribute__((cleanup(sv_journal_free)))
