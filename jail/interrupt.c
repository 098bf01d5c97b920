#include "jail/interrupt.h"

#include <stddef.h>

static const int numbers[SV_INTERRUPTS] = {SIGINT, SIGTERM, SIGHUP};
static volatile sig_atomic_t pending;

static void note(int number)
{
    pending = number;
}

sv_deferral sv_interrupt_defer(void)
{
    sv_deferral deferral = {0};
    const struct sigaction action = {.sa_handler = note, .sa_flags = SA_RESTART | SA_RESETHAND};
    for (size_t i = 0; i < SV_INTERRUPTS; i++)
        if (sigaction(numbers[i], NULL, &deferral.before[i]) == 0 &&
            deferral.before[i].sa_handler != SIG_IGN)
            sigaction(numbers[i], &action, NULL);
    return deferral;
}

bool sv_interrupt_pending(void)
{
    return pending != 0;
}

void sv_deferral_free(sv_deferral *deferral)
{
    for (size_t i = 0; i < SV_INTERRUPTS; i++)
        sigaction(numbers[i], &deferral->before[i], NULL);
    int number = pending;
    pending = 0;
    if (number)
        (void)raise(number);
}
