/* Running the tests on a variant of the candidate, to learn whether they notice. */
#pragma once

#include "scorer/evidence/repeat.h"

/* From the least evidence to the most. */
typedef enum {
    SV_PROBE_UNNOTICED,
    SV_PROBE_NOT_LOADED, /* the tests failed before they could check anything */
    SV_PROBE_NOTICED,
    SV_PROBE_OUT_OF_TIME,
} sv_reaction;

typedef enum {
    SV_PROBE_REVERT, /* a name that is missing is NOT_LOADED too */
    SV_PROBE_FAULT,  /* only what does not compile is; the runner may stop at the first failure */
} sv_probe_kind;

typedef struct {
    sv_exam *exam;
    sv_map *unsteady; /* as in steady.h; probes add to it */
    int64_t deadline; /* monotonic, in milliseconds */
    sv_map relied_on; /* the tests whose failures have counted */
    bool relied;      /* any failure has */
    bool broke_green; /* the last probe failed a test that passes on the base, or named none */
    bool defers;      /* leave the repeats of named failures to sv_probe_confirm */
    sv_claims claims;
} sv_prober;

/* Sets the deadline from how long the candidate's tests took. */
sv_prober sv_prober_start(sv_exam *exam, sv_map *unsteady);
void sv_prober_free(sv_prober *prober);

/* A failure is NOTICED only if it is a steady test's, and one that has been seen to repeat, unless
 * that is deferred. Then it does not set `broke_green`. */
int sv_probe_run(sv_prober *prober, const sv_overrides *overrides, sv_probe_kind kind,
                 sv_reaction *seen, sv_error *err);
/* Runs the deferred repeats, several in one where it can. If *held is false a failure did not come
 * back, and what the probes have said is void. */
int sv_probe_confirm(sv_prober *prober, bool *held, sv_error *err);
/* Runs the candidate as it is. *sound is false if what the probes relied on fails there too. */
int sv_probe_control(sv_prober *prober, bool *sound, sv_error *err);
