#include "lib/error.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static void append(sv_error *err, const char *text)
{
    size_t used = strlen(err->message);
    size_t size = strnlen(text, sizeof err->message - used - 1);
    memcpy(err->message + used, text, size);
    err->message[used + size] = '\0';
}

static void start(sv_error *err, sv_exit status, int errnum, const char *format, va_list args)
{
    /* An argument may point into *err. */
    sv_error fresh = {.status = status, .errnum = errnum};
    vsnprintf(fresh.message, sizeof fresh.message - (errnum ? 80 : 0), format, args);
    *err = fresh;
}

int sv_error_set(sv_error *err, sv_exit status, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    start(err, status, 0, format, args);
    va_end(args);
    return -1;
}

int sv_error_errno(sv_error *err, int errnum, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    start(err, SV_EXIT_FAILED, abs(errnum), format, args);
    va_end(args);

    char reason[80];
    append(err, ": ");
    append(err, strerror_r(err->errnum, reason, sizeof reason));
    if (err->errnum == ENOSPC || err->errnum == EDQUOT)
        sv_error_remedy(err, "free some space on that disk, then try again");
    return -1;
}

int sv_error_context(sv_error *err, const char *format, ...)
{
    sv_error inner = *err;
    va_list args;
    va_start(args, format);
    vsnprintf(err->message, sizeof err->message / 2, format, args);
    va_end(args);
    append(err, ": ");
    append(err, inner.message);
    return -1;
}

int sv_error_remedy(sv_error *err, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    vsnprintf(err->remedy, sizeof err->remedy, format, args);
    va_end(args);
    return -1;
}
