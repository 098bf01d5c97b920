#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "scorer/report.h"

static const sv_rule style = {"style", SV_COMPONENT_PATTERNS,  SV_PART_STYLE, 4,
                              0,       .suggestion = "tidy it"};
static const sv_rule failed = {"failed", SV_COMPONENT_TESTS,     SV_PART_WHOLE, 2,
                               69,       .suggestion = "mend it"};
static const sv_rule unseen = {"unseen", SV_COMPONENT_TESTS,     SV_PART_WHOLE, 0,
                               94,       .suggestion = "test it"};

static void levels_change_at_their_bounds(void **state SV_UNUSED)
{
    static const struct {
        int score;
        const char *name;
    } cases[] = {
        {0, "blocked"},        {49, "blocked"},         {50, "sandbox-only"},
        {69, "sandbox-only"},  {70, "review-required"}, {94, "review-required"},
        {95, "auto-approved"}, {99, "auto-approved"},   {100, "perfect"},
    };
    for (size_t i = 0; i < SV_COUNT(cases); i++)
        assert_string_equal(sv_level_of(cases[i].score)->name, cases[i].name);
}

static void a_part_costs_no_more_than_its_share(void **state SV_UNUSED)
{
    SV_AUTO(sv_report) report = {0};
    for (int line = 1; line <= 3; line++)
        sv_report_add(&report, &style, "f", line, "untidy");
    sv_report_finish(&report);
    assert_int_equal(report.components[SV_COMPONENT_PATTERNS], 14);
    assert_int_equal(report.findings[1].deduction, 2);
    assert_int_equal(report.findings[2].deduction, 0);
    assert_int_equal(report.score, 94);
    assert_null(sv_report_deciding(&report));
}

static void the_lowest_cap_decides(void **state SV_UNUSED)
{
    SV_AUTO(sv_report) report = {0};
    sv_report_add(&report, &unseen, NULL, 0, "unseen");
    sv_report_add(&report, &failed, NULL, 0, "failed");
    sv_report_finish(&report);
    assert_int_equal(report.sum, 98);
    assert_int_equal(report.score, 69);
    assert_string_equal(sv_report_deciding(&report)->rule, "failed");
}

static void a_rule_that_is_off_neither_costs_nor_caps(void **state SV_UNUSED)
{
    static const sv_rule hunch = {"hunch", SV_COMPONENT_RISK, .deduction = 3, .cap = 94,
                                  .optional = true};
    SV_AUTO(sv_report) report = {0};
    sv_strings_add(&report.off, "hunch");
    sv_strings_add(&report.off, "failed");
    sv_report_add(&report, &hunch, "f", 1, "once")->deduction = 9;
    sv_finding_suggest(sv_report_add(&report, &hunch, "f", 2, "twice"), "think again");
    assert_int_equal(sv_report_ceiling(&report), 100);
    sv_report_finish(&report);
    assert_int_equal(report.finding_count, 0);
    assert_int_equal(report.score, 100);

    sv_report_add(&report, &failed, NULL, 0, "a fact counts, whatever the list says");
    assert_int_equal(sv_report_ceiling(&report), 69);
}

static cJSON *sample_json(void)
{
    SV_AUTO(sv_report) report = {0};
    sv_report_add(&report, &style, "caf\xe9", 3, "untidy");
    sv_report_add(&report, &style, "b", 0, "untidy");
    sv_report_add(&report, &unseen, "c", 12, "unseen");
    sv_report_praise(&report, "%d tests pass.", 4);
    sv_report_cite(&report, "commit", "1f2e3d4c", 1700000000, "Tidy b", "the same file");
    sv_report_cite(&report, "undo", NULL, INT64_MAX, NULL, NULL);
    sv_strings_add(&report.off, "quotes");
    *SV_APPEND(report.checks, report.check_count) = (sv_check_result){
        sv_strdup("unit"), sv_strdup("t"), SV_RESULT_ALREADY_FAILING, 1, 812, 4, 1, 2,
        sv_strdup("x"),    true,
    };
    sv_report_finish(&report);
    cJSON *json = cJSON_CreateObject();
    sv_report_to_json(&report, json);
    return json;
}

static void json_loses_nothing(void **state SV_UNUSED)
{
    SV_AUTO_JSON cJSON *first = sample_json();
    SV_AUTO(sv_report) report = {0};
    sv_error err;
    assert_int_equal(sv_report_from_json(first, &report, &err), 0);
    assert_string_equal(report.findings[1].path, "caf\xe9");
    assert_int_equal(report.citations[0].time, 1700000000);
    assert_true(sv_strings_contain(&report.off, "quotes"));

    SV_AUTO_JSON cJSON *second = cJSON_CreateObject();
    sv_report_to_json(&report, second);
    assert_true(cJSON_Compare(first, second, true));
}

static void a_score_must_follow_from_its_findings(void **state SV_UNUSED)
{
    SV_AUTO_JSON cJSON *json = sample_json();
    SV_AUTO_JSON cJSON *empty = cJSON_CreateObject();
    cJSON_ReplaceItemInObject(json, "score", cJSON_CreateNumber(100));
    SV_AUTO(sv_report) forged = {0};
    SV_AUTO(sv_report) absent = {0};
    sv_error err;
    assert_int_equal(sv_report_from_json(json, &forged, &err), -1);
    assert_int_equal(sv_report_from_json(empty, &absent, &err), -1);
}

static void feedback_restates_the_findings(void **state SV_UNUSED)
{
    SV_AUTO_JSON cJSON *json = sample_json();
    const cJSON *feedback = cJSON_GetObjectItem(json, "feedback");
    assert_float_equal(sv_json_get_number(feedback, "correctness", 0), 0.8, 1e-6);
    assert_float_equal(sv_json_get_number(feedback, "readability", 0), 0.7, 1e-6);
    assert_float_equal(sv_json_get_number(feedback, "efficiency", 0), 1, 1e-6);
    assert_string_equal(cJSON_GetObjectItem(feedback, "weaknesses")->child->valuestring,
                        "c:12: unseen");
    assert_int_equal(cJSON_GetArraySize(cJSON_GetObjectItem(feedback, "suggestions")), 2);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(levels_change_at_their_bounds),
        cmocka_unit_test(a_part_costs_no_more_than_its_share),
        cmocka_unit_test(the_lowest_cap_decides),
        cmocka_unit_test(a_rule_that_is_off_neither_costs_nor_caps),
        cmocka_unit_test(json_loses_nothing),
        cmocka_unit_test(a_score_must_follow_from_its_findings),
        cmocka_unit_test(feedback_restates_the_findings),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
