/* The paths that wait for a person. They follow from the journal alone: a rejection, an undo or the
 * agent's request for review puts a hold on its paths, and a person's approval or discard of a path
 * lifts it. A rewind that brings a discarded path back brings its hold along, and so does a new
 * name. An approval lifts no hold that was put on another candidate after its own was cut.
 */
#pragma once

#include "journal/journal.h"
#include "lib/table.h"

typedef struct sv_hold sv_hold;

typedef struct {
    sv_map paths; /* to one of the holds; "" stands for every path */
    sv_hold *latest;
} sv_hold_set;

/* Starts as {0}. The two are apart, so that the agent cannot write over a person's reason. */
typedef struct {
    sv_hold_set refusals;
    sv_hold_set requests;
} sv_holds;

/* Call it for each record, in order, before it is applied. */
void sv_holds_observe(sv_holds *holds, const sv_journal *journal, const sv_record *record);
/* Why path is held, or NULL. */
const char *sv_hold_set_find(const sv_hold_set *holds, const char *path);
/* Steps through the paths that are held by name, from *at = 0; NULL after the last. */
const char *sv_hold_set_next(const sv_hold_set *holds, size_t *at);
void sv_holds_free(sv_holds *holds);
