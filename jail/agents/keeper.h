/* The process that keeps an agent's login files in step while it runs. It has a session of its own
 * and holds the views open, so it finishes its work even when the run is killed. */
#pragma once

#include <sys/types.h>

#include "jail/agents/mirror.h"

typedef struct {
    sv_mirror *mirrors;
    size_t count;
    /* Whether other runs still use the sandbox. Only the keeper's own process asks. */
    bool (*has_users)(int sandbox);
    pid_t pid; /* 0 when there is none */
    int channel;
} sv_keeper;

/* Call it once the views answer and before the command starts, from a single thread. */
int sv_keeper_start(sv_keeper *keeper, sv_error *err);
/* Call it when the jail is gone and before the views stop. Each mirror's news is then final,
 * unless other runs remain: the keeper then goes on, and finishes after the last. */
void sv_keeper_stop(sv_keeper *keeper);
void sv_keeper_free(sv_keeper *keeper);
