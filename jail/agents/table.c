#include "jail/agents/profile.h"

#define CLAUDE "CLAUDE_CONFIG_DIR", ".claude"
#define CODEX "CODEX_HOME", ".codex"
#define GEMINI "GEMINI_CLI_HOME", ""
#define DATA "XDG_DATA_HOME", ".local/share"

/* clang-format off */
const sv_profile sv_profiles[] = {
    {"claude", "Claude Code", "@anthropic-ai/claude-code",
     .directories = {{CLAUDE, ""}},
     .files = {
        {{CLAUDE, ".credentials.json"}, .shapes = {
            {"claudeAiOauth", SV_LOGIN_ROTATES, "accessToken", "expiresAt",
             .others = "refreshToken refreshTokenExpiresAt scopes subscriptionType rateLimitTier"},
            {"mcpOAuth/*", SV_LOGIN_BOUND, "accessToken", "expiresAt",
             .others = "refreshToken scope"}}},
        {{"CLAUDE_CONFIG_DIR", "", ".claude.json"}, .mixed = true, .shapes = {
            {"oauthAccount", SV_LOGIN_ROTATES, "accountUuid",
             .others = "emailAddress organizationUuid organizationName"},
            {"", SV_LOGIN_FIXED, "primaryApiKey", .others = ""}}}}},

    {"codex", "Codex", "@openai/codex",
     .directories = {{CODEX, ""}},
     .files = {
        {{CODEX, "auth.json"}, .shapes = {
            {"", SV_LOGIN_ROTATES, "tokens/access_token", "last_refresh",
             .others = "tokens/refresh_token tokens/id_token tokens/account_id auth_mode"},
            {"", SV_LOGIN_FIXED, "OPENAI_API_KEY", .others = "auth_mode"}}},
        {{CODEX, ".credentials.json"}, .shapes = {
            {"*", SV_LOGIN_BOUND, "access_token", "expires_at", .others = "refresh_token scopes"}}}}},

    {"opencode", "opencode", "opencode-ai",
     .directories = {{DATA, "opencode"},
                     {"XDG_CONFIG_HOME", ".config", "opencode"},
                     {"XDG_CACHE_HOME", ".cache", "opencode"},
                     {"XDG_STATE_HOME", ".local/state", "opencode"}},
     .files = {
        /* A third type, "wellknown", names a server from which settings are fetched. */
        {{DATA, "opencode/auth.json"}, .shapes = {
            {"*", SV_LOGIN_ROTATES, "access", "expires", "type refresh accountId", "oauth"},
            {"*", SV_LOGIN_FIXED, "key", NULL, "type", "api"}}},
        {{DATA, "opencode/mcp-auth.json"}, .shapes = {
            {"*", SV_LOGIN_BOUND, "tokens/accessToken", "tokens/expiresAt",
             .others = "tokens/refreshToken tokens/scope"}}}}},

    {"gemini", "Gemini CLI", "@google/gemini-cli",
     .directories = {{GEMINI, ".gemini"}},
     .files = {
        /* Other fields can make Google's library run a program to get the token. */
        {{GEMINI, ".gemini/oauth_creds.json"}, .shapes = {
            {"", SV_LOGIN_ROTATES, "access_token", "expiry_date",
             .others = "refresh_token id_token token_type scope"}}},
        {.place = {GEMINI, ".gemini/gemini-credentials.json"}},
        {.place = {GEMINI, ".gemini/mcp-oauth-tokens.json"}},
        {.place = {GEMINI, ".gemini/.env"}}}},

    /* Its keys do not rotate, and their file can set any variable. */
    {"aider", "Aider", "aider-chat",
     .directories = {{NULL, ".aider", ""}},
     .files = {{.place = {NULL, ".aider", "oauth-keys.env"}}}},

    {0},
};
/* clang-format on */
