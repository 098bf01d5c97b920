#include "gate/reviewer/answer.h"

#include <limits.h>
#include <string.h>

#include "lib/path.h"
#include "lib/text.h"
#include "scorer/reviewer/catalog.h"

#define MAX_FINDINGS 20 /* of each severity, so that many notes crowd out no objection */
#define MAX_REMARKS 5
#define MAX_TEXT 600
#define MAX_QUOTED 60

static const cJSON *member(const cJSON *object, const char *key)
{
    const cJSON *value = cJSON_GetObjectItemCaseSensitive(object, key);
    return cJSON_IsNull(value) ? NULL : value;
}

static int nonsense(sv_error *err, const char *why)
{
    return sv_error_set(err, SV_EXIT_FAILED, "gave no valid answer: %s", why);
}

int sv_answer_parse(const sv_buf *text, cJSON **answer, sv_error *err)
{
    const char *data = sv_buf_text(text);
    SV_AUTO_JSON cJSON *json =
        strlen(data) == text->size ? cJSON_ParseWithOpts(data, NULL, true) : NULL;
    if (!data[strspn(data, " \t\r\n")] && !json)
        return nonsense(err, "it wrote nothing");
    if (!cJSON_IsObject(json)) {
        SV_AUTO_FREE char *why = sv_format("what it wrote is not one JSON object: %.*s",
                                           (int)SV_MIN(strcspn(data, "\n"), MAX_QUOTED), data);
        return nonsense(err, why);
    }
    if (member(json, "version") && sv_json_get_number(json, "version", 0) != SV_REVIEWER_VERSION)
        return nonsense(err, "\"version\" must be 1");
    *answer = SV_STEAL(json);
    return 0;
}

/* A string cut to size, without the full stop that reports leave out. NULL if blank or no string.
 */
static char *text_of(const cJSON *value)
{
    const char *text = cJSON_GetStringValue(value) ?: "";
    text += strspn(text, " \t\r\n");
    size_t size = strnlen(text, MAX_TEXT);
    bool cut = text[size];
    size = sv_text_char_start(text, size);
    while (size && strchr(" \t\r\n.", text[size - 1]))
        size--;
    return size ? sv_format("%.*s%s", (int)size, text, cut ? "..." : "") : NULL;
}

/* A severity that is missing or unknown might be a grave one. */
static sv_reviewer_rule rule_of(const cJSON *finding)
{
    const char *severity = sv_json_get_string(finding, "severity");
    if (strcmp(severity, "note") == 0)
        return SV_REVIEWER_NOTE;
    return strcmp(severity, "minor") == 0 ? SV_REVIEWER_CONCERN : SV_REVIEWER_OBJECTION;
}

static int read_findings(const cJSON *findings, sv_report *opinion, sv_error *err)
{
    size_t counts[SV_REVIEWER_RULES] = {0};
    for (const cJSON *item = findings->child; item; item = item->next) {
        SV_AUTO_FREE char *message = text_of(member(item, "message"));
        SV_AUTO_FREE char *suggestion = text_of(member(item, "suggestion"));
        if (!message)
            return nonsense(err, "each finding must be an object with a \"message\"");
        sv_reviewer_rule rule = rule_of(item);
        if (counts[rule]++ >= MAX_FINDINGS)
            continue;
        SV_AUTO_FREE char *path = sv_json_get_path(item, "path");
        bool placed = path && *path && strlen(path) < PATH_MAX && sv_path_valid(path);
        double line = sv_json_get_number(item, "line", 0);
        sv_finding *finding =
            sv_report_add(opinion, &sv_reviewer_rules[rule], placed ? path : NULL,
                          placed && line >= 1 && line <= INT_MAX ? (int)line : 0, "%s", message);
        if (suggestion)
            sv_finding_suggest(finding, "%s", suggestion);
    }
    return 0;
}

static void read_feedback(const cJSON *feedback, sv_report *opinion)
{
    const cJSON *strengths = member(feedback, "strengths");
    const cJSON *suggestions = member(feedback, "suggestions");
    for (int i = 0; i < MAX_REMARKS; i++) {
        SV_AUTO_FREE char *strength = text_of(cJSON_GetArrayItem(strengths, i));
        SV_AUTO_FREE char *suggestion = text_of(cJSON_GetArrayItem(suggestions, i));
        if (strength)
            sv_report_praise(opinion, "Reviewer: %s.", strength);
        if (suggestion)
            sv_finding_suggest(sv_report_add(opinion, &sv_reviewer_rules[SV_REVIEWER_NOTE], NULL, 0,
                                             "the reviewer has a suggestion"),
                               "%s", suggestion);
    }
}

/* The summary goes with the gravest thing that the answer says of the change as a whole. */
static void read_summary(const cJSON *answer, double score, sv_report *opinion)
{
    SV_AUTO_FREE char *summary = text_of(member(member(answer, "feedback"), "message"));
    SV_AUTO_FREE char *because = summary ? sv_format(": %s", summary) : sv_strdup("");
    bool asks = sv_json_get_bool(answer, "askReview");
    if (score < 100) {
        int given = (int)SV_MAX(score, 0);
        sv_report_add(opinion, &sv_reviewer_rules[SV_REVIEWER_SCORE], NULL, 0,
                      "the reviewer gives it %d%s", given, asks ? "" : because)
            ->cap = SV_MAX(given, SV_SCORE_REVIEWABLE);
    }
    if (asks)
        sv_report_add(opinion, &sv_reviewer_rules[SV_REVIEWER_OBJECTION], NULL, 0,
                      "the reviewer asks for a person%s", because);
    else if (summary && score >= 100)
        sv_report_add(opinion, &sv_reviewer_rules[SV_REVIEWER_NOTE], NULL, 0, "%s", summary);
}

int sv_answer_read_review(const cJSON *answer, sv_report *opinion, sv_error *err)
{
    const cJSON *findings = member(answer, "findings");
    const cJSON *score = member(answer, "score");
    const cJSON *asks = member(answer, "askReview");
    /* Without this, any JSON at all would be consent, such as a server's error. */
    if (!cJSON_IsArray(findings))
        return nonsense(err, "\"findings\" must be a list, if only an empty one");
    if (score && !(cJSON_IsNumber(score) && score->valuedouble <= 100))
        return nonsense(err, "\"score\" must be a number from 0 to 100");
    if (asks && !cJSON_IsBool(asks))
        return nonsense(err, "\"askReview\" must be true or false");
    if (read_findings(findings, opinion, err) < 0)
        return -1;
    read_summary(answer, score ? score->valuedouble : 100, opinion);
    read_feedback(member(answer, "feedback"), opinion);
    sv_report_finish(opinion);
    return 0;
}

int sv_answer_read_intent(const cJSON *answer, sv_reviewer_intent *intent, sv_error *err)
{
    static const char *const names[] = {"write_code", "review_code", "other"};
    const char *name = sv_json_get_string(answer, "intent");
    double confidence = sv_json_get_number(answer, "confidence", -1);
    if (!(confidence >= 0 && confidence <= 1))
        return nonsense(err, "\"confidence\" must be a number from 0 to 1");
    for (size_t i = 0; i < SV_COUNT(names); i++) {
        if (strcmp(name, names[i]) == 0) {
            *intent = (sv_reviewer_intent){names[i], confidence};
            return 0;
        }
    }
    return nonsense(err, "\"intent\" must be write_code, review_code or other");
}

void sv_answer_apply(const sv_report *opinion, sv_report *report)
{
    int spare = SV_MAX(report->sum - SV_SCORE_REVIEWABLE, 0);
    for (size_t i = 0; i < opinion->finding_count; i++) {
        const sv_finding *finding = &opinion->findings[i];
        const sv_rule rule = {
            .name = finding->rule,
            .component = finding->component,
            .deduction = SV_MIN(finding->deduction, spare),
            .cap = finding->cap,
            .suggestion = finding->suggestion,
        };
        spare -= rule.deduction;
        sv_report_add(report, &rule, finding->path, finding->line, "%s", finding->message);
    }
    for (size_t i = 0; i < opinion->strengths.count; i++)
        sv_strings_add(&report->strengths, opinion->strengths.items[i]);
    sv_report_finish(report);
}
