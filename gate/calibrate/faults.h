/* Ways to break a commit's source while its tests stay as they are. Each works on a copy of the
 * commit's draft. Whether the result is really broken is for the oracle to say. */
#pragma once

#include "gate/calibrate/draft.h"

/* Takes out the change to the source. False if no changed test would be left to notice. */
bool sv_fault_revert(sv_draft *draft);
/* Leaves a bracket open among the changed lines. Returns where, or NULL if it cannot. */
char *sv_fault_break_syntax(sv_draft *draft);

typedef struct {
    char *path;
    char *text;        /* the whole file, mutated */
    char *description; /* "PATH:LINE: `<` becomes `>=`" */
} sv_mutant;

typedef struct {
    sv_mutant *items;
    size_t count;
} sv_mutants;

/* Fills *mutants, which starts as {0}, with up to `count` mutations of the changed lines. They are
 * drawn by the seed, so that they are repeatable and yet not the sample that the scorer takes. */
void sv_mutants_draw(const sv_draft *commit, uint64_t seed, size_t count, sv_mutants *mutants);
void sv_mutants_free(sv_mutants *mutants);
