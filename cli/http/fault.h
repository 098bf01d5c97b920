/* The ways in which a request fails: each has a status, and a `code` that clients depend on. */
#pragma once

#include "lib/json.h"

typedef enum {
    SV_HTTP_FINE,
    SV_HTTP_INVALID,
    SV_HTTP_UNAUTHORIZED,
    SV_HTTP_FORBIDDEN,
    SV_HTTP_NOT_FOUND,
    SV_HTTP_WRONG_METHOD,
    SV_HTTP_REFUSED,
    SV_HTTP_CONFLICT,
    SV_HTTP_STALE,
    SV_HTTP_TOO_LARGE,
    SV_HTTP_WRONG_TYPE,
    SV_HTTP_BUSY,
    SV_HTTP_FAILED,
    SV_HTTP_STOPPING,
} sv_http_fault;

unsigned sv_http_status(sv_http_fault fault);

/* Starts an error that stands for this fault, and returns -1. The remedy may be NULL. */
int sv_http_fail(sv_error *err, sv_http_fault fault, const char *remedy, const char *format, ...)
    SV_PRINTF(4, 5);
/* Makes an error from elsewhere stand for this fault, and returns -1. */
int sv_http_recast(sv_error *err, sv_http_fault fault);
/* That of the two above; for any other error, what follows from its exit status. */
sv_http_fault sv_http_fault_of(const sv_error *err);

/* The answer's body. The caller frees it. */
cJSON *sv_http_error_json(const sv_error *err);
