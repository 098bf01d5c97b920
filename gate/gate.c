#include "gate/gate.h"

#include <stdarg.h>
#include <stdio.h>

#include "gate/land.h"
#include "gate/scratch.h"

#define MAX_MESSAGE 4096
#define MEASURED_FROM 200

SV_PRINTF(3, 0)
static void say(void (*hear)(void *, const char *), void *context, const char *format, va_list args)
{
    char message[MAX_MESSAGE];
    if (hear && vsnprintf(message, sizeof message, format, args) >= 0)
        hear(context, message);
}

void sv_listener_progress(const sv_listener *listener, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    if (listener)
        say(listener->progress, listener->context, format, args);
    va_end(args);
}

void sv_listener_notice(const sv_listener *listener, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    if (listener)
        say(listener->notice, listener->context, format, args);
    va_end(args);
}

void sv_listener_measure(const sv_listener *listener, const char *step, size_t done, size_t total)
{
    if (listener && listener->measure && total >= MEASURED_FROM && done <= total &&
        done * 100 / total != (done - 1) * 100 / total)
        listener->measure(listener->context, step, (int)(done * 100 / total));
}

int sv_gate_recover(const sv_project *project, const sv_listener *listener, sv_error *err)
{
    sv_scratch_sweep(project);
    return sv_land_recover(project, listener, err);
}
