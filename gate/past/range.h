/* The difference between two positions of a journal, in the form that gate/diff.h prints. */
#pragma once

#include "gate/diff.h"
#include "gate/past/versions.h"
#include "lib/pattern.h"

typedef struct {
    const char *path;
    uint64_t seq;
    const char *reason; /* as sv_past_missing gives it, or "too large" */
} sv_range_gap;

typedef struct {
    sv_past past;
    sv_candidate_entry *entries; /* in tree order */
    size_t count;
    sv_range_gap *gaps; /* paths that are left out, since the journal lacks one side */
    size_t gap_count;
} sv_range;

/* With no patterns it covers every path outside .git, which no patch may touch. *range can be freed
 * after either outcome. */
int sv_range_read(const sv_sandbox *sandbox, uint64_t from, uint64_t to,
                  const sv_patterns *patterns, sv_range *range, sv_error *err);
void sv_range_free(sv_range *range);

/* It borrows from the range. */
sv_diff_source sv_range_source(const sv_range *range);
/* Adds fromSeq, toSeq and "missing". */
void sv_range_describe(const sv_range *range, cJSON *object);
