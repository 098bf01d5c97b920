#include "scorer/catalog.h"

#include <string.h>

#include "lib/text.h"
#include "scorer/checks/catalog.h"
#include "scorer/evidence/catalog.h"
#include "scorer/memory/catalog.h"
#include "scorer/reviewer/catalog.h"
#include "scorer/rules/catalog.h"

static const sv_catalog *const catalogs[] = {
    &sv_rules_catalog,  &sv_evidence_catalog, &sv_checks_catalog,
    &sv_memory_catalog, &sv_reviewer_catalog,
};

const sv_rule *sv_catalog_at(size_t index)
{
    for (size_t i = 0; i < SV_COUNT(catalogs); i++) {
        if (index < catalogs[i]->count)
            return &catalogs[i]->rules[index];
        index -= catalogs[i]->count;
    }
    return NULL;
}

const sv_rule *sv_catalog_find(const char *name)
{
    const sv_rule *rule = sv_catalog_at(0);
    for (size_t i = 1; rule && strcmp(rule->name, name) != 0; i++)
        rule = sv_catalog_at(i);
    return rule;
}

int sv_catalog_look_up(const char *name, const sv_rule **rule, sv_error *err)
{
    *rule = sv_catalog_find(name);
    if (*rule)
        return 0;
    SV_AUTO(sv_strings) known = {0};
    for (const sv_rule *next; (next = sv_catalog_at(known.count));)
        sv_strings_add(&known, next->name);
    const char *nearest = sv_text_nearest(name, (const char *const *)known.items, known.count);
    sv_error_set(err, SV_EXIT_USAGE, "there is no rule \"%s\"", name);
    if (nearest)
        sv_error_remedy(err, "did you mean \"%s\"?", nearest);
    else
        sv_error_remedy(err, "`sentvibe rules` lists them");
    return -1;
}

static int check_switch(const sv_rule_switch *setting, sv_error *err)
{
    static const char *const reasons[SV_SEVERITIES] = {
        [SV_SEVERITY_ERROR] = "it shows that a change is broken or dangerous",
        [SV_SEVERITY_REVIEW] = "it keeps a change that nothing vouches for from landing unseen",
        [SV_SEVERITY_MINOR] = "it reports what was measured",
        [SV_SEVERITY_NOTE] = "it reports what was or was not measured",
    };
    const sv_rule *rule;
    if (sv_catalog_look_up(setting->name, &rule, err) < 0)
        return -1;
    if (setting->enabled || rule->optional)
        return 0;
    sv_error_set(err, SV_EXIT_USAGE, "\"%s\" cannot be switched off: %s", rule->name,
                 reasons[sv_rule_severity(rule)]);
    return sv_error_remedy(err, "only a heuristic can, and `sentvibe rules` marks those optional");
}

int sv_catalog_check(const sv_config *config, sv_error *err)
{
    for (size_t i = 0; i < config->rules.count; i++)
        if (check_switch(&config->rules.items[i], err) < 0)
            return sv_error_context(err, SV_CONFIG_PATH ":%d", config->rules.items[i].line);
    return 0;
}

int sv_catalog_switch_off(const sv_config *config, sv_report *report, sv_error *err)
{
    if (sv_catalog_check(config, err) < 0)
        return -1;
    for (size_t i = 0; i < config->rules.count; i++)
        if (!config->rules.items[i].enabled)
            sv_strings_add(&report->off, config->rules.items[i].name);
    return 0;
}

static sv_severity severity_of(int cap, bool costs)
{
    if (cap != SV_CAP_NONE)
        return cap < SV_SCORE_REVIEWABLE ? SV_SEVERITY_ERROR : SV_SEVERITY_REVIEW;
    return costs ? SV_SEVERITY_MINOR : SV_SEVERITY_NOTE;
}

sv_severity sv_rule_severity(const sv_rule *rule)
{
    return severity_of(rule->cap, rule->deduction > 0);
}

sv_severity sv_finding_severity(const sv_finding *finding)
{
    const sv_rule *rule = sv_catalog_find(finding->rule);
    return severity_of(finding->cap, finding->deduction > 0 || (rule && rule->deduction > 0));
}
