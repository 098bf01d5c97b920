/* From each commit's verdicts to the figures. */
#include <string.h>

#include "gate/calibrate/calibrate.h"
#include "gate/calibrate/versions.h"
#include "lib/config.h"
#include "lib/table.h"
#include "scorer/report.h"

static bool says(const cJSON *object, const char *key, const char *text)
{
    return strcmp(sv_json_get_text(object, key) ?: "", text) == 0;
}

static void add(cJSON *object, const char *key, double amount)
{
    cJSON *number = cJSON_GetObjectItemCaseSensitive(object, key);
    if (number)
        cJSON_SetNumberHelper(number, number->valuedouble + amount);
    else
        cJSON_AddNumberToObject(object, key, amount);
}

/* A figure is "count" out of "of". */
static cJSON *figure(cJSON *parent, const char *key)
{
    cJSON *object = cJSON_GetObjectItemCaseSensitive(parent, key);
    if (!object) {
        object = cJSON_AddObjectToObject(parent, key);
        add(object, "count", 0);
        add(object, "of", 0);
    }
    return object;
}

static void tally(cJSON *parent, const char *key, bool eligible, bool counts)
{
    cJSON *object = figure(parent, key);
    add(object, "of", eligible);
    add(object, "count", eligible && counts);
}

static bool is_scored(const cJSON *version)
{
    return sv_json_get_number(version, "score", -1) >= 0;
}

static bool lands(const cJSON *version)
{
    return sv_json_get_number(version, "score", 0) >= SV_THRESHOLD_MIN;
}

static void tally_variant(cJSON *summary, const cJSON *variant)
{
    bool broken = sv_json_get_bool(variant, "broken");
    if (!is_scored(variant))
        return;
    tally(summary, "brokenReaching95", broken, lands(variant));
    tally(summary, "missedMutationsReaching95", says(variant, "kind", SV_KIND_MISSED),
          lands(variant));
    tally(summary, "withdrawnReaching95", says(variant, "kind", SV_KIND_WITHDRAWN), lands(variant));
    if (broken)
        tally(cJSON_GetObjectItem(summary, "brokenByKind"), sv_json_get_text(variant, "kind"), true,
              lands(variant));
}

static cJSON *rule_row(cJSON *rules, const char *name)
{
    cJSON *row;
    cJSON_ArrayForEach(row, rules)
    {
        if (says(row, "rule", name))
            return row;
    }
    row = sv_json_append_object(rules);
    sv_json_add_text(row, "rule", name);
    add(row, "held", 0);
    add(row, "cost", 0);
    add(row, "points", 0);
    return row;
}

/* A rule counts once for each commit that it held, and once for each that it cost points. */
static void tally_rules(cJSON *rules, const cJSON *commit)
{
    SV_AUTO(sv_map) held = {0};
    SV_AUTO(sv_map) cost = {0};
    const cJSON *finding;
    cJSON_ArrayForEach(finding, cJSON_GetObjectItem(commit, "findings"))
    {
        const char *name = sv_json_get_text(finding, "rule");
        bool caps = sv_json_get_number(finding, "cap", 0) > 0;
        double points = sv_json_get_number(finding, "deduction", 0);
        if (!name || (!caps && points <= 0))
            continue;
        cJSON *row = rule_row(rules, name);
        add(row, "held", caps && !sv_map_insert(&held, name)->count++);
        add(row, "cost", points > 0 && !sv_map_insert(&cost, name)->count++);
        add(row, "points", points);
    }
}

static double weight(const cJSON *row)
{
    return SV_MAX(sv_json_get_number(row, "held", 0), sv_json_get_number(row, "cost", 0));
}

static void move_by_weight(cJSON *from, cJSON *to)
{
    while (from->child) {
        cJSON *most = from->child;
        for (cJSON *row = most->next; row; row = row->next)
            if (weight(row) > weight(most))
                most = row;
        cJSON_AddItemToArray(to, cJSON_DetachItemViaPointer(from, most));
    }
}

cJSON *sv_calibration_summarize(const cJSON *commits)
{
    cJSON *summary = cJSON_CreateObject();
    SV_AUTO_JSON cJSON *rules = cJSON_CreateArray();
    figure(summary, "brokenReaching95");
    cJSON *kinds = cJSON_AddObjectToObject(summary, "brokenByKind");
    for (size_t i = 0; i < SV_BROKEN_KINDS; i++)
        figure(kinds, sv_broken_kinds[i]);
    figure(summary, "missedMutationsReaching95");
    figure(summary, "withdrawnReaching95");

    const cJSON *commit;
    cJSON_ArrayForEach(commit, commits)
    {
        bool scored = is_scored(commit);
        bool passing = says(commit, "tests", "accepted");
        tally(summary, "passingUnder70", scored && passing,
              sv_json_get_number(commit, "score", 0) < SV_SCORE_REVIEWABLE);
        tally(summary, "sourceReaching95", scored && says(commit, "kind", "source"), lands(commit));
        tally(summary, "proseReaching95", scored && says(commit, "kind", "prose"), lands(commit));
        tally(summary, "withoutPassingTests", scored, !passing);
        tally(summary, "errors", true, cJSON_HasObjectItem(commit, "error"));
        tally_rules(rules, commit);
        const cJSON *variant;
        cJSON_ArrayForEach(variant, cJSON_GetObjectItem(commit, "variants"))
        {
            tally_variant(summary, variant);
        }
    }
    move_by_weight(rules, cJSON_AddArrayToObject(summary, "rules"));
    return summary;
}
