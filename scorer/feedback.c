#include "scorer/feedback.h"

#include <math.h>
#include <string.h>

#define MAX_ITEMS 10

static const struct {
    const char *key;
    unsigned components;
} aspects[] = {
    {"correctness", 1U << SV_COMPONENT_SYNTAX | 1U << SV_COMPONENT_TESTS},
    {"efficiency", 1U << SV_COMPONENT_PERFORMANCE},
    {"readability", 1U << SV_COMPONENT_PATTERNS},
    {"bestPractices", 1U << SV_COMPONENT_MEMORY | 1U << SV_COMPONENT_RISK},
};

/* A cap costs no points, but must show in its aspect all the same. */
static double limit_of_cap(int cap)
{
    if (cap == SV_CAP_NONE)
        return 1;
    if (cap > SV_CAP_SANDBOX)
        return 0.8;
    return cap > SV_CAP_BLOCKED ? 0.4 : 0.1;
}

static double rate(const sv_report *report, unsigned components)
{
    int earned = 0;
    int possible = 0;
    for (size_t i = 0; i < SV_COMPONENTS; i++) {
        if (components & 1U << i) {
            earned += report->components[i];
            possible += sv_components[i].points;
        }
    }
    double rating = round(100.0 * earned / SV_MAX(possible, 1)) / 100;
    for (size_t i = 0; i < report->finding_count; i++)
        if (components & 1U << report->findings[i].component)
            rating = fmin(rating, limit_of_cap(report->findings[i].cap));
    return rating;
}

static bool counts_against(const sv_finding *finding)
{
    return finding->deduction > 0 || finding->cap != SV_CAP_NONE;
}

static char *describe(const sv_finding *finding)
{
    if (!finding->path)
        return sv_strdup(finding->message);
    if (finding->line == 0)
        return sv_format("%s: %s", finding->path, finding->message);
    return sv_format("%s:%d: %s", finding->path, finding->line, finding->message);
}

static void add_list(cJSON *object, const char *key, const sv_strings *list)
{
    cJSON *array = cJSON_AddArrayToObject(object, key);
    for (size_t i = 0; i < list->count; i++)
        cJSON_AddItemToArray(array, sv_json_text(list->items[i]));
}

static char *summarize(const sv_report *report, const sv_strings *weaknesses)
{
    const char *level = sv_level_of(report->score)->name;
    if (weaknesses->count == 0)
        return sv_format("Scored %d (%s), with nothing to mend.", report->score, level);
    return sv_format("Scored %d (%s). %s: %s", report->score, level,
                     sv_report_deciding(report) ? "Held there by" : "Most was lost to",
                     weaknesses->items[0]);
}

static char *next_step(const sv_report *report, const sv_strings *suggestions)
{
    if (suggestions->count == 0)
        return sv_strdup("");
    const char *first = suggestions->items[0];
    if (report->score > SV_CAP_REVIEW)
        return sv_format("Optionally, %s.", first);
    if (report->score >= SV_SCORE_REVIEWABLE)
        return sv_format("A person can approve it as it is. Otherwise, %s.", first);
    return sv_format("First %s, then submit again.", first);
}

cJSON *sv_feedback_make(const sv_report *report)
{
    SV_AUTO(sv_strings) weaknesses = {0};
    SV_AUTO(sv_strings) suggestions = {0};
    for (size_t i = 0; i < report->finding_count && weaknesses.count < MAX_ITEMS; i++) {
        const sv_finding *finding = &report->findings[i];
        if (!counts_against(finding))
            continue;
        sv_strings_take(&weaknesses, describe(finding));
        if (*finding->suggestion && !sv_strings_contain(&suggestions, finding->suggestion))
            sv_strings_add(&suggestions, finding->suggestion);
    }
    SV_AUTO_FREE char *message = summarize(report, &weaknesses);
    SV_AUTO_FREE char *follow_up = next_step(report, &suggestions);

    cJSON *feedback = cJSON_CreateObject();
    cJSON_AddNumberToObject(feedback, "overall", report->score / 100.0);
    for (size_t i = 0; i < SV_COUNT(aspects); i++)
        cJSON_AddNumberToObject(feedback, aspects[i].key, rate(report, aspects[i].components));
    add_list(feedback, "strengths", &report->strengths);
    add_list(feedback, "weaknesses", &weaknesses);
    add_list(feedback, "suggestions", &suggestions);
    sv_json_add_text(feedback, "message", message);
    sv_json_add_text(feedback, "followUp", follow_up);
    return feedback;
}
