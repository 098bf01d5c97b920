/* A private directory under $TMPDIR that is removed however this process ends, even by SIGKILL. */
#pragma once

#include <sys/types.h>

#include "lib/error.h"

typedef struct {
    int fd;
    pid_t keeper; /* the child that removes it; 0 if there is no directory */
    int leash;    /* once this closes */
} sv_tempdir;

/* Forks, so call it before starting threads. */
int sv_tempdir_make(sv_tempdir *dir, sv_error *err);
/* Returns once it is gone. */
void sv_tempdir_free(sv_tempdir *dir);
