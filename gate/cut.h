/* From every touched path to the entries of a candidate. */
#pragma once

#include "gate/candidate.h"

/* What a candidate makes of a touched path. */
typedef enum {
    SV_FATE_SAME,  /* the sandbox has nothing to add to the real tree there */
    SV_FATE_ENTRY, /* it is one of the entries */
    SV_FATE_LEFT,  /* it is left behind */
    SV_FATE_LATER, /* it lies outside the paths that the candidate was narrowed to */
} sv_fate;

/* Gives a candidate that has its changes their fates, and its entries and left-behind list. */
int sv_cut_changes(sv_candidate *candidate, sv_error *err);

/* Lists, into an empty array, the changes that the view can forget once the entries have landed, in
 * reverse tree order. The caller frees *indexes. */
void sv_cut_list_finished(const sv_candidate *candidate, size_t **indexes, size_t *count);

/* Whether a path lies at or beneath one that the candidate was narrowed to. */
bool sv_cut_covers(const sv_candidate *candidate, const char *path);
