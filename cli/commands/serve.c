#include "cli/arguments.h"
#include "cli/http/server.h"
#include "cli/output.h"

#define DEFAULT_IDLE_SECONDS 30
#define MAX_IDLE_SECONDS 3600

/* A browser sends a fragment to nobody, so the token reaches no request line or log. */
static int announce(void *context, uint16_t port, const char *token, sv_error *err)
{
    const sv_call *call = context;
    SV_AUTO_FREE char *url = sv_format("http://127.0.0.1:%u", port);
    SV_AUTO_FREE char *link = sv_format("%s/#token=%s", url, token);
    if (call->json) {
        cJSON *json = cJSON_CreateObject();
        sv_json_add_path(json, "project", call->project.path);
        cJSON_AddNumberToObject(json, "port", port);
        sv_json_add_text(json, "url", url);
        sv_json_add_text(json, "link", link);
        sv_print_json(json);
    } else {
        sv_say("serving %s; whoever has this link can approve changes:", call->project.path);
        sv_print_line(stdout, SV_ACCENT, "%s", link);
    }
    return sv_output_flush(err);
}

static void explain_wait(SV_UNUSED void *context, unsigned running)
{
    sv_say("stopping; waiting for %u request%s, since a promotion is never cut short", running,
           sv_plural(running));
}

static int serve(sv_call *call, sv_error *err)
{
    /* On a port that it could foresee, an agent could serve a page of its own first. */
    uint64_t port = 0;
    uint64_t idle = DEFAULT_IDLE_SECONDS;
    if (sv_option_number(call, "port", &port, err) < 0 ||
        sv_option_number(call, "timeout", &idle, err) < 0)
        return -1;
    if (port > UINT16_MAX)
        return sv_usage_error(call, err, "--port must be from 0 to %d", UINT16_MAX);
    if (idle < 1 || idle > MAX_IDLE_SECONDS)
        return sv_usage_error(call, err, "--timeout must be from 1 to %d", MAX_IDLE_SECONDS);
    if (sv_option_given(call, "sandbox"))
        return sv_usage_error(call, err, "serve is for all sandboxes; `token -s` limits a client");
    const sv_http_options options = {
        .project = &call->project,
        .port = (uint16_t)port,
        .idle_seconds = (unsigned)idle,
        .ready = announce,
        .stopping = explain_wait,
        .context = call,
    };
    return sv_http_serve(&options, err);
}

static const sv_option options[] = {
    {"port", 0, "N", "listen on port N, not on any that is free"},
    {"timeout", 0, "SECONDS", "close a connection idle this long, not 30"},
    {0},
};

const sv_command sv_command_serve = {
    .name = "serve",
    .summary = "serve the review page and the HTTP API on 127.0.0.1",
    .usage = "[--port N] [--timeout SECONDS]",
    .description = "Serve the project's review page and HTTP API to this machine alone, until "
                   "interrupted. It prints a link to the page, with a reviewer's token that lasts "
                   "12 hours or as long as the server. Keep that link from the agent.",
    .options = options,
    .needs = SV_NEEDS_PROJECT,
    .run = serve,
};
