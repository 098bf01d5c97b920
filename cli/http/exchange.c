#include "cli/http/exchange.h"

#include <string.h>

#include "cli/http/crowd.h"
#include "lib/file.h"

#define JSON_TYPE "application/json; charset=utf-8"
/* A refused body is read and dropped, or the client would see a reset in place of the answer. */
#define MAX_DROPPED ((uint64_t)64 << 20)

typedef struct {
    sv_http_job job; /* first, so that the pool's callback finds the exchange */
    struct MHD_Connection *connection;
    sv_http_ticket ticket;
    uint64_t received;
    bool answered; /* the job's file holds the answer */
    sv_http_fault fault;
    sv_error *error; /* or this is the answer */
} exchange;

static void keep_error(exchange *self, const sv_error *err)
{
    self->error = sv_alloc(sizeof *err);
    *self->error = *err;
    self->fault = sv_http_fault_of(err);
}

static enum MHD_Result send_response(const exchange *self, struct MHD_Response *response,
                                     const char *type)
{
    sv_http_fault fault = self->fault;
    const char *const headers[][2] = {
        {"Content-Type", type},
        {"Cache-Control", "no-store"},
        {"X-Content-Type-Options", "nosniff"},
        {"Content-Security-Policy", SV_PAGE_POLICY},
        {"Referrer-Policy", "no-referrer"},
        {"Cross-Origin-Resource-Policy", "same-origin"},
        {"Cross-Origin-Opener-Policy", "same-origin"},
        {"Allow", fault == SV_HTTP_WRONG_METHOD ? self->ticket.allowed : NULL},
        {"WWW-Authenticate", fault == SV_HTTP_UNAUTHORIZED ? "Bearer" : NULL},
        {"Retry-After", fault == SV_HTTP_BUSY || fault == SV_HTTP_STOPPING ? "1" : NULL},
    };
    if (!response)
        return MHD_NO;
    enum MHD_Result result = MHD_YES;
    for (size_t i = 0; result == MHD_YES && i < SV_COUNT(headers); i++)
        if (headers[i][1])
            result = MHD_add_response_header(response, headers[i][0], headers[i][1]);
    if (result == MHD_YES)
        result = MHD_queue_response(self->connection, sv_http_status(fault), response);
    MHD_destroy_response(response);
    return result;
}

/* Frees the document. */
static enum MHD_Result send_json(const exchange *self, cJSON *json)
{
    SV_AUTO_FREE char *text = sv_json_print(json);
    cJSON_Delete(json);
    return send_response(self,
                         MHD_create_response_from_buffer(strlen(text), text, MHD_RESPMEM_MUST_COPY),
                         JSON_TYPE);
}

static enum MHD_Result send_answer(exchange *self)
{
    struct stat st;
    if (fstat(self->job.file, &st) < 0)
        return MHD_NO;
    struct MHD_Response *response =
        MHD_create_response_from_fd_at_offset64((uint64_t)st.st_size, self->job.file, 0);
    self->job.has_file = !response;
    return send_response(self, response, JSON_TYPE);
}

static enum MHD_Result send_page(const exchange *self)
{
    const sv_page_file *file = self->ticket.file;
    return send_response(
        self,
        MHD_create_response_from_buffer(file->size, (void *)file->bytes, MHD_RESPMEM_PERSISTENT),
        file->type);
}

static cJSON *describe_health(const sv_http_pool *pool)
{
    cJSON *json = cJSON_CreateObject();
    sv_json_add_text(json, "status", pool->stopping ? "stopping" : "ok");
    sv_json_add_text(json, "version", PACKAGE_VERSION);
    cJSON_AddNumberToObject(json, "running", pool->running);
    cJSON_AddNumberToObject(json, "queued", pool->queued);
    return json;
}

static enum MHD_Result begin(sv_http_site *site, exchange *self, const char *method,
                             const char *path)
{
    sv_http_request *request = &self->job.request;
    sv_error err;
    if (sv_http_admit(&site->door, self->connection, method, path, &self->ticket, request, &err) ==
            0 &&
        (self->ticket.file || !request->route->handle ||
         sv_http_pool_place(&site->pool, &self->job, &err) == 0)) {
        sv_http_crowd_mark(self->connection, self->job.placed ? SV_SEAT_PLACED : SV_SEAT_IDLE);
        return MHD_YES;
    }
    keep_error(self, &err);
    if (self->ticket.declared_size > MAX_DROPPED ||
        MHD_lookup_connection_value(self->connection, MHD_HEADER_KIND, MHD_HTTP_HEADER_EXPECT))
        return send_json(self, sv_http_error_json(self->error));
    return MHD_YES;
}

static int keep_piece(const exchange *self, const char *data, size_t size, sv_error *err)
{
    if (sv_http_check_size(self->received, err) < 0)
        return -1;
    int result = self->job.has_file ? sv_fd_write(self->job.file, data, size) : 0;
    return result < 0 ? sv_error_errno(err, result, "cannot keep the body") : 0;
}

static enum MHD_Result receive(exchange *self, const char *data, size_t *size)
{
    sv_error err;
    self->received += *size;
    if (!self->error && keep_piece(self, data, *size, &err) < 0)
        keep_error(self, &err);
    *size = 0;
    return self->received > MAX_DROPPED ? MHD_NO : MHD_YES;
}

static enum MHD_Result conclude(sv_http_site *site, exchange *self)
{
    if (self->error)
        return send_json(self, sv_http_error_json(self->error));
    if (self->answered)
        return send_answer(self);
    if (self->ticket.file)
        return send_page(self);
    if (!self->job.request.route->handle)
        return send_json(self, describe_health(&site->pool));
    MHD_suspend_connection(self->connection);
    sv_http_pool_add(&site->pool, &self->job);
    return MHD_YES;
}

enum MHD_Result sv_http_exchange_step(void *site, struct MHD_Connection *connection,
                                      const char *path, const char *method,
                                      SV_UNUSED const char *version, const char *data, size_t *size,
                                      void **state)
{
    exchange *self = *state;
    if (self)
        return *size ? receive(self, data, size) : conclude(site, self);
    *state = self = sv_alloc(sizeof *self);
    self->connection = connection;
    ((sv_http_site *)site)->exchanges++;
    return begin(site, self, method, path);
}

void sv_http_exchange_resume(sv_http_job *job, sv_http_fault fault, const sv_error *unanswered)
{
    exchange *self = (exchange *)job;
    self->answered = true;
    self->fault = fault;
    if (unanswered)
        keep_error(self, unanswered);
    sv_http_crowd_mark(self->connection, SV_SEAT_ANSWERED);
    MHD_resume_connection(self->connection);
}

/* libmicrohttpd never ends a suspended connection, so the job is not in the pool. */
void sv_http_exchange_end(void *context, struct MHD_Connection *connection, void **state,
                          SV_UNUSED enum MHD_RequestTerminationCode why)
{
    sv_http_site *site = context;
    exchange *self = SV_STEAL(*state);
    if (!self)
        return;
    sv_http_pool_release(&site->pool, &self->job);
    sv_http_crowd_mark(connection, SV_SEAT_IDLE);
    site->exchanges--;
    free(self->error);
    free(self);
}
