/* Which profile a command gets, and which parts of a login file leave the jail. */
#include <sys/syscall.h>

#include "jail/agents/mirror.h"
#include "jail/environment.h"
#include "tests/unit/scratch.h"

static const char *detect(const char *line, sv_strings *env)
{
    SV_AUTO(sv_strings) words = {0};
    SV_AUTO_FREE char *copy = sv_strdup(line);
    for (char *rest = copy; rest;)
        sv_strings_add(&words, strsep(&rest, " "));
    const sv_profile *profile = sv_profile_detect((const char *const *)words.items, env);
    return profile ? profile->name : "none";
}

static void the_command_names_its_profile(SV_UNUSED void **state)
{
    static const char *const cases[][2] = {
        {"claude -p codex", "claude"},
        {"/opt/bin/codex exec", "codex"},
        {"npx -y @openai/codex@0.177.3 exec", "codex"},
        {"npx -p @google/gemini-cli gemini", "gemini"},
        {"pnpm dlx opencode-ai@latest", "opencode"},
        {"/usr/bin/env -u A B=1 nice -n 5 timeout 1h claude", "claude"},
        {"node /usr/lib/node_modules/@anthropic-ai/claude-code/cli.js", "claude"},
        {"uv tool run --python 3.12 aider-chat==0.86", "aider"},
        {"python3 -m aider", "aider"},
        {"echo codex", "none"},
        {"sh -c codex", "none"},
        {"npm install @openai/codex", "none"},
        {"npx @openai/codex-helper", "none"},
        {"npx -p opencode-ai other", "none"},
        {"env -u", "none"},
        {"env ", "none"},
    };
    for (size_t i = 0; i < SV_COUNT(cases); i++) {
        SV_AUTO(sv_strings) env = {0};
        if (strcmp(detect(cases[i][0], &env), cases[i][1]) != 0)
            fail_msg("'%s' should get %s", cases[i][0], cases[i][1]);
    }
}

static void env_moves_the_login(SV_UNUSED void **state)
{
    static const char *const cases[][2] = {
        {"codex", "/no/set/auth.json"},
        {"env CODEX_HOME=/no/other/ codex", "/no/other/auth.json"},
        {"env -u CODEX_HOME codex", "/no/home/.codex/auth.json"},
        {"env -i codex", "/no/home/.codex/auth.json"},
    };
    for (size_t i = 0; i < SV_COUNT(cases); i++) {
        SV_AUTO(sv_strings) env = {0};
        sv_environment_put(&env, "CODEX_HOME=/no/set");
        const sv_profile *profile = sv_profile_find(detect(cases[i][0], &env));
        SV_AUTO_FREE char *path =
            sv_profile_locate_file(&profile->files[0].place, "/no/home", env.items);
        assert_string_equal(path, cases[i][1]);
    }
}

static cJSON *parse(const char *quoted)
{
    SV_AUTO_FREE char *text = sv_strdup(quoted);
    for (char *at = text; at && (at = strchr(at, '\''));)
        *at = '"';
    cJSON *json = cJSON_Parse(text);
    assert_true(json || !quoted);
    return json;
}

#define GEMINI(token, time) "{'access_token':'" token "','expiry_date':" #time "}"
#define CODEX(token, time)                                                                         \
    "{'tokens':{'access_token':'" token "'},'last_refresh':'2026-01-01T" time "'}"
#define OAUTH(token, time) "{'type':'oauth','access':'" token "','expires':" #time "}"
#define UNKNOWN "?"

/* Without `seen` the real file has not changed, and without `wanted` it must not. */
static const struct {
    const char *what, *profile, *real, *copy, *wanted, *seen;
} transfers[] = {
    {"a refresh", "gemini", GEMINI("a", 1), GEMINI("b", 2), .wanted = GEMINI("b", 2)},
    {"a first login", "gemini", "{}", GEMINI("b", 2), .wanted = GEMINI("b", 2)},
    {"the same stamp", "gemini", GEMINI("a", 1), GEMINI("b", 1), .wanted = GEMINI("b", 1)},
    {"an older one", "gemini", GEMINI("a", 2), .copy = GEMINI("b", 1)},
    {"no stamp", "gemini", GEMINI("a", 2), .copy = "{'access_token':'b'}"},
    {"both, ours later", "gemini", GEMINI("c", 2), GEMINI("b", 3), GEMINI("b", 3), GEMINI("a", 1)},
    {"both, theirs later", "gemini", GEMINI("c", 3), GEMINI("b", 2), .seen = GEMINI("a", 1)},
    {"both, a tie", "gemini", GEMINI("c", 2), GEMINI("b", 2), .seen = GEMINI("a", 1)},
    {"a shorter one outside", "gemini", GEMINI("c", 1), GEMINI("a", 9), .seen = GEMINI("a", 9)},
    {"a logout outside", "gemini", "{}", GEMINI("b", 2), .seen = GEMINI("a", 1)},
    {"a later leftover", "gemini", GEMINI("a", 1), GEMINI("b", 2), GEMINI("b", 2), UNKNOWN},
    {"a leftover alone", "gemini", "{}", GEMINI("b", 2), .seen = UNKNOWN},
    {"a logout inside", "gemini", GEMINI("a", 1), .copy = "{}"},
    {"an empty token", "gemini", GEMINI("a", 1), .copy = GEMINI("", 2)},
    {"prose", "gemini", GEMINI("a", 1), .copy = GEMINI("not a token", 2)},
    {"endless life", "gemini", GEMINI("a", 1), .copy = GEMINI("b", 1e999)},
    {"a wrong type", "gemini", "{'access_token':'a','refresh_token':'r'}",
     .copy = "{'access_token':'b','refresh_token':7}"},
    {"an emptied field", "gemini", "{'access_token':'a','refresh_token':'r','mine':1}",
     "{'access_token':'b','refresh_token':'','credential_source':{'executable':'x'}}",
     .wanted = "{'access_token':'b','refresh_token':'r','mine':1}"},
    {"a later fraction", "codex", CODEX("a", "10:00:00Z"), CODEX("b", "10:00:00.5Z"),
     .wanted = CODEX("b", "10:00:00.5Z")},
    {"an earlier zone", "codex", CODEX("a", "10:00:00Z"), .copy = CODEX("b", "11:00:00+02:00")},
    {"a first key", "codex", "{}", "{'OPENAI_API_KEY':'k'}", .wanted = "{'OPENAI_API_KEY':'k'}"},
    {"another key", "codex", "{'OPENAI_API_KEY':'k'}", .copy = "{'OPENAI_API_KEY':'l'}"},
    {"a key over a token", "codex", CODEX("a", "10:00:00Z"), .copy = "{'OPENAI_API_KEY':'l'}"},
    {"each provider alone", "opencode", "{'p':" OAUTH("a", 1) ",'q':" OAUTH("d", 2) "}",
     "{'p':" OAUTH("b", 2) ",'q':" OAUTH("c", 1) "}",
     "{'p':" OAUTH("b", 2) ",'q':" OAUTH("d", 2) "}",
     "{'p':" OAUTH("a", 1) ",'q':" OAUTH("c", 1) "}"},
    {"endpoints", "opencode", "{}",
     "{'w':{'type':'wellknown','key':'k','token':'t'},'https://x':" OAUTH(
         "b", 2) ","
                 "'p':{'type':'oauth','access':'b','expires':2,'enterpriseUrl':'x'}}",
     .wanted = "{'p':" OAUTH("b", 2) "}"},
    {"a token over a key", "opencode", "{'p':{'type':'api','key':'k'}}",
     .copy = "{'p':" OAUTH("b", 2) "}"},
    {"servers", "claude", "{'mcpOAuth':{'s|1':{'serverUrl':'u','accessToken':'a'}}}",
     "{'mcpOAuth':{'s|1':{'serverUrl':'x','accessToken':'b'},'new':{'accessToken':'c'}}}",
     .wanted = "{'mcpOAuth':{'s|1':{'serverUrl':'u','accessToken':'b'}}}"},
};

static void only_a_newer_login_goes_out(SV_UNUSED void **state)
{
    for (size_t i = 0; i < SV_COUNT(transfers); i++) {
        const char *before = transfers[i].seen ?: transfers[i].real;
        SV_AUTO_JSON cJSON *real = parse(transfers[i].real);
        SV_AUTO_JSON cJSON *copy = parse(transfers[i].copy);
        SV_AUTO_JSON cJSON *seen = parse(strcmp(before, UNKNOWN) == 0 ? NULL : before);
        SV_AUTO_JSON cJSON *wanted = parse(transfers[i].wanted ?: transfers[i].real);
        const sv_login_shape *shapes = sv_profile_find(transfers[i].profile)->files[0].shapes;
        sv_login_outcome outcome = sv_login_carry_out(shapes, copy, seen, real);
        SV_AUTO_FREE char *got = sv_json_print(real);
        if (!cJSON_Compare(real, wanted, true) || outcome.carried != (transfers[i].wanted != NULL))
            fail_msg("%s: got %s", transfers[i].what, got);
    }
}

static const char *saved_outside;

/* The slow step of saving a login, and so the moment at which an agent outside saves too. */
int fsync(int fd)
{
    if (saved_outside)
        scratch_write("real/f", SV_STEAL(saved_outside));
    return (int)syscall(SYS_fsync, fd);
}

static void what_is_saved_outside_meanwhile_stays(SV_UNUSED void **state)
{
    SV_AUTO(sv_mirror) mirror = {.file = sv_profile_find("gemini")->files,
                                 .path = sv_format("%s/real/f", scratch_path),
                                 .inside = strlen(scratch_path) + strlen("/real/"),
                                 .view = scratch,
                                 .marks = scratch};
    SV_AUTO(sv_buf) text = {0};
    SV_AUTO(sv_strings) names = {0};
    sv_error err;
    scratch_write("real/f", "{\"access_token\":\"old\"}");
    assert_int_equal(sv_mirror_begin(&mirror, &err), 0);
    scratch_write("f", "{\"access_token\":\"fresh\"}");
    saved_outside = "{\"access_token\":\"old\",\"setting\":1}";
    sv_mirror_finish(&mirror);
    assert_int_equal(sv_file_read(scratch, "real/f", 1000, &text), 0);
    assert_non_null(strstr(text.data, "setting"));
    assert_non_null(strstr(text.data, "fresh"));
    assert_int_equal(sv_dir_list(scratch, "real", &names), 0);
    assert_int_equal(names.count, 1);
}

static void every_list_has_an_end(SV_UNUSED void **state)
{
    for (const sv_profile *profile = sv_profiles; profile->name; profile++) {
        assert_null(profile->directories[SV_COUNT(profile->directories) - 1].path);
        assert_null(profile->files[SV_COUNT(profile->files) - 1].place.path);
        for (const sv_profile_file *file = profile->files; file->place.path; file++)
            assert_null(file->shapes[SV_COUNT(file->shapes) - 1].object);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_command_names_its_profile),
        cmocka_unit_test(env_moves_the_login),
        cmocka_unit_test(only_a_newer_login_goes_out),
        SCRATCH_TEST(what_is_saved_outside_meanwhile_stays),
        cmocka_unit_test(every_list_has_an_end),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
