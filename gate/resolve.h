/* The ways out of a conflict. Each changes the sandbox alone, and never the real tree. */
#pragma once

#include "gate/concerns.h"
#include "gate/gate.h"

typedef enum {
    SV_RESOLVE_AGENT,   /* the view's version stays, as a change to the real one */
    SV_RESOLVE_PERSON,  /* the view shows the real version again */
    SV_RESOLVE_MARKERS, /* the view gets both, between conflict markers; for text files only */
} sv_resolve_way;

/* The name that options, notes and JSON use. */
const char *sv_resolve_way_name(sv_resolve_way way);

typedef struct {
    sv_strings resolved; /* the paths that were in conflict, and are no longer */
    size_t unsuited; /* how many of those asked for still are, since this way does not suit them */
    sv_candidate after; /* all that is pending now */
} sv_resolution;

/* Resolves the conflicts at and beneath `paths`, which are as for sv_candidate_cut, and journals
 * a note for each. *resolution can be freed after either outcome. */
int sv_resolve(const sv_gate *gate, sv_resolve_way way, const sv_strings *paths,
               sv_resolution *resolution, sv_error *err);
void sv_resolution_free(sv_resolution *resolution);

/* Adds a reason for review for each entry that a resolution has put over a person's version. */
int sv_resolve_add_concerns(const sv_candidate *candidate, sv_concerns *concerns, sv_error *err);
