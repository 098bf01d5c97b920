#include "cli/http/admit.h"

#include <microhttpd.h>
#include <string.h>
#include <strings.h>

#include "cli/arguments.h"
#include "gate/session/party.h"

#define JSON_TYPE "application/json"
#define SCHEME "Bearer "

static const char *header(struct MHD_Connection *connection, const char *name)
{
    return MHD_lookup_connection_value(connection, MHD_HEADER_KIND, name);
}

/* Any port will do, since a tunnel may use another. The name is what a web page cannot forge. */
static bool names_loopback(const char *host)
{
    static const char *const names[] = {"127.0.0.1", "localhost", "[::1]"};
    for (size_t i = 0; i < SV_COUNT(names); i++) {
        size_t size = strlen(names[i]);
        uint64_t port = 0;
        if (strncasecmp(host, names[i], size) == 0)
            return !host[size] || (host[size] == ':' && sv_number_parse(host + size + 1, &port));
    }
    return false;
}

static int check_site(struct MHD_Connection *connection, sv_error *err)
{
    const char *host = header(connection, MHD_HTTP_HEADER_HOST);
    const char *origin = header(connection, MHD_HTTP_HEADER_ORIGIN);
    if (!host || !names_loopback(host))
        return sv_http_fail(err, SV_HTTP_FORBIDDEN, "call it 127.0.0.1 or localhost",
                            "the Host header does not name this machine's loopback");
    SV_AUTO_FREE char *own = sv_format("http://%s", host);
    if (origin && strcasecmp(origin, own) != 0)
        return sv_http_fail(err, SV_HTTP_FORBIDDEN, NULL, "the request is from another origin");
    return 0;
}

static int check_method(const char *method, const char *wanted, sv_http_ticket *ticket,
                        sv_error *err)
{
    bool reads = strcmp(wanted, "GET") == 0;
    ticket->allowed = reads ? "GET, HEAD" : wanted;
    if (strcmp(method, wanted) == 0 || (reads && strcmp(method, "HEAD") == 0))
        return 0;
    return sv_http_fail(err, SV_HTTP_WRONG_METHOD, NULL, "this path takes %s, not %s", wanted,
                        method);
}

static int check_token(const sv_http_door *door, struct MHD_Connection *connection,
                       sv_http_request *request, sv_error *err)
{
    const sv_token_claims *claims = &request->claims;
    const char *value = header(connection, MHD_HTTP_HEADER_AUTHORIZATION);
    if (!value || strncasecmp(value, SCHEME, strlen(SCHEME)) != 0)
        return sv_http_fail(err, SV_HTTP_UNAUTHORIZED,
                            "send `Authorization: Bearer TOKEN`, from `sentvibe token`",
                            "the request has no token");
    value += strlen(SCHEME);
    if (sv_token_check(door->project, value + strspn(value, " "), door->id, &request->claims, err) <
        0)
        return err->status == SV_EXIT_NO ? sv_http_recast(err, SV_HTTP_UNAUTHORIZED) : -1;
    if (claims->role < request->route->role)
        return sv_http_fail(err, SV_HTTP_FORBIDDEN, "submit with \"askReview\" to ask for one",
                            "only a reviewer may do this");
    if (claims->sandbox && request->name && strcmp(claims->sandbox, request->name) != 0)
        return sv_http_fail(err, SV_HTTP_FORBIDDEN, NULL, "the token is only for the sandbox '%s'",
                            claims->sandbox);
    return 0;
}

int sv_http_check_size(uint64_t size, sv_error *err)
{
    if (size <= SV_HTTP_MAX_BODY)
        return 0;
    return sv_http_fail(err, SV_HTTP_TOO_LARGE, "write a large file through a view",
                        "the body is over %zu MiB", SV_HTTP_MAX_BODY >> 20);
}

static int check_body(struct MHD_Connection *connection, uint64_t size, sv_error *err)
{
    const char *type = header(connection, MHD_HTTP_HEADER_CONTENT_TYPE) ?: "";
    const char *encoding = header(connection, MHD_HTTP_HEADER_CONTENT_ENCODING) ?: "identity";
    if (!size && !header(connection, MHD_HTTP_HEADER_TRANSFER_ENCODING))
        return 0;
    if (strcspn(type, "; ") != strlen(JSON_TYPE) ||
        strncasecmp(type, JSON_TYPE, strlen(JSON_TYPE)) != 0 ||
        strcasecmp(encoding, "identity") != 0)
        return sv_http_fail(err, SV_HTTP_WRONG_TYPE, "send `Content-Type: " JSON_TYPE "`",
                            "the body must be JSON, and not compressed");
    return sv_http_check_size(size, err);
}

typedef struct {
    sv_strings *query;
    bool has_nul;
} query_reader;

static enum MHD_Result add_argument(void *context, SV_UNUSED enum MHD_ValueKind kind,
                                    const char *key, size_t key_size, const char *value,
                                    size_t value_size)
{
    query_reader *reader = context;
    reader->has_nul |= strlen(key) != key_size || strlen(value ?: "") != value_size;
    sv_strings_add(reader->query, key);
    sv_strings_add(reader->query, value ?: "");
    return MHD_YES;
}

static int read_query(struct MHD_Connection *connection, sv_strings *query, sv_error *err)
{
    query_reader reader = {.query = query};
    MHD_get_connection_values_n(connection, MHD_GET_ARGUMENT_KIND, add_argument, &reader);
    return reader.has_nul ? sv_http_fail(err, SV_HTTP_INVALID, NULL, "the query holds a NUL") : 0;
}

/* The worker reports whatever is wrong with the name. */
static const char *find_bar(const sv_project *project, const char *name)
{
    SV_AUTO(sv_sandbox) sandbox = {0};
    sv_error ignored;
    if (sv_sandbox_open(project, name, SV_SANDBOX_EXISTING, &sandbox, &ignored) < 0)
        return NULL;
    return sv_party_find_bar(sandbox.fd);
}

int sv_http_admit(const sv_http_door *door, struct MHD_Connection *connection, const char *method,
                  const char *path, sv_http_ticket *ticket, sv_http_request *request, sv_error *err)
{
    const char *length = header(connection, MHD_HTTP_HEADER_CONTENT_LENGTH);
    if (length && !sv_number_parse(length, &ticket->declared_size))
        ticket->declared_size = UINT64_MAX;
    if (check_site(connection, err) < 0)
        return -1;
    ticket->file = sv_page_find(path);
    if (ticket->file)
        return check_method(method, "GET", ticket, err);
    request->route = sv_http_route_find(path, &request->name);
    if (!request->route)
        return sv_http_fail(err, SV_HTTP_NOT_FOUND, "docs/openapi.yaml lists the routes",
                            "there is nothing at %s", path);
    if (check_method(method, request->route->method, ticket, err) < 0 ||
        (request->route->role != SV_BEARER_NONE &&
         check_token(door, connection, request, err) < 0) ||
        check_body(connection, ticket->declared_size, err) < 0)
        return -1;
    if (request->route->lane == SV_LANE_SCORING)
        request->bar = find_bar(door->project, request->name);
    return read_query(connection, &request->query, err);
}
