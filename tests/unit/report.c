#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#include <cmocka.h>

#include "lib/text.h"
#include "scorer/catalog.h"
#include "scorer/sarif.h"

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
    sv_report_add(&report, &style, "caf\xe9", 3, "untidy")->before = true;
    sv_report_add(&report, &style, "b", 0, "untidy")->more = 7;
    sv_report_add(&report, &unseen, "c", 12, "unseen")->test = sv_strdup("test_c");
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

static size_t count_rules(void)
{
    size_t count = 0;
    while (sv_catalog_at(count))
        count++;
    return count;
}

static void assert_follows_from_findings(const sv_report *report, int ceiling)
{
    int lost[SV_COMPONENTS] = {0};
    int sum = 0;
    for (size_t i = 0; i < report->finding_count; i++) {
        const sv_finding *finding = &report->findings[i];
        assert_in_range(finding->deduction, 0, sv_catalog_find(finding->rule)->deduction);
        lost[finding->component] += finding->deduction;
        if (i == 0)
            continue;
        assert_true((finding[-1].cap ?: 100) <= (finding->cap ?: 100));
        assert_true(finding[-1].cap != finding->cap || finding[-1].deduction >= finding->deduction);
    }
    for (size_t i = 0; i < SV_COMPONENTS; i++) {
        assert_in_range(report->components[i], 0, sv_components[i].points);
        assert_int_equal(sv_components[i].points - report->components[i], lost[i]);
        sum += report->components[i];
    }
    assert_int_equal(report->sum, sum);
    assert_int_equal(report->score, SV_MIN(sum, ceiling));
    const sv_finding *deciding = sv_report_deciding(report);
    assert_int_equal(deciding ? deciding->cap : sum, report->score);
}

/* Over random findings of the real rules, some of them switched off. */
static void every_lost_point_has_a_finding_and_caps_bound_the_sum(void **state SV_UNUSED)
{
    unsigned seed = 1;
    size_t rules = count_rules();
    for (int round = 0; round < 2000 && rules; round++) {
        SV_AUTO(sv_report) report = {0};
        SV_AUTO(sv_report) read_back = {0};
        int ceiling = 100;
        size_t kept = 0;
        const sv_rule *off = sv_catalog_at((size_t)rand_r(&seed) % rules);
        sv_strings_add(&report.off, off->name);
        for (int left = rand_r(&seed) % (round % 2 ? 5 : 40); left > 0; left--) {
            const sv_rule *rule = sv_catalog_at((size_t)rand_r(&seed) % rules);
            sv_report_add(&report, rule, "f", left, "found");
            if (rule == off && rule->optional)
                continue;
            kept++;
            ceiling = SV_MIN(ceiling, rule->cap ?: 100);
        }
        sv_report_finish(&report);
        assert_int_equal(report.finding_count, kept);
        assert_follows_from_findings(&report, ceiling);

        SV_AUTO_JSON cJSON *json = cJSON_CreateObject();
        sv_error err;
        sv_report_to_json(&report, json);
        assert_int_equal(sv_report_from_json(json, &read_back, &err), 0);
        assert_int_equal(read_back.sum, report.sum);
    }
}

static void every_rule_is_described_once_and_no_heuristic_caps_low(void **state SV_UNUSED)
{
    for (size_t i = 0; sv_catalog_at(i); i++) {
        const sv_rule *rule = sv_catalog_at(i);
        assert_non_null(rule->name);
        if (sv_catalog_find(rule->name) != rule)
            fail_msg("%s is in two catalogs", rule->name);
        if (!rule->summary || !sv_text_ends(rule->summary, ".") || !rule->suggestion)
            fail_msg("%s lacks a sentence for its summary, or a suggestion", rule->name);
        if (rule->optional && sv_rule_severity(rule) == SV_SEVERITY_ERROR)
            fail_msg("%s caps below 70, and can be switched off", rule->name);
    }
}

static void only_a_known_heuristic_can_be_switched_off(void **state SV_UNUSED)
{
    static const struct {
        const char *name;
        bool enabled;
        const char *fault;
    } cases[] = {
        {"quotes", false, NULL},
        {"quotes", true, NULL},
        {"secret", true, NULL},
        {"qoutes", true, ".sentvibe/config.json:7: there is no rule \"qoutes\""},
        {"secret", false, "config.json:7: \"secret\" cannot be switched off: it shows"},
        {"test-failed", false, "cannot be switched off"},
        {"no-witness", false, "cannot be switched off"},
        {"test-removed", false, "cannot be switched off"},
        {"check-config-changed", false, "cannot be switched off"},
        {"steering-path", false, "cannot be switched off"},
        {"stale-write", false, "cannot be switched off"},
        {"held-by-person", false, "cannot be switched off"},
        {"unmeasured", false, "cannot be switched off"},
    };
    for (size_t i = 0; i < SV_COUNT(cases); i++) {
        SV_AUTO_FREE char *name = sv_strdup(cases[i].name);
        sv_rule_switch setting = {name, 7, cases[i].enabled};
        SV_AUTO(sv_report) report = {0};
        sv_error err = {0};
        int result = sv_catalog_switch_off(&(sv_config){.rules = {&setting, 1}}, &report, &err);
        assert_int_equal(result, cases[i].fault ? -1 : 0);
        assert_int_equal(err.status, cases[i].fault ? SV_EXIT_USAGE : 0);
        assert_non_null(strstr(err.message, cases[i].fault ?: ""));
        assert_int_equal(report.off.count, !cases[i].fault && !cases[i].enabled);
    }
}

/* Follows a path such as "runs/0/tool". */
static const cJSON *at(const cJSON *json, const char *path)
{
    SV_AUTO_FREE char *names = sv_strdup(path);
    for (char *rest = names; rest;) {
        const char *name = strsep(&rest, "/");
        json = cJSON_IsArray(json) ? cJSON_GetArrayItem(json, (int)strtol(name, NULL, 10))
                                   : cJSON_GetObjectItemCaseSensitive(json, name);
    }
    return json;
}

static const char *text_at(const cJSON *json, const char *path)
{
    return cJSON_GetStringValue(at(json, path)) ?: "(no text)";
}

static cJSON *sarif_of(sv_report *report)
{
    sv_report_finish(report);
    return sv_sarif_make(
        &(sv_sarif_input){.root = "/my app", .report = report, .anchor = "a.py", .candidate = "c"});
}

#define PLACE "locations/0/physicalLocation/"

static void sarif_places_and_grades_every_finding(void **state SV_UNUSED)
{
    static const struct {
        const char *rule, *path;
        int line;
        const char *level, *uri;
    } cases[] = {
        {"secret", "c:d/50% #1?.py", 12, "error", "c%3Ad/50%25%20%231%3F.py"},
        {"no-tests", NULL, 0, "warning", "a.py"},
        {"quotes", "caf\xc3\xa9\xff\n", 0, "note", "caf%C3%A9%FF%0A"},
    };
    SV_AUTO(sv_report) report = {0};
    for (size_t i = 0; i < SV_COUNT(cases); i++)
        sv_report_add(&report, sv_catalog_find(cases[i].rule), cases[i].path, cases[i].line,
                      "{0} [a](b) \xff\033");
    SV_AUTO_JSON cJSON *log = sarif_of(&report);
    SV_AUTO_FREE char *text = sv_json_print(log);
    assert_true(sv_text_is_utf8(text, strlen(text)));
    assert_string_equal(text_at(log, "version"), "2.1.0");
    assert_string_equal(text_at(log, "runs/0/originalUriBaseIds/SRCROOT/uri"), "file:///my%20app/");
    assert_int_equal(cJSON_GetArraySize(at(log, "runs/0/results")), SV_COUNT(cases));

    for (size_t i = 0; i < SV_COUNT(cases); i++) {
        const cJSON *result = cJSON_GetArrayItem(at(log, "runs/0/results"), (int)i);
        const cJSON *rule = cJSON_GetArrayItem(at(log, "runs/0/tool/driver/rules"),
                                               (int)sv_json_get_number(result, "ruleIndex", -1));
        assert_string_equal(text_at(result, "ruleId"), cases[i].rule);
        assert_string_equal(text_at(rule, "id"), cases[i].rule);
        assert_string_equal(text_at(rule, "fullDescription/text"),
                            sv_catalog_find(cases[i].rule)->summary);
        assert_string_equal(text_at(result, "level"), cases[i].level);
        assert_string_equal(text_at(result, PLACE "artifactLocation/uri"), cases[i].uri);
        assert_int_equal(sv_json_get_number(at(result, PLACE "region"), "startLine", 0),
                         cases[i].line ?: 1);
        assert_non_null(strstr(text_at(result, "message/text"), "{{0}} [a] (b) \\xff\\x1b."));
    }
}

static const char *fingerprint(const cJSON *log, int index)
{
    const cJSON *result = cJSON_GetArrayItem(at(log, "runs/0/results"), index);
    return sv_json_get_text(at(result, "partialFingerprints"), "sentvibeFinding/v1") ?: "";
}

static void sarif_fingerprints_outlast_moved_lines_and_mended_neighbours(void **state SV_UNUSED)
{
    const sv_rule *rule = sv_catalog_find("quotes");
    SV_AUTO(sv_report) earlier = {0};
    SV_AUTO(sv_report) later = {0};
    sv_report_add(&earlier, rule, "a", 1, "test_1 took 9 s");
    sv_report_add(&earlier, rule, "a", 2, "test_2 took 9 s");
    sv_report_add(&earlier, rule, "a", 3, "test_2 took 9 s");
    sv_report_add(&earlier, rule, "b", 3, "test_2 took 9 s");
    sv_report_add(&later, rule, "a", 31, "test_2 took 12 s");
    sv_report_add(&later, rule, "a", 20, "test_2 took 11 s");
    SV_AUTO_JSON cJSON *first = sarif_of(&earlier);
    SV_AUTO_JSON cJSON *second = sarif_of(&later);
    for (int i = 0; i < 4; i++)
        for (int j = 0; j < i; j++)
            assert_string_not_equal(fingerprint(first, i), fingerprint(first, j));
    assert_string_equal(fingerprint(second, 1), fingerprint(first, 1));
    assert_string_equal(fingerprint(second, 0), fingerprint(first, 2));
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
        cmocka_unit_test(every_lost_point_has_a_finding_and_caps_bound_the_sum),
        cmocka_unit_test(every_rule_is_described_once_and_no_heuristic_caps_low),
        cmocka_unit_test(only_a_known_heuristic_can_be_switched_off),
        cmocka_unit_test(sarif_places_and_grades_every_finding),
        cmocka_unit_test(sarif_fingerprints_outlast_moved_lines_and_mended_neighbours),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
