/* One request, and what its handler works with. All but the request itself lives in a worker. */
#pragma once

#include "cli/http/routes.h"
#include "gate/gate.h"
#include "gate/session/veil.h"

#define SV_HTTP_MAX_BODY ((size_t)4 << 20)

typedef struct {
    const sv_http_route *route;
    char *name; /* of the sandbox in the URL, or NULL */
    sv_token_claims claims;
    sv_strings query; /* keys and values in turn */
    const char
        *bar; /* sv_party_find_bar as it arrived, since it may outlast the run that sent it */
} sv_http_request;

void sv_http_request_free(sv_http_request *request);

struct sv_http_call {
    const sv_http_request *request;
    sv_project project;
    cJSON *body;        /* an object, whose members have the types that the route names */
    sv_sandbox sandbox; /* has only its project until sv_http_open */
    sv_gate gate;
    sv_strings notices;
    cJSON *answer;
};

/* Opens the project anew, since locks belong to a descriptor, and runs the handler. Either way
 * call->answer is then the document to send. *call starts zeroed, but for its listener's progress.
 */
sv_http_fault sv_http_perform(const sv_project *project, const sv_http_request *request,
                              const sv_buf *body, sv_http_call *call);
void sv_http_call_free(sv_http_call *call);

/* What a sandbox that does not exist comes to. */
typedef enum {
    SV_HTTP_ABSENT_FAILS,
    SV_HTTP_ABSENT_IS_MADE,
    SV_HTTP_ABSENT_IS_EMPTY, /* it reads as an empty one, and cannot be written */
} sv_http_absence;

/* Opens the sandbox of the URL, and readies call->gate. */
int sv_http_open(sv_http_call *call, sv_http_absence absence, sv_error *err);

/* Call it before running a snippet: the runner hides the project of the working directory. */
int sv_http_enter(const sv_http_call *call, sv_error *err);

/* What denyRead keeps from this caller: nothing, for a reviewer. *veil starts zeroed. */
int sv_http_load_veil(const sv_http_call *call, sv_veil *veil, sv_error *err);

/* The query's last value for a key, or NULL. */
const char *sv_http_query(const sv_http_call *call, const char *key);
/* These leave *value alone if the key is absent. A choice is one of two words. */
int sv_http_query_number(const sv_http_call *call, const char *key, uint64_t least, uint64_t most,
                         uint64_t *value, sv_error *err);
int sv_http_query_choice(const sv_http_call *call, const char *key, const char *no, const char *yes,
                         bool *value, sv_error *err);
/* Appends every value of `key`. */
void sv_http_query_all(const sv_http_call *call, const char *key, sv_strings *values);
/* Appends every `path` and `pathHex`. */
int sv_http_query_paths(const sv_http_call *call, sv_strings *paths, sv_error *err);

/* The bytes that `hex` spells. The caller frees *path. */
int sv_http_decode_path(const char *hex, char **path, sv_error *err);
/* Fails unless it is a path beneath the project, as answers spell them. */
int sv_http_check_path(const char *path, sv_error *err);
/* Fails as stale unless `wanted` is NULL or is the hash of `actual`. */
int sv_http_check_candidate(const char *wanted, const sv_candidate *actual, sv_error *err);

typedef struct {
    uint64_t offset;
    uint64_t limit;
    bool newest_first;
} sv_http_page;

int sv_http_query_page(const sv_http_call *call, sv_http_page *page, sv_error *err);
/* Gives `list` an item that is newer than all that it has. */
void sv_http_add_in_order(cJSON *list, cJSON *item, const sv_http_page *page);
/* Adds "total", and "next", which is null unless `end` is short of it. */
void sv_http_describe_page(cJSON *object, uint64_t end, uint64_t total);

/* Adds the "type", "mode" and "size" of a file. */
void sv_http_describe_stat(cJSON *object, mode_t mode, uint64_t size);
