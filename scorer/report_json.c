/* The report as JSON, and back. */
#include <limits.h>
#include <string.h>

#include "lib/clock.h"
#include "lib/text.h"
#include "scorer/feedback.h"
#include "scorer/report.h"

#define NANOSECONDS 1000000000

static const char *const part_names[SV_PARTS] = {
    [SV_PART_WHOLE] = "",
    [SV_PART_ARCHITECTURE] = "architecture",
    [SV_PART_NAMING] = "naming",
    [SV_PART_STYLE] = "style",
    [SV_PART_DECISIONS] = "decisions",
    [SV_PART_HISTORY] = "history",
};

static void write_finding(const sv_finding *finding, cJSON *object)
{
    sv_json_add_text(object, "rule", finding->rule);
    sv_json_add_text(object, "component", sv_components[finding->component].name);
    if (finding->part != SV_PART_WHOLE)
        sv_json_add_text(object, "part", part_names[finding->part]);
    cJSON_AddNumberToObject(object, "deduction", finding->deduction);
    sv_json_add_optional(object, "cap", finding->cap != 0, finding->cap);
    sv_json_add_path(object, "path", finding->path);
    sv_json_add_optional(object, "line", finding->line != 0, finding->line);
    if (finding->before)
        sv_json_add_text(object, "side", "before");
    if (finding->test)
        sv_json_add_text(object, "test", finding->test);
    if (finding->more)
        cJSON_AddNumberToObject(object, "more", finding->more);
    sv_json_add_text(object, "message", finding->message);
    sv_json_add_text(object, "suggestion", finding->suggestion);
}

static void write_check(const sv_check_result *check, cJSON *object)
{
    sv_json_add_text(object, "name", check->name);
    sv_json_add_text(object, "command", check->command);
    sv_json_add_text(object, "result", sv_result_names[check->result]);
    cJSON_AddNumberToObject(object, "exitCode", check->exit_code);
    cJSON_AddNumberToObject(object, "timeMs", (double)check->time_ms);
    cJSON_AddNumberToObject(object, "passed", check->passed);
    cJSON_AddNumberToObject(object, "failed", check->failed);
    cJSON_AddNumberToObject(object, "skipped", check->skipped);
    cJSON_AddBoolToObject(object, "reused", check->reused);
    sv_json_add_text(object, "output", check->output);
}

static void write_citation(const sv_citation *citation, cJSON *object)
{
    /* A commit can state any time at all. */
    bool dated = citation->time > 0 && citation->time < INT64_MAX / NANOSECONDS;
    sv_time_text time = sv_time_format(dated ? citation->time * NANOSECONDS : 0);
    sv_json_add_text(object, "kind", citation->kind);
    sv_json_add_text(object, "reference", citation->reference);
    sv_json_add_text(object, "time", dated ? time.text : NULL);
    sv_json_add_text(object, "summary", citation->summary);
    sv_json_add_text(object, "likeness", citation->likeness);
}

void sv_report_to_json(const sv_report *report, cJSON *object)
{
    const sv_level *level = sv_level_of(report->score);
    const sv_finding *deciding = sv_report_deciding(report);
    cJSON_AddNumberToObject(object, "score", report->score);
    sv_json_add_text(object, "level", level->name);
    sv_json_add_text(object, "action", level->action);
    cJSON_AddNumberToObject(object, "sum", report->sum);
    sv_json_add_optional(object, "cap", report->cap != 0, report->cap);
    sv_json_add_text(object, "decidedBy", deciding ? deciding->rule : NULL);

    cJSON *components = cJSON_AddObjectToObject(object, "components");
    for (size_t i = 0; i < SV_COMPONENTS; i++)
        cJSON_AddNumberToObject(components, sv_components[i].name, report->components[i]);
    cJSON *findings = cJSON_AddArrayToObject(object, "findings");
    for (size_t i = 0; i < report->finding_count; i++)
        write_finding(&report->findings[i], sv_json_append_object(findings));
    cJSON *checks = cJSON_AddArrayToObject(object, "checks");
    for (size_t i = 0; i < report->check_count; i++)
        write_check(&report->checks[i], sv_json_append_object(checks));
    cJSON *citations = cJSON_AddArrayToObject(object, "earlierWork");
    for (size_t i = 0; i < report->citation_count; i++)
        write_citation(&report->citations[i], sv_json_append_object(citations));
    sv_json_add_strings(object, "rulesOff", &report->off);
    cJSON_AddItemToObject(object, "feedback", sv_feedback_make(report));
}

static int count_at(const cJSON *object, const char *key)
{
    double number = sv_json_get_number(object, key, 0);
    return number >= 0 && number <= INT_MAX ? (int)number : 0;
}

static size_t index_of(const char *name, const char *const *names, size_t count)
{
    size_t i = 0;
    while (i < count && strcmp(name, names[i]) != 0)
        i++;
    return i;
}

static bool read_finding(const cJSON *object, sv_report *report)
{
    size_t component = 0;
    while (component < SV_COMPONENTS &&
           strcmp(sv_components[component].name, sv_json_get_string(object, "component")) != 0)
        component++;
    size_t part = index_of(sv_json_get_string(object, "part"), part_names, SV_PARTS);
    if (component == SV_COMPONENTS || part == SV_PARTS)
        return false;

    sv_rule rule = {
        .name = sv_json_get_string(object, "rule"),
        .component = (sv_component)component,
        .part = (sv_part)part,
        .deduction = count_at(object, "deduction"),
        .cap = count_at(object, "cap"),
        .suggestion = sv_json_get_string(object, "suggestion"),
    };
    SV_AUTO_FREE char *path = sv_json_get_path(object, "path");
    sv_finding *finding = sv_report_add(report, &rule, path, count_at(object, "line"), "%s",
                                        sv_json_get_string(object, "message"));
    finding->before = strcmp(sv_json_get_string(object, "side"), "before") == 0;
    finding->test = sv_strdup(sv_json_get_text(object, "test"));
    finding->more = count_at(object, "more");
    return true;
}

static bool read_check(const cJSON *object, sv_report *report)
{
    size_t result = index_of(sv_json_get_string(object, "result"), sv_result_names, SV_RESULTS);
    if (result == SV_RESULTS)
        return false;
    *SV_APPEND(report->checks, report->check_count) = (sv_check_result){
        .name = sv_strdup(sv_json_get_string(object, "name")),
        .command = sv_strdup(sv_json_get_string(object, "command")),
        .result = (sv_result)result,
        .exit_code = count_at(object, "exitCode"),
        .time_ms = count_at(object, "timeMs"),
        .passed = count_at(object, "passed"),
        .failed = count_at(object, "failed"),
        .skipped = count_at(object, "skipped"),
        .output = sv_strdup(sv_json_get_string(object, "output")),
        .reused = sv_json_get_bool(object, "reused"),
    };
    return true;
}

static bool read_citation(const cJSON *object, sv_report *report)
{

    sv_report_cite(report, sv_json_get_string(object, "kind"),
                   sv_json_get_string(object, "reference"),
                   sv_time_parse(sv_json_get_string(object, "time")),
                   sv_json_get_string(object, "summary"), sv_json_get_string(object, "likeness"));
    return true;
}

static bool read_each(const cJSON *object, const char *key,
                      bool (*read)(const cJSON *, sv_report *), sv_report *report)
{
    const cJSON *array = cJSON_GetObjectItemCaseSensitive(object, key);
    if (!cJSON_IsArray(array))
        return false;
    for (const cJSON *item = array->child; item; item = item->next)
        if (!read(item, report))
            return false;
    return true;
}

static bool read_strength(const cJSON *item, sv_report *report)
{
    if (!cJSON_IsString(item))
        return false;
    sv_strings_add(&report->strengths, item->valuestring);
    return true;
}

static bool read_off(const cJSON *item, sv_report *report)
{
    if (!cJSON_IsString(item))
        return false;
    sv_strings_add(&report->off, item->valuestring);
    return true;
}

int sv_report_from_json(const cJSON *object, sv_report *report, sv_error *err)
{
    const cJSON *feedback = cJSON_GetObjectItemCaseSensitive(object, "feedback");
    if (!read_each(object, "findings", read_finding, report) ||
        !read_each(object, "checks", read_check, report) ||
        !read_each(object, "earlierWork", read_citation, report) ||
        !read_each(object, "rulesOff", read_off, report) ||
        !read_each(feedback, "strengths", read_strength, report))
        return sv_error_set(err, SV_EXIT_FAILED, "the report is malformed");

    sv_report_finish(report);
    if (sv_json_get_number(object, "score", -1) != report->score)
        return sv_error_set(err, SV_EXIT_FAILED,
                            "the report's score does not follow from its findings");
    return 0;
}
