/* The HTTP API, over a socket pair. Only the handlers that read are run. */
#include <microhttpd.h>
#include <sodium.h>
#include <sys/socket.h>
#include <time.h>

#include "cli/http/admit.h"
#include "gate/server/control.h"
#include "tests/fuzz/fuzz.h"

#define TOKEN_MARK "TOKEN"
#define BASE64 sodium_base64_VARIANT_URLSAFE_NO_PADDING

static const sv_project *project;
static char *token; /* an agent's */

static void prepare(void)
{
    static const sv_edit edit = {
        .kind = SV_EDIT_PUT, .path = "src/a.py", .mode = S_IFREG | 0644, .data = "x\n", .size = 2};
    sv_error err;
    if (project)
        return;
    const sv_sandbox *sandbox = fresh_sandbox();
    sv_token_claims claims = {.role = SV_BEARER_AGENT,
                              .expires = time(NULL) + SV_TOKEN_MAX_SECONDS};
    project = sandbox->project;
    require(sv_control_edit(sandbox, &edit, 1, &err) == 0 &&
                sv_token_issue(project, &claims, NULL, &token, &err) == 0,
            err.message);
}

static int do_nothing(sv_http_call *call, SV_UNUSED sv_error *err)
{
    call->answer = cJSON_CreateObject();
    return 0;
}

static struct {
    const sv_buf *body;
    bool served;
} exchange;

static void perform(sv_http_request request)
{
    sv_http_route route = *request.route;
    require(route.role < SV_BEARER_REVIEWER, "an agent's token opens no reviewer's route");
    if (route.lane != SV_LANE_READING || route.role == SV_BEARER_NONE)
        route.handle = do_nothing;
    request.route = &route;
    SV_AUTO(sv_http_call) call = {0};
    exchange.served = sv_http_perform(project, &request, exchange.body, &call) == SV_HTTP_FINE;
    require_json(call.answer);
}

static enum MHD_Result admit(SV_UNUSED void *context, struct MHD_Connection *connection,
                             const char *path, const char *method, SV_UNUSED const char *version,
                             SV_UNUSED const char *data, SV_UNUSED size_t *size,
                             SV_UNUSED void **state)
{
    sv_error err;
    sv_http_ticket ticket = {0};
    SV_AUTO(sv_http_request) request = {0};
    sv_http_door door = {.project = project, .id = "fuzz"};
    if (sv_http_admit(&door, connection, method, path, &ticket, &request, &err) < 0) {
        SV_AUTO_JSON cJSON *refusal = sv_http_error_json(&err);
        require_json(refusal);
    } else if (request.route) {
        perform(request);
    }
    return MHD_NO;
}

/* Parts: a request's head, where TOKEN stands for a good one; and its body. */
static bool run_http(const fuzz_input *in)
{
    static struct MHD_Daemon *server;
    prepare();
    server = server
                 ?: MHD_start_daemon(MHD_USE_NO_LISTEN_SOCKET, 0, NULL, NULL, admit, NULL,
                                     MHD_OPTION_END);
    const char *head = in->parts[0].data;
    const char *mark = strstr(head, TOKEN_MARK);
    SV_AUTO_FREE char *text =
        mark ? sv_format("%.*s%s%s\n\n", (int)(mark - head), head, token, mark + strlen(TOKEN_MARK))
             : sv_format("%s\n\n", head);
    int ends[2];
    struct sockaddr address = {.sa_family = AF_UNIX};
    require(server && socketpair(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK, 0, ends) == 0 &&
                MHD_add_connection(server, ends[1], &address, sizeof address) == MHD_YES,
            "the server has a connection");
    SV_AUTO_CLOSE int client = ends[0];
    (void)send(client, text, strlen(text), MSG_NOSIGNAL);
    (void)shutdown(client, SHUT_WR);
    exchange.body = &in->parts[1];
    exchange.served = false;
    do
        MHD_run(server);
    while (MHD_get_daemon_info(server, MHD_DAEMON_INFO_CURRENT_CONNECTIONS)->num_connections);
    return exchange.served;
}

static void add_base64(sv_buf *out, const void *data, size_t size)
{
    size_t room = sodium_base64_ENCODED_LEN(size, BASE64);
    size_t added = strlen(sodium_bin2base64(sv_buf_reserve(out, room), room, data, size, BASE64));
    sv_buf_resize(out, out->size + added);
}

/* The good token's claims, followed by `more`, which override them; signed with the real secret. */
static void forge(const sv_buf *header, const sv_buf *more, sv_buf *out)
{
    SV_AUTO(sv_buf) claims = {0};
    SV_AUTO(sv_buf) secret = {0};
    const char *encoded = strchr(token, '.') + 1;
    size_t size = strcspn(encoded, ".");
    sv_hash key;
    require(sodium_base642bin((unsigned char *)sv_buf_reserve(&claims, size), size, encoded, size,
                              NULL, &size, NULL, BASE64) == 0 &&
                sv_file_read(project->state_fd, "token-secret.json", SIZE_MAX, &secret) == 0,
            "the claims and the secret are read");
    SV_AUTO_JSON cJSON *json = cJSON_Parse(secret.data);
    require(sv_hash_parse(sv_json_get_text(json, "key"), &key), "the secret has a key");
    sv_buf_resize(&claims, size - strlen("}"));
    sv_buf_add(&claims, more->data, more->size);
    add_base64(out, header->data, header->size);
    sv_buf_add_char(out, '.');
    add_base64(out, claims.data, claims.size);
    unsigned char mac[crypto_auth_hmacsha256_BYTES];
    crypto_auth_hmacsha256(mac, (const unsigned char *)out->data, out->size, key.bytes);
    sv_buf_add_char(out, '.');
    add_base64(out, mac, sizeof mac);
}

/* Parts: a token's header, the end of its claims, and a token that nobody signed. */
static bool run_token(const fuzz_input *in)
{
    sv_error err;
    SV_AUTO(sv_buf) forged = {0};
    SV_AUTO(sv_token_claims) claims = {0};
    prepare();
    require(sv_token_check(project, in->parts[2].data, "fuzz", &claims, &err) < 0,
            "without the secret there is no token");
    require_refusal(&err, SV_EXIT_NO);
    forge(&in->parts[0], &in->parts[1], &forged);
    if (sv_token_check(project, forged.data, "fuzz", &claims, &err) < 0) {
        require_refusal(&err, SV_EXIT_NO);
        return false;
    }
    require(claims.role != SV_BEARER_NONE && claims.expires >= time(NULL) - 60, "it is in force");
    SV_AUTO_JSON cJSON *json = cJSON_CreateObject();
    sv_token_claims_describe(&claims, project, json);
    require_json(json);
    return true;
}

const fuzz_target fuzz_http[] = {{"http", run_http, NULL}, {"token", run_token, NULL}, {0}};
