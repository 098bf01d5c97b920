/* Walking a fresh view ahead of its user, so that the kernel already knows every name when the
 * first `git status` asks.
 */
#pragma once

#include <sys/types.h>

/* Forks a low-priority process that walks from `view_root`, an O_PATH descriptor of the view, and
 * keeps no other descriptor. Returns its pid, or 0 if it could not start, which costs only speed.
 * It holds the mount busy while it runs, and dies with its parent. sv_process_end stops it. */
pid_t sv_warm_start(int view_root, int delay_ms);
