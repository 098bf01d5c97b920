/* How much memory the strict jail's program holds, as its warden sees it through /proc.
 *
 *   - anonymous pages, swapped or not, each once
 *   - shared mappings, at their full size
 *   - pipes and sockets, as if they were full
 *   - page tables, and the kernel's records of mappings, locks and epoll sets
 *
 * Pages of programs and libraries are the host's cache, and the scratch directory has a limit of
 * its own, so neither counts.
 *
 * A shared mapping keeps its pages when they are dropped or partly unmapped, and nothing shows
 * those. So the filter announces each one, and it counts for as long as any of it is mapped.
 */
#pragma once

#include <sys/types.h>

#include "lib/mem.h"

/* The most descriptors that one process may have. */
#define SV_METER_DESCRIPTORS 256
#define SV_METER_SHARES 256

typedef struct {
    pid_t id;
    pid_t process; /* 0 until the meter has looked */
} sv_task;

/* It starts as {0}, but for the limit. All sizes are in bytes. */
typedef struct {
    uint64_t limit;
    uint64_t peak;
    uint64_t shares[SV_METER_SHARES]; /* the largest shared mappings so far, in falling order */
    size_t share_count;
} sv_meter;

/* Each of these may raise the peak. */

void sv_meter_look(sv_meter *meter, sv_task *tasks, size_t count);
/* For a task that is about to end: the most that its process held, also between two looks. */
void sv_meter_look_back(sv_meter *meter, pid_t task);
void sv_meter_note_share(sv_meter *meter, uint64_t size);
