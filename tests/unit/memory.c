#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>
#include <string.h>

#include "gate/undo/loss.h"
#include "lib/file.h"
#include "scorer/memory/lineage.h"
#include "scorer/memory/search.h"
#include "tests/unit/scene.h"

static void expect(scene *s, const char *fires, int line)
{
    sv_error err;
    SV_AUTO(sv_study) study = {0};
    SV_AUTO(sv_buf) fired = {0};
    s->input.files = s->files;
    s->input.file_count = s->file_count;
    sv_study_open(&study, &s->input, &s->report);
    sv_study_read(&study);
    assert_int_equal(sv_study_check_decisions(&study, &err), 0);
    assert_int_equal(sv_study_check_history(&study, &err), 0);
    for (size_t i = 0; i < s->report.finding_count; i++)
        sv_buf_printf(&fired, "%s%s", i ? " " : "", s->report.findings[i].rule);
    int first = s->report.findings ? s->report.findings->line : 0;
    if (strcmp(sv_buf_text(&fired), fires) != 0 || (line && first != line))
        fail_msg("%s: expected \"%s\" at %d, got \"%s\" at %d for:\n%s", s->files[0].path, fires,
                 line, sv_buf_text(&fired), first, s->files[0].after.data ?: "");
}

#define PLAY(s, ...) SCENE_PLAY(s, expect, __VA_ARGS__)
#define BROKEN "decision-contradicted"

static int set_up(void **state)
{
    scene_open(*state = sv_alloc(sizeof(scene)));
    return 0;
}

static int decide(const scene *s, const char *text, const char *forbid, const char *require,
                  const char *in)
{
    sv_error err;
    int id = 0;
    if (sv_memory_add(s->input.base, text, forbid, require, in, &id, &err) < 0)
        fail_msg("%s", err.message);
    return id;
}

static void decisions_hold_what_is_new(void **state)
{
    scene *s = *state;
    decide(s, "log", "\\bprint\\(|os\\.system", NULL, "src/");
    decide(s, "mark", NULL, "^MIT$", "*.x");
    decide(s, "slow", "^(a+)+$", NULL, "*.y");
    decide(s, "short", ".{70,}", NULL, "*.js");
    PLAY(s, {"src/a.py", "x = 1\n", "x = 1\nprint(x)\n", BROKEN, 2},
         {"src/a.py", "print(1)\n", "print(2)\n", "", 0}, {"b.py", NULL, "print(1)\n", "", 0},
         {"src/a.py", "print(1)\n", "print(1); print(2)\n", BROKEN, 1},
         {"src/a.py", NULL, "x = 1\nprint \\\n  (x)\n", BROKEN, 2},
         {"src/a.py", NULL, "print (1)\n", BROKEN, 1},
         {"src/a.py", NULL, "(os\n    .system('x'))\n", BROKEN, 1},
         {"src/a.py", NULL, "sprint (1)\nos\nsystem\n", "", 0},
         {"a.js", NULL,
          "aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa\n  .bbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbb();\n",
          "", 0},
         {"a.x", NULL, "none\n", BROKEN, 0}, {"a.x", NULL, "a\r\nMIT\r\n", "", 0},
         {"a.x", NULL, "\xef\xbb\xbfMIT", "", 0}, {"a.x", "MIT\n", "gone\n", BROKEN, 0},
         {"a.x", "old\n", "new\n", "", 0},
         {"a.y", NULL, "aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa!\n", "decision-unchecked", 1});
}

static void moving_a_file_evades_no_decision(void **state)
{
    static const char *const moves[][4] = {
        {"src/a.py", "lib/a.py", "print(1)\nprint(2)\n", BROKEN},
        {"lib/b.py", "src/b.py", "print(1)\n", BROKEN},
        {"src/c.py", "src/d.py", "print(1)\n", ""},
    };
    scene *s = *state;
    decide(s, "log", "print\\(", NULL, "src/");
    for (size_t i = 0; i < SV_COUNT(moves); i++) {
        scene_put(s, moves[i][0], "print(1)\n");
        scene_change(s, moves[i][1], moves[i][2])->from = moves[i][0];
        scene_change(s, moves[i][0], NULL);
        expect(s, moves[i][3], 0);
        scene_reset(s);
    }
}

static char *memory_file(const scene *s)
{
    sv_buf text = {0};
    assert_true(sv_file_read(s->input.base, SV_MEMORY_PATH, 4096, &text) >= 0);
    return sv_buf_steal(&text);
}

static size_t count_decisions(const scene *s)
{
    sv_error err;
    SV_AUTO(sv_memory) memory = {0};
    assert_int_equal(sv_memory_load(s->input.base, &memory, &err), 0);
    return memory.count;
}

static void adding_and_removing_keep_a_persons_bytes(void **state)
{
    static const char *const files[] = {
        "\xef\xbb\xbf// Caf\xe9 ]\r\n{\"team\": {\"a\": [1, \"]\"]}, \"decisions\": [ // first\r\n"
        "\t/* why */\r\n\t{\"id\": 1, \"text\": \"a\", \"by\": \"me\"}, # kept\r\n"
        "\t{\r\n\t\t\"text\": \"b\",\r\n\t},\r\n]}",
        "{\n  \"decisions\": [\n    // none yet\n  ],\n  \"lastId\": 3\n}\n",
        "{ // old\r\"decisions\": [\r {\"text\": \"a\"}\r]}\r",
    };
    scene *s = *state;
    sv_error err;
    for (size_t i = 0; i < SV_COUNT(files); i++) {
        scene_put(s, SV_MEMORY_PATH, files[i]);
        size_t count = count_decisions(s);
        int first = decide(s, "one", "\\bx", NULL, NULL);
        int second = decide(s, "two", NULL, NULL, NULL);
        assert_int_equal(decide(s, "two", NULL, NULL, NULL), second);
        assert_int_equal(count_decisions(s), count + 2);
        assert_int_equal(sv_memory_remove(s->input.base, first, &err), 0);
        assert_int_equal(sv_memory_remove(s->input.base, second, &err), 0);
        assert_int_equal(sv_memory_remove(s->input.base, second, &err), -1);
        SV_AUTO_FREE char *text = memory_file(s);
        assert_string_equal(text, files[i]);
    }
    scene_put(s, SV_MEMORY_PATH,
              "{\"decisions\":[{\"id\":1,\"text\":\"a\"},{\"id\":1,\"text\":\"b\"}]}");
    decide(s, "one", NULL, NULL, NULL);
    assert_int_equal(sv_memory_remove(s->input.base, 1, &err), 0);
    assert_int_equal(count_decisions(s), 2);
}

static void a_faulty_memory_names_line_and_cause(void **state)
{
    static const char *const cases[][2] = {
        {"{\"text\": \"a\",\n\"forbd\": \"b\"}", ":3: unknown key \"forbd\"; did you mean"},
        {"{\"text\": \"a\",\n\"text\": \"b\"}", ":3: \"text\" is given twice"},
        {"],\n\"decisions\": [", ":3: \"decisions\" is given twice"},
        {"{\"text\": \"a\", \"forbid\": \"\\bx\"}", ":2: a backslash"},
        {"{\"text\": \"a\", \"forbid\": \"(\"}", ":2: "},
        {"{\"text\": \"caf\xe9\"}", ":2: this text is not UTF-8"},
        {"{\xe2\x80\x9ctext\xe2\x80\x9d: 1}", ":2: keys and strings need straight"},
        {"<<<<<<< HEAD\n", ":2: a merge left"},
        {"{\"forbid\": \"a\"}", ":2: a decision needs a text"},
    };
    scene *s = *state;
    for (size_t i = 0; i < SV_COUNT(cases); i++) {
        sv_error err = {0};
        int id;
        SV_AUTO_FREE char *text = sv_format("{\"decisions\": [\n%s]}", cases[i][0]);
        scene_put(s, SV_MEMORY_PATH, text);
        assert_int_equal(sv_memory_add(s->input.base, "new", NULL, NULL, NULL, &id, &err), -1);
        assert_int_equal(err.status, SV_EXIT_USAGE);
        if (!strstr(err.message, cases[i][1]))
            fail_msg("%s gave: %s", cases[i][0], err.message);
        SV_AUTO_FREE char *left = memory_file(s);
        assert_string_equal(left, text);
    }
    sv_error err;
    scene_put(s, SV_MEMORY_PATH, "\n");
    assert_int_equal(sv_memory_remove(s->input.base, 1, &err), -1);
    assert_non_null(strstr(err.message, ":1: the file is empty"));
}

static void remember(scene *s, sv_history_outcome outcome, const char *intent)
{
    sv_error err;
    const char *reason = outcome == SV_HISTORY_PROMOTED ? NULL : "too clever";
    assert_int_equal(sv_history_record(s->input.project_state, outcome, s->files, s->file_count,
                                       intent, reason, &err),
                     0);
    scene_reset(s);
}

static void history_knows_a_change_by_its_lines(void **state)
{
    scene *s = *state;
    sv_error err;
    const char *change = "one = 1\ntwo = 2\nthree = 3\n";
    scene_change(s, "a.x", change);
    remember(s, SV_HISTORY_REJECTED, "speed");
    PLAY(s, {"a.x", NULL, change, "repeats-refused", 0},
         {"b.x", NULL, "  three=3\r\none=1\r\ntwo=2\r\nmore", "repeats-refused", 0},
         {"a.x", NULL, "one = 1\ntwo = 2\nfour = 4\n", "", 0});
    s->input.intent = "Speed";
    PLAY(s, {"a.x", NULL, "one = 1\ntwo = 2\nfour = 4\n", "repeats-refused", 0},
         {"a.x", NULL, "another way\n", "", 0});
    scene_change(s, "a.x", change);
    remember(s, SV_HISTORY_PROMOTED, "speed");
    PLAY(s, {"b.x", NULL, change, "similar-work", 0},
         {"a.x", change, "other\n", "reverts-promotion", 0},
         {"a.x", change, "one = 1\ntwo = 2\n", "", 0});
    assert_int_equal(sv_history_record_undo(s->input.project_state, 0, INT64_MAX, NULL, &err), 0);
    PLAY(s, {"a.x", NULL, change, "repeats-refused", 0});
}

static void one_file_of_a_refused_change_is_held(void **state)
{
    scene *s = *state;
    scene_change(s, "a.md", "Call us at any hour.\n");
    scene_change(s, "b.py", "def fetch_all(urls):\n    return [get(u) for u in urls]\n");
    scene_change(s, "c.x", "1\n2\n3\n4\n5\n6\n");
    remember(s, SV_HISTORY_REJECTED, NULL);
    scene_change(s, "docs/other.md", "Call us at any hour.\n");
    expect(s, "repeats-refused", 0);
    assert_int_equal(sv_report_ceiling(&s->report), SV_CAP_REVIEW);
    assert_non_null(strstr(s->report.findings->message, "rejected: too clever"));
    scene_reset(s);
    PLAY(s, {"d.md", NULL, "Call us by day.\n", "", 0},
         {"b.py", NULL, "def fetch_all(pages):\n    pass\n", "similar-work", 0},
         {"b.py", NULL, "def other():\n    pass\n", "", 0});
}

static void search_ranks_by_words_paths_symbols_and_lines(void **state)
{
    static const char *const cases[][2] = {
        {"caching prices", "Cache the price; Prices are in cents"},
        {"PRICE", "Prices are in cents; Cache the price"},
        {"retry_delay", "Back off"},
        {"net/client.js", "Back off"},
        {"wait  = 2**n;", "Back off"},
        {"clever", "Back off"},
        {"rice", ""},
        {"price of apples and pears", ""},
    };
    scene *s = *state;
    decide(s, "Prices are in cents", NULL, NULL, NULL);
    scene_change(s, "cart.py", "saved = {}\n");
    remember(s, SV_HISTORY_PROMOTED, "Cache the price");
    scene_change(s, "net/client.js", "function retryDelay(n) {\n  wait = 2 ** n;\n}\n");
    remember(s, SV_HISTORY_REJECTED, "Back off");
    for (size_t i = 0; i < SV_COUNT(cases); i++) {
        sv_error err;
        SV_AUTO(sv_search) search = {0};
        SV_AUTO(sv_buf) titles = {0};
        assert_int_equal(sv_search_run(s->input.base, s->base, s->input.project_state, cases[i][0],
                                       &search, &err),
                         0);
        for (size_t j = 0; j < search.count; j++)
            sv_buf_printf(&titles, "%s%s", j ? "; " : "", search.hits[j].work->title);
        if (strcmp(sv_buf_text(&titles), cases[i][1]) != 0)
            fail_msg("%s found: %s", cases[i][0], sv_buf_text(&titles));
    }
}

static bool traces(const scene *s, const char *path, const char *text, const char *kept)
{
    SV_AUTO(sv_lineage) lineage = {0};
    sv_hash version = sv_hash_bytes(text, strlen(text));
    sv_hash start = sv_hash_bytes(kept, strlen(kept));
    return sv_lineage_traces(&lineage, s->input.project_state, path, &version, &start);
}

static void a_promoted_edit_leaves_a_file_the_persons(void **state)
{
    scene *s = *state;
    scene_put(s, "theirs", "draft");
    scene_change(s, "theirs", "draft, edited");
    scene_change(s, "ours", "made");
    remember(s, SV_HISTORY_PROMOTED, NULL);
    assert_true(traces(s, "ours", "made", ""));
    assert_false(traces(s, "ours", "made, and a person's words", ""));
    assert_false(traces(s, "theirs", "draft, edited", ""));
    assert_true(traces(s, "theirs", "draft, edited", "draft"));
}

static void an_edit_is_no_loss(SV_UNUSED void **state)
{
#define DOZEN "a b c d e f g h i j k l\n"
    static const struct {
        const char *texts[3];
        bool grave;
    } cases[] = {
        {{"", "my only notes", "other"}, true},
        {{"", "my only notes", "My only\r\n  notes, longer"}, false},
        {{"", "x = 1", "x = 2"}, false},
        {{DOZEN, DOZEN "x = 1", DOZEN "y = 2"}, false},
        {{DOZEN, DOZEN "x = 1", ""}, true},
        {{DOZEN DOZEN, DOZEN DOZEN DOZEN, DOZEN DOZEN}, true},
        {{"one\ntwo\n", "one\r\ntwo\r\n", ""}, false},
        {{"", "\xe4\xb8\x80\xe4\xba\x8c\xe4\xb8\x89", "\xe4\xb8\x80\xe4\xba\x8c\xe5\x9b\x9b"},
         false},
    };
    for (size_t i = 0; i < SV_COUNT(cases); i++) {
        sv_buf texts[3] = {0};
        for (size_t j = 0; j < 3; j++)
            sv_buf_add_text(&texts[j], cases[i].texts[j]);
        bool grave = sv_loss_is_grave(&texts[0], &texts[1], &texts[2]);
        for (size_t j = 0; j < 3; j++)
            sv_buf_free(&texts[j]);
        if (grave != cases[i].grave)
            fail_msg("case %zu", i);
    }
}

#define SCENE(test) cmocka_unit_test_setup_teardown(test, set_up, scene_tear_down)

int main(void)
{
    const struct CMUnitTest tests[] = {
        SCENE(decisions_hold_what_is_new),
        SCENE(moving_a_file_evades_no_decision),
        SCENE(adding_and_removing_keep_a_persons_bytes),
        SCENE(a_faulty_memory_names_line_and_cause),
        SCENE(history_knows_a_change_by_its_lines),
        SCENE(one_file_of_a_refused_change_is_held),
        SCENE(search_ranks_by_words_paths_symbols_and_lines),
        SCENE(a_promoted_edit_leaves_a_file_the_persons),
        cmocka_unit_test(an_edit_is_no_loss),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
