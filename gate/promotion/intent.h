/* The intent record: all that recovery, and a later undo, need to know of one promotion.
 * docs/promotion.md specifies its encoding. */
#pragma once

#include "gate/promotion/promotion.h"

#define SV_TEMPORARY_PREFIX ".sentvibe-"
#define SV_INTENT_ID_LENGTH 16

/* Where records lie in the project's state, and the two files of a completed one. */
#define SV_RECORDS_HOME "promotion"
#define SV_RECORDS_HISTORY "history"
#define SV_RECORDS_COMPLETED "completed"
#define SV_RECORDS_KEPT "old"

/* The numbers are part of the format. */
typedef enum {
    SV_STEP_SWAP = 1,   /* one rename between the path and a temporary name beside it */
    SV_STEP_INSIDE = 2, /* lies in a directory that is swapped in or out, and travels with it */
    SV_STEP_CHMOD = 3,  /* stays in place, and changes its mode */
    SV_STEP_RMDIR = 4,  /* a directory that cannot be renamed: it is emptied, then removed */
} sv_step_kind;

typedef enum {
    SV_SIDE_OLD,
    SV_SIDE_NEW,
} sv_step_side;

typedef struct sv_intent_step {
    char *path;
    uint64_t kind;
    sv_path_state old;
    sv_path_state now;
    uint64_t parent_ino;
    uint64_t uid; /* these four describe the old side */
    uint64_t gid;
    uint64_t kept_at; /* where its contents are in the file of old contents */
    sv_buf attributes;

    /* Not stored. */
    size_t end;                 /* the index that follows all the steps beneath this path */
    const sv_plan_entry *entry; /* while preparing */
    char *moved_parent;         /* where a person has moved its directory to, or NULL */
    bool swapped;               /* by this process */
} sv_step;

typedef struct {
    char id[SV_INTENT_ID_LENGTH + 1];
    uint64_t time;
    sv_buf payload;
    sv_step *steps; /* in tree order */
    size_t count;
} sv_intent;

sv_path_state *sv_step_state(sv_step *step, sv_step_side side);

/* Sets each step's `end`. */
void sv_intent_index(sv_intent *intent);
/* Replaces dir/name durably. */
int sv_intent_write(const sv_intent *intent, int dir, const char *name, sv_error *err);
int sv_intent_read(int dir, const char *name, sv_intent *intent, sv_error *err);
/* The step at a path, or NULL. */
sv_step *sv_intent_find(const sv_intent *intent, const char *path);
void sv_intent_free(sv_intent *intent);

/* The lists of an outcome, in the same encoding. A missing file reads as empty lists. */
int sv_intent_write_notes(int dir, const sv_strings *spared, const sv_strings *rescued,
                          sv_error *err);
int sv_intent_read_notes(int dir, sv_strings *spared, sv_strings *rescued, sv_error *err);
