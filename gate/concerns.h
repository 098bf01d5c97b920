/* Reasons for review that only the gate can know, since they lie in the sandbox's past. */
#pragma once

#include "gate/candidate.h"
#include "scorer/input.h"

typedef struct {
    sv_concern *items;
    size_t count;
    sv_strings messages;
} sv_concerns;

/* *concerns can be freed after either outcome. */
int sv_concerns_find(const sv_candidate *candidate, sv_concerns *concerns, sv_error *err);
void sv_concerns_free(sv_concerns *concerns);
