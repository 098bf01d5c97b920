/* A throwaway journal that stays served and mounted between jobs, so that a job pays for no server
 * and finds the kernel's caches warm. */
#pragma once

#include "gate/server/server.h"
#include "jail/yard.h"

typedef struct {
    char *path; /* a private directory, with the journal and the mount point */
    int fd;
    char *mountpoint;  /* in the yard */
    sv_server server;  /* none until the first job */
    sv_strings hidden; /* what that server leaves out */
    uint64_t seq;      /* the journal's position as the latest job began */
    size_t weight;     /* of the edits so far, in bytes */
    bool spent;        /* a job has written to it, or something failed */
} sv_standing;

/* One that equals the real directory, kept beneath `scratch`. NULL after a failure. */
sv_standing *sv_standing_open(const char *scratch, sv_error *err);
int sv_standing_edit(sv_standing *self, int real, const sv_edit *edits, size_t count,
                     sv_error *err);

/* Call these around each job. After the first the mount shows what a new one would. Of the
 * options, the journal's place is ignored. The second fails if the server did not last. */
int sv_standing_begin(sv_standing *self, sv_yard *yard, const sv_server_options *options,
                      sv_error *err);
int sv_standing_end(sv_standing *self, sv_error *err);

/* Drops the edits, so that it equals the real directory again. Returns false if it can only be
 * closed: what a job wrote is never undone, so no later job depends on how well that went. */
bool sv_standing_reset(sv_standing *self);
void sv_standing_close(sv_standing *self);
