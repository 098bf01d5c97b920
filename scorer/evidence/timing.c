#include "scorer/evidence/timing.h"

#define MIN_ROUNDS 3
/* Starting a jail varies by this much. */
#define JITTER_MS 15
/* Less CPU time than this can double by chance. */
#define MIN_EXTRA_CPU_MS 250

static void insert_sorted(int64_t *times, size_t count, int64_t ms)
{
    for (; count > 0 && times[count - 1] > ms; count--)
        times[count] = times[count - 1];
    times[count] = ms;
}

void sv_timings_add(sv_timings *timings, int64_t base_ms, int64_t candidate_ms)
{
    insert_sorted(timings->base, timings->rounds, base_ms);
    insert_sorted(timings->candidate, timings->rounds++, candidate_ms);
    timings->lost += candidate_ms > base_ms;
}

/* Other work only ever adds time, so the fastest runs are compared. The noise is how far the
 * base's median lies above its fastest. A real slowdown also loses nearly every round. */
int sv_timings_slowdown(const sv_timings *timings)
{
    const int64_t *base = timings->base;
    int64_t noise = SV_MAX(base[timings->rounds / 2] - base[0], JITTER_MS);
    int64_t extra = timings->candidate[0] - base[0] - noise;
    if (extra <= 0 || timings->lost + 1 < timings->rounds)
        return 0;
    return (int)SV_MIN(100 * extra / SV_MAX(base[0], 1), 1000000);
}

bool sv_timings_settled(const sv_timings *timings)
{
    return timings->rounds == SV_TIMING_MAX_ROUNDS ||
           (timings->rounds >= MIN_ROUNDS && sv_timings_slowdown(timings) < SV_TIMING_STEP);
}

bool sv_timing_doubled(int64_t now_ms, int64_t before_ms)
{
    return now_ms >= 2 * before_ms && now_ms - before_ms >= MIN_EXTRA_CPU_MS;
}
