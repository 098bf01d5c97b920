/* The API's tokens: JWTs, signed with HS256 by a secret of the project's own.
 *
 * A jailed agent shares the host's loopback, so a reviewer's token is all that stands between it
 * and approval. The secret lies in the project's state directory, which no jail shows, and is read
 * for every check, so that replacing it revokes all tokens at once.
 */
#pragma once

#include "lib/json.h"
#include "lib/sandbox.h"

#define SV_TOKEN_DEFAULT_SECONDS 43200
#define SV_TOKEN_MAX_SECONDS 7776000

/* Each may do all that those before it may. */
typedef enum {
    SV_BEARER_NONE,
    SV_BEARER_AGENT,
    SV_BEARER_REVIEWER,
    SV_BEARERS,
} sv_bearer;

extern const char *const sv_bearer_names[SV_BEARERS];
/* SV_BEARER_NONE for NULL, or a name that is no role's. */
sv_bearer sv_bearer_parse(const char *name);

typedef struct {
    sv_bearer role;
    char *sandbox;   /* the only one that it reaches, or NULL */
    int64_t expires; /* in seconds since the epoch */
} sv_token_claims;

/* Makes the secret if there is none. With `server`, the token is good only for the server of that
 * id. The caller frees *token. */
int sv_token_issue(const sv_project *project, const sv_token_claims *claims, const char *server,
                   char **token, sv_error *err);
/* A token that is no good is SV_EXIT_NO. *claims can be freed after either outcome. */
int sv_token_check(const sv_project *project, const char *token, const char *server,
                   sv_token_claims *claims, sv_error *err);
int sv_token_revoke_all(const sv_project *project, sv_error *err);

/* Adds project, role, sandbox and expiresAt. */
void sv_token_claims_describe(const sv_token_claims *claims, const sv_project *project,
                              cJSON *object);
void sv_token_claims_free(sv_token_claims *claims);
