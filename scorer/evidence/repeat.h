/* Failures that the search for witnesses has believed for now, and which of them can share a
 * repeat.
 *
 * A test that only one of several variants makes fail can be repeated with all of them in place at
 * once. A flaky one then has to fail as often as it would have alone, and pass in the others
 * besides.
 */
#pragma once

#include "scorer/evidence/judge.h"

typedef struct {
    const sv_suite *suite;
    int kind;             /* an sv_probe_kind */
    sv_variant variant;   /* but for its one override, which is the next member */
    sv_override override; /* with a copy of the contents */
    sv_outcome first;
    sv_strings witnesses; /* the tests whose failure in it would count */
    bool settled;
    bool doubted; /* its failure did not come back in a shared repeat */
} sv_claim;

typedef struct {
    sv_claim *items;
    size_t count;
} sv_claims;

/* Takes over the outcome. The variant has one override. */
sv_claim *sv_claims_add(sv_claims *claims, const sv_suite *suite, int kind,
                        const sv_variant *variant, sv_outcome *first);
void sv_claims_free(sv_claims *claims);

#define SV_GROUP_MAX 32

typedef struct {
    sv_claim *members[SV_GROUP_MAX];
    sv_override overrides[SV_GROUP_MAX];
    size_t count;
} sv_group;

/* The claim at `from`, and later unsettled ones on other files, such that each has a witness that
 * passes in all the others. Only those witnesses are left to them. */
sv_group sv_claims_group(sv_claims *claims, size_t from);
