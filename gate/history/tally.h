/* What the next submission needs of the earlier ones, gathered while the journal is read anyway.
 * It parses no submission, so a long history costs little more than reading it.
 */
#pragma once

#include "journal/record.h"
#include "lib/hash.h"

#define SV_TALLY_PATHS 5
#define SV_TALLY_PATH_SIZE 160

/* The work since it last landed. */
typedef struct {
    size_t attempts; /* submissions other than a person's */
    char *latest;    /* the note of the latest that has a memo, or NULL */
    size_t denied;
    sv_strings denied_paths;    /* the first few */
    sv_strings denied_commands; /* and of those that the agent may not use */
} sv_stint;

/* Starts as {0}. */
typedef struct {
    uint64_t seq; /* of the last record that it has seen */
    size_t count;
    sv_hash_text last;    /* the candidate of submission `count` */
    bool last_by_person;  /* and nobody has decided on it yet */
    sv_hash_text refused; /* the candidate that a person last rejected or undid */
    sv_stint stint;
    sv_stint landed; /* the one before, which an undo brings back */
} sv_tally;

/* Call it for each record, in order. One that it has seen is passed over. */
void sv_tally_observe(sv_tally *tally, const sv_record *record);
void sv_tally_free(sv_tally *tally);

/* The "candidate" of a note, without parsing it; empty if there is none. */
sv_hash_text sv_note_candidate(const char *text);
