/* A candidate: a sandbox's net change at one journal position, merged with the real tree as it is
 * now. It keeps that position open, so what the agent writes later does not alter it.
 */
#pragma once

#include "journal/changes.h"
#include "lib/json.h"
#include "lib/sandbox.h"

typedef enum {
    SV_KIND_ADDED,
    SV_KIND_MODIFIED,
    SV_KIND_DELETED,
    SV_KIND_RENAMED,
    SV_KIND_MODE,
    SV_KIND_TYPE,
} sv_kind;

/* The name that JSON and reports use. */
const char *sv_kind_name(sv_kind kind);

typedef struct {
    mode_t mode; /* type and permissions; 0 when the path does not exist on this side */
    uint64_t size;
    sv_hash hash; /* of a file's bytes or a symlink's target */
} sv_side;

/* One path that a promotion would change. */
typedef struct {
    const char *path;
    const char *from; /* for SV_KIND_RENAMED, the path that it was; else NULL */
    sv_kind kind;
    /* Reports pass over it: it is the old name of a rename, an unchanged file that gets a new hard
     * link, or a directory that comes or goes with the entries beneath it. */
    bool implied;
    bool merged;          /* a person changed it too, and `after` has both changes */
    const char *conflict; /* why it cannot be promoted, or NULL */
    sv_side before;       /* the real tree as it is now */
    sv_side after;

    /* The rest is the gate's own. */
    const sv_change *change;
    sv_buf merged_text;
    bool unreadable; /* in the real tree, so `before` is incomplete */
} sv_candidate_entry;

/* Something in the view that no promotion takes along: one file, or a whole directory. */
typedef struct {
    char *path;
    size_t files;
    const char *reason; /* "ignored", "git", "special" or "litter" */
} sv_left_behind;

typedef struct sv_ignore sv_ignore;

typedef struct {
    sv_hash hash; /* of every entry's path and both its sides */
    uint64_t seq;
    sv_candidate_entry *entries; /* in tree order */
    size_t count;
    size_t listed; /* entries that are not implied */
    size_t conflicts;
    sv_left_behind *left_behind; /* in tree order */
    size_t left_behind_count;

    /* The rest is the gate's own. */
    const sv_sandbox *sandbox;
    sv_strings paths; /* what it was narrowed to */
    sv_journal *journal;
    sv_changes changes;
    unsigned char *fates; /* an sv_fate for each of the changes */
    sv_ignore *ignore;
    struct sv_notes *notes;
} sv_candidate;

/* Cuts and merges. `paths`, relative to the project, narrow it to what lies at or beneath them,
 * with whatever that cannot land without; NULL or an empty list means everything. A conflict is
 * no error here. *candidate can be freed after either outcome, and so can a zeroed one. */
int sv_candidate_cut(const sv_sandbox *sandbox, const sv_strings *paths, sv_candidate *candidate,
                     sv_error *err);
/* The same from the view as it was at the journal position `seq`, such as that of a candidate that
 * a person has seen. 0 means now. */
int sv_candidate_cut_at(const sv_sandbox *sandbox, const sv_strings *paths, uint64_t seq,
                        sv_candidate *candidate, sv_error *err);
void sv_candidate_free(sv_candidate *candidate);

/* The entry for path, or NULL. */
sv_candidate_entry *sv_candidate_find(const sv_candidate *candidate, const char *path);
/* Whether `whole` has each entry of `part`, with the same two sides. */
bool sv_candidate_is_part_of(const sv_candidate *part, const sv_candidate *whole);

/* A candidate is named by its hash, or by at least this many of its first digits. */
#define SV_CANDIDATE_MIN_DIGITS 8

bool sv_candidate_name_valid(const char *name);
/* An empty candidate has no name. */
bool sv_candidate_has_name(const sv_candidate *candidate, const char *name);

/* What its sides and `from` make of an entry. */
sv_kind sv_candidate_entry_kind(const sv_candidate_entry *entry);

/* Append a file's bytes or a symlink's target. A real file that is no longer the one that was cut
 * is SV_EXIT_CONFLICT. */
int sv_candidate_read_before(const sv_candidate *candidate, const sv_candidate_entry *entry,
                             sv_buf *out, sv_error *err);
int sv_candidate_read_after(const sv_candidate *candidate, const sv_candidate_entry *entry,
                            sv_buf *out, sv_error *err);

/* Adds path, kind, from, conflict, and conflictReason and merged where they apply. */
void sv_candidate_entry_describe(const sv_candidate_entry *entry, cJSON *object);
/* Adds "changes". */
void sv_candidate_describe_changes(const sv_candidate *candidate, cJSON *object);
/* Adds "changes" and "leftBehind". */
void sv_candidate_describe(const sv_candidate *candidate, cJSON *object);
