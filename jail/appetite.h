/* Keeping an unattended job from taking the machine with it.
 *
 * An ordinary user has no cgroup to count on, and resource limits bind single processes or break
 * runtimes that reserve address space. So the job is looked at from outside, several times a
 * second.
 */
#pragma once

#include <sys/types.h>

#define SV_APPETITE_INTERVAL_MS 100

/* For a jail whose command has yet to start: makes it the kernel's first choice when memory runs
 * out, and bounds what it can start between two looks. */
void sv_appetite_curb(pid_t init);

/* What the jail has too much of, to follow "stopped for"; or NULL. `stores` are the host's
 * directories that its writes end up in, each of which may be NULL.
 *
 *   processes  over 4,096, or half of `ulimit -u`
 *   memory     with its /tmp, over `ulimit -m`, or over twice what the machine still has available
 *   disk       over what is still free there
 */
const char *sv_appetite_excess(pid_t init, const char *const *stores, size_t store_count);
