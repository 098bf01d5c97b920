/* What this machine can enforce, found out by trying. It needs no project, and leaves nothing. */
#pragma once

#include "lib/mem.h"

typedef enum {
    SV_USE_RUN = 1 << 0,
    SV_USE_MOUNT = 1 << 1,
    SV_USE_EXEC = 1 << 2,
} sv_doctor_use;

typedef enum {
    SV_DOCTOR_OK,
    SV_DOCTOR_WARNING, /* every command works, with less protection, speed or reach */
    SV_DOCTOR_FAILED,
    SV_DOCTOR_SKIPPED, /* it rests on something that failed */
} sv_doctor_status;

typedef struct {
    const char *name;
    sv_doctor_status status;
    unsigned breaks;    /* the sv_doctor_use bits that its failure costs; 0 unless it failed */
    const char *detail; /* what was seen; not yet escaped */
    const char *remedy; /* or NULL */
} sv_doctor_finding;

typedef void (*sv_doctor_listener)(void *context, const sv_doctor_finding *finding);

/* Tells `listen` of each finding as it is made, and returns the sv_doctor_use bits that do not
 * work. Fails only when it has nowhere to work, or is interrupted. The caller must have a single
 * thread. */
int sv_doctor_examine(sv_doctor_listener listen, void *context, sv_error *err);
