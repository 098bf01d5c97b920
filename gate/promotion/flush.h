/* Makes a set of files and directories durable. A few get an fsync each. Many share one syncfs for
 * each filesystem, where that is known to be as strict. Failures are negative errnos. */
#pragma once

#include <sys/types.h>

#include "lib/mem.h"

typedef struct {
    dev_t device;
    bool dirty;
    int fd; /* -1 if this filesystem needs an fsync for each file */
} sv_flush_device;

typedef struct {
    bool batched;
    sv_flush_device *devices;
    size_t count;
} sv_flush;

/* `expected` is roughly how many things will be added. */
sv_flush sv_flush_start(size_t expected);
/* Call these after the last change to the file. The name "" is the directory itself. */
int sv_flush_add(sv_flush *flush, int fd);
int sv_flush_add_name(sv_flush *flush, int dir, const char *name);
/* On success, all that was added is durable. */
int sv_flush_wait(sv_flush *flush);
void sv_flush_free(sv_flush *flush);
