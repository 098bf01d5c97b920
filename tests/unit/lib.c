#include "lib/mounts.h"
#include "lib/user.h"
#include "tests/unit/scratch.h"

#include <errno.h>

#include "lib/config.h"
#include "lib/json.h"
#include "lib/table.h"
#include "lib/text.h"

static void patterns_follow_gitignore(SV_UNUSED void **state)
{
    static const struct {
        const char *pattern;
        const char *path;
        bool is_dir;
        bool matches;
    } cases[] = {
        {".env", ".env", false, true},
        {".env", "app/.env", false, true},
        {".env", ".env.example", false, false},
        {"/.env", "app/.env", false, false},
        {"./.env", ".env", false, true},
        {"secrets/**", "secrets", true, false},
        {"secrets/**", "secrets/a/b", false, true},
        {"secrets/**", "x/secrets/a", false, false},
        {"build/", "build", false, false},
        {"build/", "src/build/a.o", false, true},
        {"*.pem", "a/b/key.pem", false, true},
        {"a/*.c", "a/b/x.c", false, false},
        {"a/**/x.c", "a/x.c", false, true},
        {"a/**/x.c", "a/b/c/x.c", false, true},
        {"**/db/*.sql", "db/db/1.sql", false, true},
        {"#x", "#x", false, false},
        {"\\#x", "#x", false, true},
        {"x  ", "x", false, true},
        {"[a-c]?", "bz", false, true},
    };
    for (size_t i = 0; i < SV_COUNT(cases); i++)
        if (sv_pattern_match(cases[i].pattern, cases[i].path, cases[i].is_dir) != cases[i].matches)
            fail_msg("%s against %s", cases[i].pattern, cases[i].path);

    SV_AUTO(sv_patterns) patterns = {0};
    sv_patterns_add(&patterns, ".env*");
    sv_patterns_add(&patterns, "!.env.example");
    assert_true(sv_patterns_match(&patterns, ".env.local", false));
    assert_false(sv_patterns_match(&patterns, ".env.example", false));
}

static void paths_never_follow_a_symlink(SV_UNUSED void **state)
{
    struct stat st;
    scratch_write("dir/file", "x");
    assert_int_equal(symlinkat("dir", scratch, "link"), 0);
    assert_int_equal(sv_path_open(scratch, "link/file", O_RDONLY, 0), -ELOOP);
    assert_int_equal(sv_path_open(scratch, "../x", O_RDONLY, 0), -EXDEV);
    assert_int_equal(sv_path_stat(scratch, "link/file", &st), -ENOENT);
    assert_int_equal(sv_path_make_dirs(scratch, "link/new", 0755), -ELOOP);
    assert_int_equal(sv_dir_remove(scratch, "link"), 0);
    assert_int_equal(sv_path_stat(scratch, "dir/file", &st), 0);
}

static void paths_may_pass_path_max(SV_UNUSED void **state)
{
    SV_AUTO(sv_buf) path = {0};
    SV_AUTO(sv_buf) read = {0};
    for (int i = 0; i < 50; i++)
        sv_buf_printf(&path, "%s%0200d", i ? "/" : "", i);
    scratch_write(path.data, "deep");
    assert_int_equal(sv_file_read(scratch, path.data, 10, &read), 0);
    assert_string_equal(read.data, "deep");
}

static void a_map_survives_removals(SV_UNUSED void **state)
{
    SV_AUTO(sv_map) map = {0};
    for (size_t pass = 0; pass < 3; pass++) {
        for (size_t i = 0; i < 5000; i++) {
            SV_AUTO_FREE char *key = sv_format("%zu", i);
            if (pass == 0)
                sv_map_insert(&map, key)->count = i;
            else if (pass == 1 && i % 3)
                sv_map_remove(&map, key);
            else if (i % 3)
                assert_null(sv_map_find(&map, key));
            else
                assert_int_equal(sv_map_find(&map, key)->count, i);
        }
    }
}

static void text_stays_text(SV_UNUSED void **state)
{
    SV_AUTO_FREE char *shown = sv_text_escaped("caf\xc3\xa9 \x1b[2J\n\xff\xc2\x9b");
    assert_string_equal(shown, "caf\xc3\xa9 \\x1b[2J\\x0a\\xff\\xc2\\x9b");

    SV_AUTO_JSON cJSON *json = cJSON_CreateObject();
    sv_json_add_path(json, "path", "a\xff\x7f");
    SV_AUTO_FREE char *printed = sv_json_print(json);
    SV_AUTO_FREE char *back = sv_json_get_path(json, "path");
    assert_string_equal(printed, "{\"path\":\"a\xef\xbf\xbd\\u007f\",\"pathHex\":\"61ff7f\"}");
    assert_string_equal(back, "a\xff\x7f");
}

static void configuration_is_read_as_people_save_it(SV_UNUSED void **state)
{
    SV_AUTO(sv_config) config = {0};
    sv_error err;
    scratch_write(SV_CONFIG_PATH,
                  "\xef\xbb\xbf{ // strict\r\n \"threshold\": 98, /* \" */\r\n"
                  " \"checks\": {\"unit\": \"curl http://x/#y\", \"lint\": null,},\r\n"
                  " \"denyRead\": [\".env\",],\r\n}");
    assert_int_equal(sv_config_load(scratch, &config, &err), 0);
    assert_int_equal(config.threshold, 98);
    assert_string_equal(config.checks[SV_CHECK_UNIT].command, "curl http://x/#y");
    assert_true(config.checks[SV_CHECK_LINT].named && !config.checks[SV_CHECK_LINT].command);
    assert_false(config.checks[SV_CHECK_BUILD].named);
    assert_true(sv_patterns_match(&config.deny_read, ".env", false));
}

static void rules_are_switched_by_name(SV_UNUSED void **state)
{
    SV_AUTO(sv_config) config = {0};
    sv_error err;
    scratch_write(SV_CONFIG_PATH, "{\"rules\": {\n\"naming\": false,\n\n\"quotes\": true}}");
    assert_int_equal(sv_config_load(scratch, &config, &err), 0);
    assert_int_equal(config.rules.count, 2);
    assert_string_equal(config.rules.items[0].name, "naming");
    assert_true(!config.rules.items[0].enabled && config.rules.items[1].enabled);
    assert_int_equal(config.rules.items[1].line, 4);
}

static void a_faulty_configuration_names_line_and_cause(SV_UNUSED void **state)
{
    static const char *const cases[][2] = {
        {"{\n\"treshold\": 96}", ":2: unknown key \"treshold\"; did you mean \"threshold\""},
        {"{\"checks\": {\"unit\": \"a:b\",\n\n\"lnit\": null}}", ":3: unknown key \"lnit\""},
        {"{\"threshold\": 90}", ":1: \"threshold\" must be a whole number from 95"},
        {"{\"denyRead\": [],\n\"denyRead\": []}", ":2: \"denyRead\" is given twice"},
        {"{\"denyRead\": \".env\"}", "must be a list"},
        {"{\"rules\": [\"naming\"]}", "must be an object, such as"},
        {"{\"rules\": {\n\"naming\": \"off\"}}", ":2: \"naming\" must be true or false"},
        {"{\"rules\": {\"a\": true,\n\"a\": false}}", ":2: \"a\" is given twice"},
        {"{\"onVerdict\": \"x\"}", "a project cannot set it"},
        {"{\"checks\": {\"unit\": {\"command\": \"x\", \"passPattern\": \"(\"}}}", "valid pattern"},
        {"{\"threshold\": 96\n\"autoPromote\": true}", ":2: a comma"},
        {"{'threshold': 96}", "double quotes"},
        {"{\"threshold\": 96", "ends too early"},
        {"{} {}", ":1: "},
        {"[]", "must be an object"},
        {"", "empty"},
        {"```json\n{}\n```", ":1: the backticks"},
        {"{\n\"denyRead\": [\"caf\xe9\"]}", ":2: this text is not UTF-8"},
        {"{ // old\r\"threshold\":\xc2\xa0 96}", ":2: a no-break space"},
    };
    for (size_t i = 0; i < SV_COUNT(cases); i++) {
        SV_AUTO(sv_config) config = {0};
        sv_error err = {0};
        scratch_write(SV_CONFIG_PATH, cases[i][0]);
        assert_int_equal(sv_config_load(scratch, &config, &err), -1);
        assert_int_equal(err.status, SV_EXIT_USAGE);
        if (!strstr(err.message, cases[i][1]))
            fail_msg("%s gave: %s", cases[i][0], err.message);
    }
}

static void shell_words_are_quoted_only_if_need_be(SV_UNUSED void **state)
{
    static const char *const cases[][3] = {
        {"a/b.c", "", "a/b.c"},           {"", "", "''"}, {"a=b", "", "'a=b'"}, {"a=b", "=", "a=b"},
        {"it's $x", "", "'it'\\''s $x'"},
    };
    for (size_t i = 0; i < SV_COUNT(cases); i++) {
        SV_AUTO_FREE char *word = sv_text_to_shell(cases[i][0], cases[i][1]);
        assert_string_equal(word, cases[i][2]);
    }
}

static void json_members_of_the_wrong_kind_are_empty(SV_UNUSED void **state)
{
    cJSON *json = cJSON_Parse("{\"less\": -1, \"huge\": 1e300, \"list\": [\"a\", 2, \"b\"]}");
    SV_AUTO(sv_strings) list = {0};
    sv_json_get_strings(json, "list", &list);
    sv_json_get_strings(json, "less", &list);
    assert_int_equal(list.count, 2);
    assert_int_equal(sv_json_get_count(json, "less"), 0);
    assert_int_equal(sv_json_get_count(json, "huge"), 0);
    assert_string_equal(sv_json_get_string(json, "list"), "");
    assert_true(sv_json_escapes_nul("\"\\\\\\u0000\""));
    assert_false(sv_json_escapes_nul("\"\\\\u0000\""));
    cJSON_Delete(json);
}

static void mounts_are_read_with_their_escapes(SV_UNUSED void **state)
{
    static const char *const lines[] = {
        "20 1 8:1 / / rw - ext4 /dev/sda1 rw\n",
        "21 20 8:1 /a\\040-\\040b /c\\134d rw shared:1 master:2 - ext4  rw\n",
        "22 20 0:50 / /mnt/my\\040view rw - fuse.sentvibe sentvibe:p-1/default rw\n",
        "23 20 0:51 / /cut",
    };
    SV_AUTO(sv_mounts) mounts = {0};
    for (size_t i = 0; i < SV_COUNT(lines); i++) {
        SV_AUTO_FREE char *line = sv_strdup(lines[i]);
        sv_mounts_add_line(&mounts, line);
    }
    assert_int_equal(mounts.count, 3);
    const sv_mount *bound = sv_mounts_find(&mounts, "/c\\d/e");
    assert_string_equal(bound->root, "/a - b");
    assert_string_equal(bound->device, "8:1");
    assert_string_equal(bound->source, "");
    const sv_mount *view = sv_mounts_find(&mounts, "/mnt/my view/src");
    assert_string_equal(view->source, "sentvibe:p-1/default");
    assert_true(sv_mount_is_view(view));
    assert_false(sv_mount_is_view(sv_mounts_find(&mounts, "/mnt/my viewer")));
}

static void missing_names_are_resolved_by_their_text(SV_UNUSED void **state)
{
    SV_AUTO_FREE char *root = realpath(scratch_path, NULL);
    SV_AUTO_FREE char *wanted = sv_path_join(root, "real/new");
    SV_AUTO_FREE char *plain = sv_path_join(root, "link/new/.");
    SV_AUTO_FREE char *climbing = sv_path_join(root, "link/gone/../new");
    scratch_write("real/file", "");
    assert_int_equal(symlinkat("real", scratch, "link"), 0);
    SV_AUTO_FREE char *strictly = sv_user_resolve(plain);
    SV_AUTO_FREE char *loosely = sv_user_resolve_loosely(climbing);
    assert_string_equal(strictly, wanted);
    assert_string_equal(loosely, wanted);
    assert_null(sv_user_resolve(climbing));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(patterns_follow_gitignore),
        cmocka_unit_test(a_map_survives_removals),
        cmocka_unit_test(text_stays_text),
        cmocka_unit_test(shell_words_are_quoted_only_if_need_be),
        cmocka_unit_test(json_members_of_the_wrong_kind_are_empty),
        cmocka_unit_test(mounts_are_read_with_their_escapes),
        SCRATCH_TEST(missing_names_are_resolved_by_their_text),
        SCRATCH_TEST(paths_never_follow_a_symlink),
        SCRATCH_TEST(paths_may_pass_path_max),
        SCRATCH_TEST(configuration_is_read_as_people_save_it),
        SCRATCH_TEST(rules_are_switched_by_name),
        SCRATCH_TEST(a_faulty_configuration_names_line_and_cause),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
