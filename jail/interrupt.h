/* Putting off Ctrl-C, SIGTERM and SIGHUP until what a run of jobs has made is cleared away.
 *
 * While they are deferred, such a signal stops the running job and makes sv_job_run fail. A second
 * one of its kind acts at once. Deferrals do not nest.
 */
#pragma once

#include <signal.h>
#include <stdbool.h>

#define SV_INTERRUPTS 3

typedef struct {
    struct sigaction before[SV_INTERRUPTS];
} sv_deferral;

sv_deferral sv_interrupt_defer(void);
bool sv_interrupt_pending(void);
/* Blocks the signals until the next deferral begins, for work that nothing may cut short. Returns
 * false if one has come since they were last blocked. */
bool sv_interrupt_shield(void);
/* Ends that, if it is in force. */
void sv_interrupt_unshield(void);
/* Ends the deferral, and raises the signal if one came. */
void sv_deferral_free(sv_deferral *deferral);
