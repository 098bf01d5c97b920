/* What denyRead hides, for code that reads the real tree or the journal on an agent's behalf, and
 * so meets no view's guard. As there, a rule protects a file under each of its names.
 */
#pragma once

#include "gate/candidate.h"
#include "gate/past/versions.h"
#include "lib/config.h"

typedef struct sv_veil {
    const sv_sandbox *sandbox;
    /* What a run's view was started with, which holds as well. Either may be NULL; the second then
     * becomes what any run's view would leave out. */
    const sv_patterns *run_rules;
    const sv_strings *left_out;

    /* The rest is the veil's own, and starts as zeros. */
    sv_config config;
    sv_strings credentials;
    bool walked;
    sv_map files; /* the hidden ones, by inode and by the hash of their contents */
} sv_veil;

/* Reads the project's rules as they are now. Call it before any of the following. */
int sv_veil_load(sv_veil *veil, sv_error *err);
void sv_veil_free(sv_veil *veil);

/* By the name alone. */
bool sv_veil_hides_name(const sv_veil *veil, const char *path);
/* Whether either side of a candidate's entry may hold hidden contents. */
bool sv_veil_hides_entry(sv_veil *veil, const sv_candidate_entry *entry);

/* The same for a file at either position of `past`, once that has been loaded too. */
int sv_veil_load_past(sv_veil *veil, const sv_past *past, sv_error *err);
bool sv_veil_hides_past(sv_veil *veil, const sv_past *past, const char *path);
