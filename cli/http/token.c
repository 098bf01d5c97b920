#include "cli/http/token.h"

#include <errno.h>
#include <fcntl.h>
#include <jwt.h>
#include <string.h>
#include <unistd.h>

#include "lib/clock.h"
#include "lib/file.h"
#include "lib/hash.h"
#include "lib/lazy/lazy.h"
#include "lib/text.h"

#define SECRET_FILE "token-secret.json"
#define SECRET_VERSION 1
#define MAX_SECRET_FILE 4096
#define ISSUER "sentvibe"

const char *const sv_bearer_names[SV_BEARERS] = {"none", "agent", "reviewer"};

sv_bearer sv_bearer_parse(const char *name)
{
    for (sv_bearer role = SV_BEARER_AGENT; name && role < SV_BEARERS; role++)
        if (strcmp(name, sv_bearer_names[role]) == 0)
            return role;
    return SV_BEARER_NONE;
}

static int write_secret(const sv_project *project, const char *name)
{
    sv_hash key;
    randombytes_buf(key.bytes, sizeof key.bytes);
    SV_AUTO_FREE char *text =
        sv_format("{\"version\":%d,\"key\":\"%s\"}\n", SECRET_VERSION, sv_hash_format(&key).text);
    return sv_file_replace(project->state_fd, name, text, strlen(text), 0600, SV_FILE_DURABLE);
}

/* Of two commands that both find none, one wins, and both use its secret. */
static int make_secret(const sv_project *project, sv_error *err)
{
    int state = project->state_fd;
    if (faccessat(state, SECRET_FILE, F_OK, AT_SYMLINK_NOFOLLOW) == 0)
        return 0;
    SV_AUTO_FREE char *draft = sv_format(SECRET_FILE ".%08x", randombytes_random());
    int result = write_secret(project, draft);
    if (result == 0 && linkat(state, draft, state, SECRET_FILE, 0) < 0 && errno != EEXIST)
        result = -errno;
    (void)unlinkat(state, draft, 0);
    return result < 0
               ? sv_error_errno(err, result, "cannot make %s/" SECRET_FILE, project->state_path)
               : 0;
}

int sv_token_revoke_all(const sv_project *project, sv_error *err)
{
    int result = write_secret(project, SECRET_FILE);
    return result < 0
               ? sv_error_errno(err, result, "cannot replace %s/" SECRET_FILE, project->state_path)
               : 0;
}

static int refuse_secret(const char *why, sv_error *err)
{
    sv_error_set(err, SV_EXIT_FAILED, "cannot use " SECRET_FILE " in the project's state: %s", why);
    return sv_error_remedy(err, "`sentvibe token --revoke` makes a new one");
}

static int read_secret(const sv_project *project, sv_hash *key, sv_error *err)
{
    struct stat st;
    SV_AUTO(sv_buf) text = {0};
    SV_AUTO_CLOSE int fd = sv_file_open(project->state_fd, SECRET_FILE, &st);
    int result = fd < 0 ? fd : sv_fd_read_all(fd, MAX_SECRET_FILE, &text);
    if (result < 0)
        return refuse_secret(strerror(-result), err);
    if (st.st_mode & 077)
        return refuse_secret("it is open to other users", err);
    SV_AUTO_JSON cJSON *json = cJSON_Parse(sv_buf_text(&text));
    if (sv_json_get_number(json, "version", 0) != SECRET_VERSION ||
        !sv_hash_parse(sv_json_get_string(json, "key"), key))
        return refuse_secret("it is damaged, or from a later version", err);
    return 0;
}

/* A hash, since a path need not be UTF-8. */
static sv_hash_text audience(const sv_project *project)
{
    sv_hash hash = sv_hash_bytes(project->path, strlen(project->path));
    return sv_hash_format(&hash);
}

static void release(jwt_t **jwt)
{
    if (*jwt)
        jwt_free(*jwt);
}

int sv_token_issue(const sv_project *project, const sv_token_claims *claims, const char *server,
                   char **token, sv_error *err)
{
    __attribute__((cleanup(release))) jwt_t *jwt = NULL;
    sv_hash key;
    if (sv_library_load(&sv_libjwt, err) < 0 || make_secret(project, err) < 0 ||
        read_secret(project, &key, err) < 0)
        return -1;
    sv_hash_text project_id = audience(project);
    const char *const texts[][2] = {
        {"iss", ISSUER},
        {"aud", project_id.text},
        {"role", sv_bearer_names[claims->role]},
        {"sandbox", claims->sandbox},
        {"server", server},
    };
    int fault = jwt_new(&jwt);
    for (size_t i = 0; !fault && i < SV_COUNT(texts); i++)
        fault = texts[i][1] ? jwt_add_grant(jwt, texts[i][0], texts[i][1]) : 0;
    fault = fault ?: jwt_add_grant_int(jwt, "iat", (long)time(NULL));
    fault = fault ?: jwt_add_grant_int(jwt, "exp", (long)claims->expires);
    fault = fault ?: jwt_set_alg(jwt, JWT_ALG_HS256, key.bytes, sizeof key.bytes);
    *token = fault ? NULL : jwt_encode_str(jwt);
    return *token ? 0 : sv_error_errno(err, fault ?: EINVAL, "cannot sign a token");
}

/* libjwt checks this again, but some of its versions compare with strcmp, whose time tells how much
 * of a guess was right. Coming first, this also keeps strangers' bytes from its parsers. */
static bool is_signed(const char *token, const sv_hash *key)
{
    unsigned char mac[crypto_auth_hmacsha256_BYTES];
    size_t size = 0;
    const char *dot = strrchr(token, '.');
    return dot &&
           sodium_base642bin(mac, sizeof mac, dot + 1, strlen(dot + 1), NULL, &size, NULL,
                             sodium_base64_VARIANT_URLSAFE_NO_PADDING) == 0 &&
           size == sizeof mac &&
           crypto_auth_hmacsha256_verify(mac, (const unsigned char *)token, (size_t)(dot - token),
                                         key->bytes) == 0;
}

static bool grants(jwt_t *jwt, const char *name, const char *value)
{
    const char *granted = jwt_get_grant(jwt, name);
    return granted && value && strcmp(granted, value) == 0;
}

static int refuse(const char *why, sv_error *err)
{
    sv_error_set(err, SV_EXIT_NO, "the token %s", why);
    return sv_error_remedy(err,
                           "`sentvibe token` gives a new one, and `sentvibe serve` a new link");
}

int sv_token_check(const sv_project *project, const char *token, const char *server,
                   sv_token_claims *claims, sv_error *err)
{
    __attribute__((cleanup(release))) jwt_t *jwt = NULL;
    sv_hash key = {0};
    *claims = (sv_token_claims){0};
    if (read_secret(project, &key, err) < 0)
        return -1;
    if (!is_signed(token, &key) || jwt_decode(&jwt, token, key.bytes, sizeof key.bytes) != 0 ||
        jwt_get_alg(jwt) != JWT_ALG_HS256 || !grants(jwt, "iss", ISSUER) ||
        !grants(jwt, "aud", audience(project).text))
        return refuse("is not one of this project's, or has been revoked", err);
    if (jwt_get_grant(jwt, "server") && !grants(jwt, "server", server))
        return refuse("is from the link of another `sentvibe serve`", err);
    int64_t expires = jwt_get_grant_int(jwt, "exp");
    sv_bearer role = sv_bearer_parse(jwt_get_grant(jwt, "role"));
    if (expires <= time(NULL))
        return refuse("has expired", err);
    if (expires > INT64_MAX / 1000000000)
        return refuse("never expires", err);
    if (role == SV_BEARER_NONE)
        return refuse("has no role", err);
    *claims = (sv_token_claims){role, sv_strdup(jwt_get_grant(jwt, "sandbox")), expires};
    return 0;
}

void sv_token_claims_describe(const sv_token_claims *claims, const sv_project *project,
                              cJSON *object)
{
    sv_json_add_path(object, "project", project->path);
    sv_json_add_text(object, "role", sv_bearer_names[claims->role]);
    sv_json_add_text(object, "sandbox", claims->sandbox);
    sv_json_add_text(object, "expiresAt", sv_time_format(claims->expires * 1000000000).text);
}

void sv_token_claims_free(sv_token_claims *claims)
{
    free(claims->sandbox);
    *claims = (sv_token_claims){0};
}
