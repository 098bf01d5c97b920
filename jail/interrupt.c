#include "jail/interrupt.h"

#include <stddef.h>

static const int numbers[SV_INTERRUPTS] = {SIGINT, SIGTERM, SIGHUP};
static volatile sig_atomic_t pending;
static bool shielded;

static void note(int number)
{
    pending = number;
}

static void mask(int how)
{
    sigset_t set;
    sigemptyset(&set);
    for (size_t i = 0; i < SV_INTERRUPTS; i++)
        sigaddset(&set, numbers[i]);
    sigprocmask(how, &set, NULL);
    shielded = how == SIG_BLOCK;
}

bool sv_interrupt_shield(void)
{
    sigset_t waiting;
    mask(SIG_BLOCK);
    sigpending(&waiting);
    for (size_t i = 0; i < SV_INTERRUPTS; i++) {
        struct sigaction action;
        if (sigismember(&waiting, numbers[i]) && sigaction(numbers[i], NULL, &action) == 0 &&
            action.sa_handler != SIG_IGN)
            return false;
    }
    return true;
}

void sv_interrupt_unshield(void)
{
    if (shielded)
        mask(SIG_UNBLOCK);
}

sv_deferral sv_interrupt_defer(void)
{
    sv_deferral deferral = {0};
    const struct sigaction action = {.sa_handler = note, .sa_flags = SA_RESTART | SA_RESETHAND};
    for (size_t i = 0; i < SV_INTERRUPTS; i++)
        if (sigaction(numbers[i], NULL, &deferral.before[i]) == 0 &&
            deferral.before[i].sa_handler != SIG_IGN)
            sigaction(numbers[i], &action, NULL);
    sv_interrupt_unshield();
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
