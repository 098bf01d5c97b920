/* The journal's own state, shared by its reading, writing and verifying halves. */
#pragma once

#include <pthread.h>

#include "journal/chain.h"
#include "journal/journal.h"
#include "journal/prune.h"
#include "journal/tree.h"

/* The writer holds a lock on this file, and keeps it non-empty until it has sealed its work. */
#define SV_LOCK_FILE "lock"
/* It locks the first byte to be the writer, and this one too once it has dropped any torn tail. */
#define SV_LOCK_READY_BYTE 1
/* Readers share this byte, and pruning takes it, so no snapshot loses its contents. */
#define SV_LOCK_READERS_BYTE 2

typedef struct {
    bool known;
    sv_ranges ranges;
} sv_pruned;

struct sv_journal {
    int dir;     /* or -1 */
    int records; /* or -1 */
    sv_position end;
    sv_tree *tree;
    sv_objects *objects;
    sv_pruned *pruned;
    bool at_end; /* so nothing in the tree has been pruned */
    int reading; /* holds a reader's lock, or -1 */

    int lock; /* -1 for a reader */
    uint64_t opened_at;
    uint64_t synced; /* the last durable record */
    uint64_t marker; /* a sync marker that covers every record before it */
    int sync_error;
    int append_error;
    bool named_durably;
    sv_buf encoded;
    sv_journal_yield yield;
    pthread_mutex_t syncing;
    pthread_mutex_t sealing;
};

/* Opens the directory, if it exists, and reads nothing yet. */
int sv_journal_new(int parent, const char *name, sv_journal **out, sv_error *err);
/* Opens the records for reading. Returns 1, or 0 if there are none yet. */
int sv_journal_open_records(sv_journal *journal, sv_error *err);
/* Finds the last record that counts, given that all up to `known` do. */
int sv_journal_find_end(sv_journal *journal, sv_position known, uint64_t *last, sv_error *err);
/* Applies the record that `reader` just gave. */
int sv_journal_apply(sv_journal *journal, const sv_reader *reader, const sv_record *record,
                     sv_error *err);
