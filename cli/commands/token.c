#include "cli/http/token.h"

#include <time.h>

#include "cli/arguments.h"
#include "cli/output.h"

static int revoke_all(const sv_call *call, sv_error *err)
{
    if (sv_option_given(call, "role") || sv_option_given(call, "ttl") ||
        sv_option_given(call, "sandbox"))
        return sv_usage_error(call, err, "--revoke ends every token, and takes no other option");
    if (sv_token_revoke_all(&call->project, err) < 0)
        return -1;
    if (call->json) {
        cJSON *json = cJSON_CreateObject();
        sv_json_add_path(json, "project", call->project.path);
        cJSON_AddTrueToObject(json, "revoked");
        sv_print_json(json);
    } else {
        sv_print_line(stdout, SV_PLAIN, "Revoked every token and link of %s.", call->project.path);
    }
    return SV_EXIT_YES;
}

/* The sandbox need not exist yet, and is not made. */
static int read_sandbox(const sv_call *call, sv_token_claims *claims, sv_error *err)
{
    SV_AUTO(sv_sandbox) sandbox = {0};
    claims->sandbox = sv_strdup(sv_option_value(call, "sandbox"));
    if (claims->sandbox)
        (void)sv_sandbox_open(&call->project, claims->sandbox, SV_SANDBOX_EXISTING, &sandbox, err);
    return claims->sandbox && !sandbox.name ? -1 : 0;
}

static int issue(const sv_call *call, sv_error *err)
{
    SV_AUTO(sv_token_claims) claims = {.role = sv_bearer_parse(sv_option_value(call, "role"))};
    SV_AUTO_FREE char *text = NULL;
    uint64_t seconds = SV_TOKEN_DEFAULT_SECONDS;
    if (claims.role == SV_BEARER_NONE)
        return sv_usage_error(call, err, "give --role agent or --role reviewer");
    if (sv_option_number(call, "ttl", &seconds, err) < 0)
        return -1;
    if (seconds < 1 || seconds > SV_TOKEN_MAX_SECONDS)
        return sv_usage_error(call, err, "--ttl must be from 1 to %d", SV_TOKEN_MAX_SECONDS);
    claims.expires = time(NULL) + (int64_t)seconds;
    if (read_sandbox(call, &claims, err) < 0 ||
        sv_token_issue(&call->project, &claims, NULL, &text, err) < 0)
        return -1;
    if (call->json) {
        cJSON *json = cJSON_CreateObject();
        sv_json_add_text(json, "token", text);
        sv_token_claims_describe(&claims, &call->project, json);
        sv_print_json(json);
    } else {
        sv_print_line(stdout, SV_PLAIN, "%s", text);
    }
    return SV_EXIT_YES;
}

static int token(sv_call *call, sv_error *err)
{
    return sv_option_given(call, "revoke") ? revoke_all(call, err) : issue(call, err);
}

static const sv_option options[] = {
    {"role", 0, "ROLE", "agent, or reviewer, who may also approve"},
    {"ttl", 0, "SECONDS", "let it last this long, not 12 hours"},
    {"revoke", 0, NULL, "end every token and link of the project"},
    {0},
};

const sv_command sv_command_token = {
    .name = "token",
    .summary = "make a token for the HTTP API, or revoke them all",
    .usage = "--role agent|reviewer [--ttl SECONDS]\n--revoke",
    .description = "Print a token for this project's `sentvibe serve`. An agent may read, run "
                   "snippets, write and submit. A reviewer may also promote, reject and undo. With "
                   "-s, the token reaches only that sandbox.",
    .options = options,
    .needs = SV_NEEDS_PROJECT,
    .run = token,
};
