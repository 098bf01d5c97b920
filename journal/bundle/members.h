/* Reading the members of a stranger's archive, in order, and decompressing little more than they
 * declare.
 */
#pragma once

#include <sys/types.h>

#include "lib/mem.h"

typedef struct {
    struct archive *stream; /* decompresses */
    struct archive *tar;    /* reads from that */
    uint64_t allowance;     /* the bytes that may still pass between them */
    const char *name;       /* of the current member */
} sv_members;

/* Reads `fd` from its start. *members must not move, and can be freed after either outcome. */
int sv_members_open(int fd, sv_members *members, sv_error *err);
/* The next member must be a plain file of this name, which is borrowed. The caller judges *size
 * before reading on. */
int sv_members_next(sv_members *members, const char *name, uint64_t *size, sv_error *err);
/* Returns the count read, which is short only at the member's end, or -1. */
ssize_t sv_members_read(sv_members *members, void *bytes, size_t size, sv_error *err);
/* Checks that nothing follows. */
int sv_members_end(sv_members *members, sv_error *err);
void sv_members_free(sv_members *members);
