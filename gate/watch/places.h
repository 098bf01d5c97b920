/* The files whose changes wake a standing gate, through inotify. They need not exist yet. */
#pragma once

#include "lib/sandbox.h"

enum {
    SV_WOKEN_BY_JOURNAL = 1,
    SV_WOKEN_BY_TERMS = 2, /* policy, a path in conflict, or the runs that share the sandbox */
};

typedef struct {
    int watch;
    unsigned cause;
    char *name;
} sv_lookout;

/* Set `sandbox`, and `events` to -1; leave the rest zero. */
typedef struct {
    const sv_sandbox *sandbox;
    int events;           /* to poll */
    sv_strings conflicts; /* further paths in the real tree */
    sv_lookout *items;
    size_t count;
} sv_places;

/* Call it first, and again after changing `conflicts`. */
int sv_places_lay(sv_places *places, sv_error *err);
/* Empties `events`, and returns the causes. Removing the sandbox wakes it with any or none. */
int sv_places_read(sv_places *places, sv_error *err);
void sv_places_free(sv_places *places);
