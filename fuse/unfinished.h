/* The files of a view that are in mid-write: open for writing or mapped, and changed since they
 * were opened. */
#pragma once

#include "lib/mem.h"

typedef struct {
    uint64_t node;   /* in the journal */
    int64_t open_ms; /* for how long */
} sv_unfinished_file;

/* Starts as {0}. */
typedef struct {
    sv_unfinished_file *items;
    size_t count;
} sv_unfinished;

static inline void sv_unfinished_free(sv_unfinished *files)
{
    free(files->items);
    *files = (sv_unfinished){0};
}
