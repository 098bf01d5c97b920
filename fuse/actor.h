/* Naming the process behind a request. FUSE gives only a thread id. A cache starts as {0}. */
#pragma once

#include <sys/types.h>

#include "journal/record.h"

typedef struct {
    pid_t thread; /* 0: free */
    pid_t process;
    int comm; /* read each time, since an exec changes the name and not the id */
} sv_actor;

typedef struct {
    sv_actor known[32];
    char command[32];
} sv_actors;

/* Sets the record's pid, and its command, which lasts until the next call. */
void sv_actors_name(sv_actors *actors, int proc, pid_t thread, sv_record *record);
void sv_actors_free(sv_actors *actors);
