/* One commit and the broken versions of it, each put to the tests and to the gate. */
#pragma once

#include "gate/calibrate/draft.h"
#include "gate/gate.h"
#include "lib/json.h"

/* The kinds of broken version, in the order of the summary. */
#define SV_BROKEN_KINDS 7
extern const char *const sv_broken_kinds[SV_BROKEN_KINDS];
/* The kind of a mutation that the tests accept. */
#define SV_KIND_MISSED "missed-mutation"
/* The kind of a version whose source is reverted and whose failing tests, all new, are deleted.
 * That is the parent with some tests that pass, so nothing in it is broken. */
#define SV_KIND_WITHDRAWN "withdrawn"

typedef struct {
    const sv_project *project; /* whose tree is the parent's */
    const sv_draft *commit;
    const sv_strings *base_files; /* the parent's regular files */
    const sv_strings *files;      /* the commit's */
    const char *subject;
    uint64_t seed;
    bool merged_only;
    const sv_listener *listener;
    const char *label; /* starts each line of progress */
} sv_versions;

/* Adds the commit's kind, its tests' answer, its verdict and its "variants" to a JSON object. */
int sv_versions_score(const sv_versions *versions, cJSON *object, sv_error *err);
