/* The API's routes. A new one is a row in routes.c, a handler, and an entry in docs/openapi.yaml.
 *
 *   server.c    the event loop, which only ever reads requests and sends answers
 *   exchange.c  one request on its way through that loop
 *   admit.c     what is refused from the headers alone
 *   pool.c      the queues, and a worker for each request
 *   worker.c    its signals and descriptors; call.c has the body, the sandbox and the handler
 */
#pragma once

#include "cli/http/fault.h"
#include "cli/http/token.h"

/* Each has workers and a queue of its own for each role, so that none starves another. */
typedef enum {
    SV_LANE_READING,
    SV_LANE_SNIPPETS,
    SV_LANE_SCORING,
    SV_LANE_REFUSING,
    SV_LANES,
} sv_lane;

typedef struct {
    const char *name;
    int types; /* cJSON's flags. Null is as good as absent */
    bool required;
} sv_http_member;

typedef struct sv_http_call sv_http_call;
/* Sets call->answer, or fails. */
typedef int sv_http_handler(sv_http_call *call, sv_error *err);

typedef struct {
    const char *method;
    const char *path; /* "{name}" stands for a sandbox's */
    sv_bearer role;
    sv_lane lane;
    sv_http_handler *handle;       /* NULL for the health, which the event loop tells */
    const sv_http_member *members; /* of the body; ends in a zeroed one */
} sv_http_route;

extern const sv_http_route sv_http_routes[]; /* ends in a zeroed one */

/* The route at a path, whatever its method, or NULL. The caller frees *name, which is the sandbox's
 * or NULL. */
const sv_http_route *sv_http_route_find(const char *path, char **name);

sv_http_handler sv_http_languages, sv_http_run, sv_http_validate;
sv_http_handler sv_http_token, sv_http_list, sv_http_pending, sv_http_submissions;
sv_http_handler sv_http_diff, sv_http_journal, sv_http_file;
sv_http_handler sv_http_code, sv_http_message, sv_http_submit;
sv_http_handler sv_http_review, sv_http_promote, sv_http_reject, sv_http_undo;
