/* The reviewer's answers, the masking of what it is sent, and the runner of the user's commands. */
#include <errno.h>
#include <signal.h>

#include "gate/reviewer/answer.h"
#include "lib/hook.h"
#include "scorer/rules/secrets.h"
#include "tests/unit/scratch.h"

#define NONSENSE (-1)
#define MINOR "{\"severity\": \"minor\", \"message\": \"m\"}"

/* The score of a report that has lost `lost` points, once the answer is applied. */
static int score_after(const char *text, int lost, sv_report *report)
{
    SV_AUTO(sv_buf) buf = {0};
    SV_AUTO(sv_report) opinion = {0};
    SV_AUTO_JSON cJSON *answer = NULL;
    sv_error err;
    sv_buf_add_text(&buf, text);
    for (size_t i = 0; lost > 0; lost -= sv_components[i++].points)
        sv_report_add(report, &(sv_rule){"lost", (sv_component)i, .deduction = lost}, NULL, 0, "x");
    sv_report_finish(report);
    if (sv_answer_parse(&buf, &answer, &err) < 0 ||
        sv_answer_read_review(answer, &opinion, &err) < 0)
        return NONSENSE;
    sv_answer_apply(&opinion, report);
    return report->score;
}

static void an_answer_only_lowers_a_score_and_never_below_70(void **state SV_UNUSED)
{
    static const struct {
        const char *answer;
        int lost;
        int score;
        const char *rule;
    } cases[] = {
        {"{\"findings\": []}\n", 0, 100, NULL},
        {"{\"findings\": [], \"score\": null, \"askReview\": false, \"new\": 1}", 0, 100, NULL},
        {"{\"findings\": [], \"score\": 100}", 10, 90, NULL},
        {"{\"findings\": [], \"score\": 99}", 50, 50, "reviewer-score"},
        {"{\"findings\": [], \"score\": 94.9}", 0, 94, "reviewer-score"},
        {"{\"findings\": [], \"score\": 0}", 0, 70, "reviewer-score"},
        {"{\"findings\": [], \"score\": -1e999}", 0, 70, "reviewer-score"},
        {"{\"findings\": [], \"askReview\": true}", 0, 94, "reviewer-objection"},
        {"{\"findings\": [{\"message\": \"m\"}]}", 0, 94, "reviewer-objection"},
        {"{\"findings\": [{\"message\": \"m\", \"severity\": \"fatal\", \"cap\": 1}]}", 0, 94,
         NULL},
        {"{\"findings\": [{\"message\": \"m\", \"severity\": \"note\", \"deduction\": -9}]}", 9, 91,
         NULL},
        {"{\"findings\": [], \"feedback\": {\"message\": \"fine\"}}", 0, 100, "reviewer-note"},
        {"{\"findings\": [], \"feedback\": [7]}", 0, 100, NULL},
        {"{\"findings\": [" MINOR "]}", 0, 98, "reviewer-concern"},
        {"{\"findings\": [" MINOR "," MINOR "]}", 29, 70, NULL},
        {"{\"findings\": [" MINOR "]}", 40, 60, NULL},
        {"", 0, NONSENSE, NULL},
        {"LGTM", 0, NONSENSE, NULL},
        {"[]", 0, NONSENSE, NULL},
        {"{\"error\": \"overloaded\"}", 0, NONSENSE, NULL},
        {"{\"findings\": []} {\"findings\": [{\"message\": \"m\"}]}", 0, NONSENSE, NULL},
        {"{\"findings\": {}}", 0, NONSENSE, NULL},
        {"{\"findings\": [\"bad\"]}", 0, NONSENSE, NULL},
        {"{\"findings\": [], \"score\": 101}", 0, NONSENSE, NULL},
        {"{\"findings\": [], \"score\": 1e999}", 0, NONSENSE, NULL},
        {"{\"findings\": [], \"score\": \"50\"}", 0, NONSENSE, NULL},
        {"{\"findings\": [], \"askReview\": \"yes\"}", 0, NONSENSE, NULL},
        {"{\"findings\": [], \"version\": 2}", 0, NONSENSE, NULL},
    };
    for (size_t i = 0; i < SV_COUNT(cases); i++) {
        SV_AUTO(sv_report) report = {0};
        int score = score_after(cases[i].answer, cases[i].lost, &report);
        if (score != cases[i].score)
            fail_msg("%s scores %d", cases[i].answer, score);
        if (cases[i].rule)
            assert_string_equal(report.findings[0].rule, cases[i].rule);
    }
}

static void many_notes_crowd_out_no_objection_and_odd_places_are_dropped(void **state SV_UNUSED)
{
    SV_AUTO(sv_buf) answer = {0};
    SV_AUTO(sv_report) report = {0};
    sv_buf_add_text(&answer, "{\"findings\": [");
    for (int i = 0; i < 200; i++)
        sv_buf_printf(
            &answer,
            "{\"severity\": \"note\", \"message\": \"%02000d\", \"path\": \"a\", \"line\": 1e99},",
            i);
    sv_buf_add_text(&answer, "{\"message\": \"m\", \"path\": \"../x\", \"line\": 3}]}");
    assert_int_equal(score_after(answer.data, 0, &report), 94);
    assert_int_equal(report.finding_count, 21);
    assert_null(report.findings[0].path);
    assert_int_equal(report.findings[1].line, 0);
    assert_true(strlen(report.findings[1].message) < 700);
}

static void an_intent_is_one_of_three_with_a_confidence(void **state SV_UNUSED)
{
    static const char *const bad[] = {
        "{\"intent\": \"chat\", \"confidence\": 1}",
        "{\"intent\": \"other\", \"confidence\": 80}",
        "{\"intent\": \"other\"}",
    };
    sv_reviewer_intent intent = {0};
    sv_error err;
    for (size_t i = 0; i < SV_COUNT(bad); i++) {
        SV_AUTO_JSON cJSON *answer = cJSON_Parse(bad[i]);
        assert_int_equal(sv_answer_read_intent(answer, &intent, &err), -1);
        assert_null(intent.name);
    }
    SV_AUTO_JSON cJSON *answer = cJSON_Parse("{\"intent\": \"review_code\", \"confidence\": 0.75}");
    assert_int_equal(sv_answer_read_intent(answer, &intent, &err), 0);
    assert_string_equal(intent.name, "review_code");
    assert_true(intent.confidence == 0.75);
}

static void a_key_is_masked_to_its_last_line(void **state SV_UNUSED)
{
    SV_AUTO(sv_masker) masker = {0};
    SV_AUTO(sv_buf) text = {0};
    sv_buf_printf(&text, "before\n-----BEGIN %s KEY-----\n", "PRIVATE");
    for (int i = 0; i < 30; i++)
        sv_buf_add_text(&text,
                        "Zq81Zq82Zq83Zq84Zq85Zq86Zq87Zq88Zq89Zq8aZq8bZq8cZq8dZq8eZq8fZq8g\n");
    sv_buf_printf(&text, "Zq8==\n-----END PRIVATE KEY-----\n%s = 'Zq8-hunter-2!'\nafter\n",
                  "password");
    sv_masker_apply(&masker, text.data, text.size);
    assert_null(strstr(text.data, "Zq8"));
    assert_non_null(strstr(text.data, "before\n-----BEGIN"));
    assert_non_null(
        strstr(text.data, "*\n-----END PRIVATE KEY-----\npassword = '*************'\nafter"));
}

static int run_hook(const char *command, int seconds, const char *input, sv_buf *output,
                    sv_error *err)
{
    SV_AUTO_FREE char *line = sv_strdup(command);
    return sv_hook_run(&(sv_hook){line, seconds}, scratch_path, input, output, err);
}

static void a_command_that_fails_is_named_by_its_cause(void **state SV_UNUSED)
{
    static const char *const cases[][2] = {
        {"echo first >&2; echo last >&2; exit 3", "exited with status 3: last"},
        {"kill -TERM $$", "was killed by signal 15"},
        {"yes", "wrote more than 1 MiB"},
        {"yes >&2", "wrote more than 1 MiB"},
    };
    for (size_t i = 0; i < SV_COUNT(cases); i++) {
        sv_error err;
        assert_int_equal(run_hook(cases[i][0], 600, "", NULL, &err), -1);
        assert_string_equal(err.message, cases[i][1]);
    }
}

static void a_command_need_not_read_its_input(void **state SV_UNUSED)
{
    SV_AUTO_FREE char *input = sv_format("%0500000d", 1);
    SV_AUTO(sv_buf) output = {0};
    sv_error err;
    assert_int_equal(run_hook("true", 600, input, &output, &err), 0);
    assert_int_equal(run_hook("cat", 600, input, &output, &err), 0);
    assert_string_equal(output.data, input);
}

static void nothing_outlives_a_command(void **state SV_UNUSED)
{
    SV_AUTO(sv_buf) output = {0};
    sv_error err;
    assert_int_equal(
        run_hook("echo $(setsid sh -c 'echo $$; exec sleep 600 >&-' &)", 600, "", &output, &err),
        0);
    pid_t orphan = (pid_t)strtol(output.data, NULL, 10);
    assert_true(orphan > 1 && kill(orphan, 0) < 0 && errno == ESRCH);
    assert_int_equal(run_hook("trap '' TERM; sleep 600", 1, "", NULL, &err), -1);
    assert_string_equal(err.message, "gave no answer within 1 s");
}

static void a_command_is_told_no_way_into_the_project(void **state SV_UNUSED)
{
    SV_AUTO(sv_buf) output = {0};
    SV_AUTO_FREE char *list = sv_format("/a:%s/.venv/bin:%s2:/proc/%d/fd/%d/lib", scratch_path,
                                        scratch_path, getpid(), scratch);
    SV_AUTO_FREE char *wanted = sv_format("/ /a:%s2 unset http://h:1/v1\n", scratch_path);
    sv_error err;
    setenv("SOME_PATH", list, 1);
    setenv("SOME_HOME", scratch_path, 1);
    setenv("SOME_URL", "http://h:1/v1", 1);
    assert_int_equal(
        run_hook("echo $(pwd -P) $SOME_PATH ${SOME_HOME-unset} $SOME_URL", 600, "", &output, &err),
        0);
    assert_string_equal(output.data, wanted);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(an_answer_only_lowers_a_score_and_never_below_70),
        cmocka_unit_test(many_notes_crowd_out_no_objection_and_odd_places_are_dropped),
        cmocka_unit_test(an_intent_is_one_of_three_with_a_confidence),
        cmocka_unit_test(a_key_is_masked_to_its_last_line),
        SCRATCH_TEST(a_command_that_fails_is_named_by_its_cause),
        SCRATCH_TEST(a_command_need_not_read_its_input),
        SCRATCH_TEST(nothing_outlives_a_command),
        SCRATCH_TEST(a_command_is_told_no_way_into_the_project),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
