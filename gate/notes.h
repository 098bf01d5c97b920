/* What the gate knows of a sandbox's past: gathered from the records while the journal is read,
 * and from the sandbox's marks, which say when it was mounted and on which branch. */
#pragma once

#include "gate/history/tally.h"
#include "gate/undo/holds.h"
#include "journal/changes.h"
#include "lib/json.h"
#include "lib/sandbox.h"
#include "lib/table.h"

#define SV_NOTES_VERDICTS 4
#define SV_NOTES_STARTS 64

typedef struct sv_notes {
    char *verdicts[SV_NOTES_VERDICTS]; /* the latest notes, newest first; NULL when fewer */
    uint64_t verdict_seqs[SV_NOTES_VERDICTS];
    char *promotion;      /* the latest note of one, or NULL */
    int64_t last_refusal; /* in any sandbox. Verdicts from before a person's no are left out */
    sv_holds holds;
    sv_tally tally;

    int64_t starts[SV_NOTES_STARTS]; /* when the view was mounted, oldest first */
    size_t start_count;
    sv_map edited; /* real files that had changed since such a time when they were first touched */
    sv_map landed; /* for each path, when the gate last put the sandbox's own version there */
    sv_map merged; /* the paths that the latest promotion merged */
    sv_map removed_by_git;
    sv_map resolved; /* paths whose conflict was resolved, and that have not landed since */

    char *start_branch;     /* the real tree's when nothing was last pending, or NULL */
    char *branch;           /* the real tree's now, or NULL */
    int64_t branch_since;   /* and since when */
    uint64_t before_branch; /* the last record before that */
    sv_map carried;         /* paths that were pending then, if the journal has gone on since */
} sv_notes;

/* Takes a snapshot of the journal. Both results can be freed after either outcome. */
int sv_notes_read(const sv_sandbox *sandbox, sv_notes *notes, sv_journal **journal, sv_error *err);
void sv_notes_free(sv_notes *notes);
/* Adds the holds that have been journaled since that snapshot was taken. */
int sv_notes_read_later_holds(const sv_journal *journal, sv_holds *holds, sv_error *err);
/* The same for submissions. */
int sv_notes_read_later_submissions(const sv_journal *journal, sv_tally *tally, sv_error *err);
/* Appends the paths that have been discarded since that snapshot, with "" for a rewind. */
int sv_notes_read_later_discards(const sv_journal *journal, sv_strings *paths, sv_error *err);
/* The number of the last record since that snapshot that has this very note; 0 if none has. */
uint64_t sv_notes_find_later(const sv_journal *journal, const char *text);

/* Whether the base of this change is the sandbox's own version, as the gate put it there. */
bool sv_notes_was_landed(const sv_notes *notes, const sv_change *change);
/* If someone else edited a real file while the view was mounted, before it became the base of this
 * change: when that view was mounted, in seconds. Otherwise 0. */
int64_t sv_notes_edited_since(const sv_notes *notes, const sv_change *change);
/* Whether git, in the view, deleted or replaced the file since then. */
bool sv_notes_git_removed(const sv_notes *notes, const sv_change *change);

/* Marks that nothing is pending any more. */
int sv_notes_mark_clean(const sv_sandbox *sandbox, sv_error *err);
/* Marks that the view is about to be mounted. `clean` says that nothing is pending. */
int sv_notes_mark_start(const sv_sandbox *sandbox, bool clean, sv_error *err);
