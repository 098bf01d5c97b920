#include "cli/http/fault.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>

/* A fault travels in an error's errnum, above every number that the system uses. */
#define FIRST_ERRNUM 0x10000

static const struct {
    unsigned status;
    const char *code;
} faults[] = {
    [SV_HTTP_FINE] = {200, NULL},
    [SV_HTTP_INVALID] = {400, "invalid"},
    [SV_HTTP_UNAUTHORIZED] = {401, "unauthorized"},
    [SV_HTTP_FORBIDDEN] = {403, "forbidden"},
    [SV_HTTP_NOT_FOUND] = {404, "not-found"},
    [SV_HTTP_WRONG_METHOD] = {405, "wrong-method"},
    [SV_HTTP_REFUSED] = {409, "refused"},
    [SV_HTTP_CONFLICT] = {409, "conflict"},
    [SV_HTTP_STALE] = {409, "stale"},
    [SV_HTTP_TOO_LARGE] = {413, "too-large"},
    [SV_HTTP_WRONG_TYPE] = {415, "wrong-type"},
    [SV_HTTP_BUSY] = {429, "busy"},
    [SV_HTTP_FAILED] = {500, "failed"},
    [SV_HTTP_STOPPING] = {503, "stopping"},
};

unsigned sv_http_status(sv_http_fault fault)
{
    return faults[fault].status;
}

int sv_http_recast(sv_error *err, sv_http_fault fault)
{
    err->errnum = FIRST_ERRNUM + (int)fault;
    return -1;
}

int sv_http_fail(sv_error *err, sv_http_fault fault, const char *remedy, const char *format, ...)
{
    char message[sizeof err->message];
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    sv_error_set(err, SV_EXIT_NO, "%s", message);
    sv_error_remedy(err, "%s", remedy ?: "");
    return sv_http_recast(err, fault);
}

sv_http_fault sv_http_fault_of(const sv_error *err)
{
    if (err->errnum > FIRST_ERRNUM)
        return (sv_http_fault)(err->errnum - FIRST_ERRNUM);
    switch (err->status) {
    case SV_EXIT_USAGE:
        return SV_HTTP_INVALID;
    case SV_EXIT_NO:
        return err->errnum == EACCES ? SV_HTTP_FORBIDDEN : SV_HTTP_REFUSED;
    case SV_EXIT_CONFLICT:
        return SV_HTTP_CONFLICT;
    default:
        return SV_HTTP_FAILED;
    }
}

cJSON *sv_http_error_json(const sv_error *err)
{
    cJSON *json = cJSON_CreateObject();
    cJSON *error = cJSON_AddObjectToObject(json, "error");
    sv_json_add_text(error, "code", faults[sv_http_fault_of(err)].code);
    sv_json_add_text(error, "message", err->message);
    sv_json_add_text(error, "remedy", *err->remedy ? err->remedy : NULL);
    return json;
}
