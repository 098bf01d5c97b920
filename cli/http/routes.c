#include "cli/http/routes.h"

#include <string.h>

#define SANDBOX "/api/v1/sandboxes/{name}"
#define PLACEHOLDER "{name}"
#define MEMBERS(...) ((const sv_http_member[]){__VA_ARGS__, {0}})

// clang-format off
#define NEEDS(name) {name, cJSON_String, true}
#define TEXT(name) {name, cJSON_String, false}
#define FLAG(name) {name, cJSON_True | cJSON_False, false}
#define LIST(name) {name, cJSON_Array, false}

const sv_http_route sv_http_routes[] = {
    {"GET", "/api/sandbox/status", SV_BEARER_NONE, SV_LANE_READING, NULL, NULL},
    {"GET", "/api/sandbox/languages", SV_BEARER_AGENT, SV_LANE_SNIPPETS, sv_http_languages, NULL},
    {"POST", "/api/sandbox/run", SV_BEARER_AGENT, SV_LANE_SNIPPETS, sv_http_run,
     MEMBERS(NEEDS("language"), NEEDS("code"), TEXT("input"), TEXT("exerciseId"))},
    {"POST", "/api/sandbox/validate", SV_BEARER_AGENT, SV_LANE_SNIPPETS, sv_http_validate,
     MEMBERS(NEEDS("language"), NEEDS("code"), LIST("cases"), TEXT("exerciseId"))},

    {"GET", "/api/v1/token", SV_BEARER_AGENT, SV_LANE_READING, sv_http_token, NULL},
    {"GET", "/api/v1/sandboxes", SV_BEARER_AGENT, SV_LANE_READING, sv_http_list, NULL},
    {"GET", SANDBOX, SV_BEARER_AGENT, SV_LANE_READING, sv_http_pending, NULL},
    {"GET", SANDBOX "/diff", SV_BEARER_AGENT, SV_LANE_READING, sv_http_diff, NULL},
    {"GET", SANDBOX "/submissions", SV_BEARER_AGENT, SV_LANE_READING, sv_http_submissions, NULL},
    {"GET", SANDBOX "/journal", SV_BEARER_AGENT, SV_LANE_READING, sv_http_journal, NULL},
    {"GET", SANDBOX "/file", SV_BEARER_AGENT, SV_LANE_READING, sv_http_file, NULL},

    {"POST", SANDBOX "/code", SV_BEARER_AGENT, SV_LANE_SCORING, sv_http_code,
     MEMBERS(NEEDS("code"), TEXT("language"), TEXT("path"), TEXT("intent"))},
    {"POST", SANDBOX "/messages", SV_BEARER_AGENT, SV_LANE_SCORING, sv_http_message,
     MEMBERS(NEEDS("text"))},
    {"POST", SANDBOX "/submit", SV_BEARER_AGENT, SV_LANE_SCORING, sv_http_submit,
     MEMBERS(TEXT("intent"), FLAG("askReview"), TEXT("reason"))},
    {"POST", SANDBOX "/review", SV_BEARER_AGENT, SV_LANE_SCORING, sv_http_review,
     MEMBERS(TEXT("candidate"), LIST("paths"))},

    {"POST", SANDBOX "/promote", SV_BEARER_REVIEWER, SV_LANE_SCORING, sv_http_promote,
     MEMBERS(NEEDS("candidate"), LIST("paths"), FLAG("force"), TEXT("reason"))},
    {"POST", SANDBOX "/reject", SV_BEARER_REVIEWER, SV_LANE_REFUSING, sv_http_reject,
     MEMBERS(NEEDS("reason"), TEXT("candidate"), LIST("paths"))},
    {"POST", SANDBOX "/undo", SV_BEARER_REVIEWER, SV_LANE_REFUSING, sv_http_undo,
     MEMBERS(TEXT("reason"), TEXT("promotion"))},
    {0},
};
// clang-format on

static bool matches(const char *pattern, const char *path, char **name)
{
    const char *hole = strstr(pattern, PLACEHOLDER);
    if (!hole)
        return strcmp(pattern, path) == 0;
    size_t before = (size_t)(hole - pattern);
    if (strncmp(pattern, path, before) != 0)
        return false;
    size_t size = strcspn(path + before, "/");
    if (!size || strcmp(hole + strlen(PLACEHOLDER), path + before + size) != 0)
        return false;
    *name = sv_memdup(path + before, size);
    return true;
}

const sv_http_route *sv_http_route_find(const char *path, char **name)
{
    *name = NULL;
    for (const sv_http_route *route = sv_http_routes; route->path; route++)
        if (matches(route->path, path, name))
            return route;
    return NULL;
}
