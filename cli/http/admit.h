/* What is decided from a request's headers, before any of its body is kept. */
#pragma once

#include "cli/http/call.h"
#include "cli/page/page.h"

struct MHD_Connection;

typedef struct {
    const sv_project *project;
    const char *id; /* of this server, for the token in its link */
} sv_http_door;

typedef struct {
    const sv_page_file *file; /* what was asked for, unless that is a route */
    const char *allowed;      /* the methods that the path takes */
    uint64_t declared_size;   /* 0 for a body in chunks */
} sv_http_ticket;

/* Fills in *ticket and, for a route, *request. Both start zeroed, and the request can be freed
 * after either outcome. */
int sv_http_admit(const sv_http_door *door, struct MHD_Connection *connection, const char *method,
                  const char *path, sv_http_ticket *ticket, sv_http_request *request,
                  sv_error *err);
/* Fails with SV_HTTP_TOO_LARGE above SV_HTTP_MAX_BODY. */
int sv_http_check_size(uint64_t size, sv_error *err);
