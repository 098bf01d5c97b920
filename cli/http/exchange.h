/* One request's way through libmicrohttpd: headers, body, the wait for a worker, the answer. */
#pragma once

#include <microhttpd.h>

#include "cli/http/admit.h"
#include "cli/http/pool.h"

typedef struct {
    sv_http_door door;
    sv_http_pool pool;
    unsigned exchanges; /* that have begun and not ended */
} sv_http_site;

/* libmicrohttpd's two callbacks, whose context is the site, and the pool's. */
enum MHD_Result sv_http_exchange_step(void *site, struct MHD_Connection *connection,
                                      const char *path, const char *method, const char *version,
                                      const char *data, size_t *size, void **state);
void sv_http_exchange_end(void *context, struct MHD_Connection *connection, void **state,
                          enum MHD_RequestTerminationCode why);
void sv_http_exchange_resume(sv_http_job *job, sv_http_fault fault, const sv_error *unanswered);
