/* Feedback from reports alone, and from pairs of them. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#include <cmocka.h>

#include "lib/text.h"
#include "scorer/catalog.h"
#include "scorer/feedback.h"

/* Findings as "RULE", "RULE TEST" or "RULE +MORE", joined by '|'. All are in a.py, and all read
 * alike. */
static void make_report(const char *findings, sv_report *report)
{
    SV_AUTO_FREE char *copy = sv_strdup(findings);
    char *rest = copy;
    for (char *line; (line = strsep(&rest, "|")) && *line;) {
        const sv_rule *rule = sv_catalog_find(strsep(&line, " "));
        assert_non_null(rule);
        sv_finding *finding = sv_report_add(report, rule, "a.py", 3, "it is so");
        if (line && *line == '+')
            finding->more = (int)strtol(line, NULL, 10);
        else
            finding->test = sv_strdup(line);
    }
    sv_report_finish(report);
}

/* Each report is a submission, numbered from 1. Returns the last one's feedback. */
static cJSON *submit_all(const char *const *reports)
{
    SV_AUTO(sv_faults) before = {0};
    sv_feedback_context context = {.earlier_faults = &before};
    cJSON *feedback = NULL;
    for (; *reports; reports++) {
        SV_AUTO(sv_report) report = {0};
        sv_faults now = {0};
        make_report(*reports, &report);
        cJSON_Delete(feedback);
        feedback = sv_feedback_make_in(&report, &context);
        sv_faults_find(&report, &before, &now);
        SV_AUTO_JSON cJSON *stored = sv_faults_to_json(&now);
        sv_faults_free(&now);
        sv_faults_free(&before);
        sv_faults_from_json(stored, &before);
        context.earlier++;
        context.earlier_score = report.score;
    }
    return feedback;
}

#define A "test-failed a"
#define B "test-failed b"
#define C "test-failed c d"
#define MORE(count) "test-failed +" #count

static void progress_claims_only_what_is_known(void **state SV_UNUSED)
{
    static const struct {
        const char *reports[4];
        const char *progress;
    } cases[] = {
        {{A "|" B "|" C, "test-failed c d"},
         "The score is still 69, as in submission 1. 2 of 3 failures fixed; `c d` still fails."},
        {{A, ""}, "Up from 69 in submission 1. The failure of `a` is fixed."},
        {{"", A}, "Down from 100 in submission 1. `a` newly fails."},
        {{A, "no-witness", A},
         "Down from 94 in submission 2. `a` had been fixed, and fails again."},
        {{A, "test-removed"},
         "Up from 69 in submission 1. The failure of `a` is gone, but perhaps only hidden. "
         "test-removed in a.py is new."},
        {{A "|" B, "syntax-error|tests-not-run"},
         "Down from 69 in submission 1. The tests gave no full answer, so 2 earlier failures stay "
         "open. syntax-error in a.py is new."},
        {{A "|" B, "syntax-error|tests-not-run", B},
         "Up from 49 in submission 2. 1 of 2 failures fixed; `b` still fails. syntax-error in a.py "
         "is gone."},
        {{"syntax-error|tests-not-run", A},
         "Up from 49 in submission 1. `a` fails. syntax-error in a.py is gone."},
        {{A "|" MORE(99), B "|" MORE(9)},
         "The score is still 69, as in submission 1. Failures went from 100 to 10."},
        {{A "|" MORE(99), ""}, "Up from 69 in submission 1. 100 of 100 failures fixed."},
        {{"no-witness", "secret|tests-not-run"},
         "Down from 94 in submission 1. secret in a.py is new."},
        {{"naming", "", "naming"}, "Down from 100 in submission 2. naming in a.py is back."},
        {{"test-failed login fails: twice", "test-failed login fails: thrice"},
         "The score is still 69, as in submission 1. The failure of `login fails: twice` is fixed; "
         "`login fails: thrice` newly fails."},
    };
    for (size_t i = 0; i < SV_COUNT(cases); i++) {
        SV_AUTO_JSON cJSON *feedback = submit_all(cases[i].reports);
        assert_string_equal(sv_json_get_text(feedback, "progress"), cases[i].progress);
    }
}

static void every_rule_raises_a_question_about_its_finding(void **state SV_UNUSED)
{
    size_t asked = 0;
    for (size_t i = 0; sv_catalog_at(i); i++) {
        SV_AUTO(sv_report) report = {0};
        sv_report_add(&report, sv_catalog_at(i), "a.py", 3, "marker fails")->test =
            sv_strdup("marker");
        sv_report_finish(&report);
        SV_AUTO_JSON cJSON *feedback = sv_feedback_make(&report);
        SV_AUTO_FREE char *fault = sv_fault_name(report.findings);
        const char *question = sv_json_get_text(feedback, "followUp");
        assert_true(sv_text_ends(question, "?") && !strchr(question, '{'));
        assert_true(!fault || strstr(question, "a.py:3") || strstr(question, "marker"));
        assert_int_equal(cJSON_GetArraySize(cJSON_GetObjectItem(feedback, "strengths")), 0);
        asked += fault != NULL;
    }
    assert_true(asked > 40);
}

static void only_a_held_repeat_is_asked_to_give_up(void **state SV_UNUSED)
{
    const sv_feedback_context again = {.same_as = 1, .repeated = true};
    for (int held = 0; held < 2; held++) {
        SV_AUTO(sv_report) report = {0};
        make_report(held ? "no-witness" : "naming", &report);
        SV_AUTO_JSON cJSON *feedback = sv_feedback_make_in(&report, &again);
        assert_int_equal(strstr(sv_json_get_text(feedback, "followUp"), "--ask-review") != NULL,
                         held);
    }
}

static size_t count_text(const cJSON *json)
{
    const char *text = json->valuestring ?: "";
    size_t size = strlen(text);
    assert_true(sv_text_is_utf8(text, size) && !strpbrk(text, "\n\t\033"));
    for (const cJSON *item = json->child; item; item = item->next)
        size += count_text(item);
    return size;
}

static void feedback_is_bounded_whatever_the_report(void **state SV_UNUSED)
{
    SV_AUTO(sv_buf) noise = {0};
    SV_AUTO(sv_strings) paths = {0};
    SV_AUTO(sv_report) report = {0};
    SV_AUTO(sv_faults) before = {0};
    while (noise.size < 600)
        sv_buf_add_text(&noise, "\u00e9\u4e16\xff\n\033[2J");
    for (int i = 0; i < 3000; i++) {
        SV_AUTO_FREE char *text = sv_format("%d%s%d", i, noise.data, i);
        sv_finding *finding =
            sv_report_add(&report, sv_catalog_at((size_t)i % 50), text, i, "%s", text);
        sv_finding_suggest(finding, "%s", text);
        sv_report_praise(&report, "%s", text);
        sv_strings_add(&paths, text);
    }
    sv_report_finish(&report);
    sv_faults_find(&report, &(sv_faults){0}, &before);
    sv_feedback_context context = {.path = noise.data,
                                   .earlier = 1,
                                   .earlier_faults = &before,
                                   .same_as = 1,
                                   .edited = noise.data,
                                   .refusal = noise.data};
    SV_AUTO_JSON cJSON *scored = sv_feedback_make_in(&report, &context);
    context.conflicts = &paths;
    context.conflict_count = paths.count;
    SV_AUTO_JSON cJSON *conflict = sv_feedback_make_in(NULL, &context);
    assert_in_range(count_text(scored), SV_FEEDBACK_MAX_TEXT / 2, SV_FEEDBACK_MAX_TEXT);
    assert_in_range(count_text(conflict), 1000, SV_FEEDBACK_MAX_TEXT);
    assert_true(sv_text_ends(sv_json_get_text(scored, "followUp"), "?"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(progress_claims_only_what_is_known),
        cmocka_unit_test(every_rule_raises_a_question_about_its_finding),
        cmocka_unit_test(only_a_held_repeat_is_asked_to_give_up),
        cmocka_unit_test(feedback_is_bounded_whatever_the_report),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
