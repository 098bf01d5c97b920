/* Telling a slower program from a busy machine. */
#pragma once

#include "lib/mem.h"

#define SV_TIMING_MAX_ROUNDS 9
/* The percentage that costs a point. */
#define SV_TIMING_STEP 5

/* Wall times in milliseconds, each side's ascending. It starts as {0}. */
typedef struct {
    int64_t base[SV_TIMING_MAX_ROUNDS];
    int64_t candidate[SV_TIMING_MAX_ROUNDS];
    size_t rounds;
    size_t lost; /* rounds in which the candidate was the slower */
} sv_timings;

/* Only while the timings are not settled. */
void sv_timings_add(sv_timings *timings, int64_t base_ms, int64_t candidate_ms);
/* Whether more rounds are needless. A slowdown has to last through all of them. */
bool sv_timings_settled(const sv_timings *timings);
/* By what percentage the candidate is slower beyond noise, or 0. */
int sv_timings_slowdown(const sv_timings *timings);

/* Whether a CPU time is twice another, and by more than chance could add. */
bool sv_timing_doubled(int64_t now_ms, int64_t before_ms);
