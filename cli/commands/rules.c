#include <string.h>

#include "cli/command.h"
#include "cli/flow.h"
#include "cli/scorecard.h"
#include "scorer/catalog.h"

#define FIELD "  %-10s "

static bool is_off(const sv_strings *off, const sv_rule *rule)
{
    return sv_strings_contain(off, rule->name);
}

static void describe(const sv_rule *rule, const sv_strings *off, cJSON *object)
{
    sv_json_add_text(object, "name", rule->name);
    sv_json_add_text(object, "component", sv_components[rule->component].name);
    cJSON_AddNumberToObject(object, "deduction", rule->deduction);
    sv_json_add_optional(object, "cap", rule->cap != 0, rule->cap);
    cJSON_AddBoolToObject(object, "optional", rule->optional);
    cJSON_AddBoolToObject(object, "off", is_off(off, rule));
    sv_json_add_text(object, "summary", rule->summary);
    sv_json_add_text(object, "suggestion", rule->suggestion);
}

static void print_row(const sv_rule *rule, const sv_strings *off, int width)
{
    SV_AUTO_FREE char *points = rule->deduction ? sv_format("%d", rule->deduction) : sv_strdup("-");
    SV_AUTO_FREE char *cap = rule->cap ? sv_format("%d", rule->cap) : sv_strdup("-");
    sv_print(stdout, SV_PLAIN, "%-*s  %-11s  %6s  %3s", width, rule->name,
             sv_component_label(rule->component), points, cap);
    if (rule->optional)
        sv_print(stdout, is_off(off, rule) ? SV_WARN : SV_FAINT, "  optional%s",
                 is_off(off, rule) ? ", switched off" : "");
    sv_print_newline(stdout);
}

static void print_table(const sv_strings *off)
{
    int width = 0;
    for (size_t i = 0; sv_catalog_at(i); i++)
        width = SV_MAX(width, (int)strlen(sv_catalog_at(i)->name));
    sv_print_line(stdout, SV_BOLD, "%-*s  %-11s  %6s  %3s", width, "RULE", "COMPONENT", "POINTS",
                  "CAP");
    for (sv_component component = 0; component < SV_COMPONENTS; component++)
        for (size_t i = 0; sv_catalog_at(i); i++)
            if (sv_catalog_at(i)->component == component)
                print_row(sv_catalog_at(i), off, width);
}

static void print_field(const char *label, const char *text)
{
    sv_flow flow = sv_flow_start(stdout, SV_FAINT, FIELD, label);
    sv_flow_words(&flow, SV_PLAIN, "%s", text);
    sv_print_newline(stdout);
}

static void print_rule(const sv_rule *rule, const sv_strings *off)
{
    SV_AUTO(sv_buf) cost = {0};
    sv_buf_add_text(&cost, sv_component_label(rule->component));
    if (rule->deduction)
        sv_buf_printf(&cost, ", %d point%s", rule->deduction, sv_plural((uint64_t)rule->deduction));
    if (rule->cap)
        sv_buf_printf(&cost, ", cap %d", rule->cap);
    SV_AUTO_FREE char *how =
        sv_format("on; \"rules\": {\"%s\": false} in " SV_CONFIG_PATH " turns it off", rule->name);
    sv_print_line(stdout, SV_BOLD, "%s", rule->name);
    print_field("fires when", rule->summary);
    print_field("counts in", sv_buf_text(&cost));
    print_field("remedy", rule->suggestion);
    print_field("state", !rule->optional     ? "always on"
                         : is_off(off, rule) ? "switched off in " SV_CONFIG_PATH
                                             : how);
}

static int rules(sv_call *call, sv_error *err)
{
    SV_AUTO(sv_config) config = {0};
    SV_AUTO(sv_strings) off = {0};
    const sv_rule *only = NULL;
    if ((call->operands.count && sv_catalog_look_up(call->operands.items[0], &only, err) < 0) ||
        sv_config_load(call->project.fd, &config, err) < 0)
        return -1;
    /* Other commands send people here to mend "rules", so a fault there must not hide the list. */
    int checked = sv_catalog_check(&config, err);
    for (size_t i = 0; checked == 0 && i < config.rules.count; i++)
        if (!config.rules.items[i].enabled)
            sv_strings_add(&off, config.rules.items[i].name);

    if (call->json && checked == 0) {
        cJSON *json = cJSON_CreateObject();
        cJSON *list = cJSON_AddArrayToObject(json, "rules");
        for (size_t i = 0; sv_catalog_at(i); i++)
            if (!only || only == sv_catalog_at(i))
                describe(sv_catalog_at(i), &off, sv_json_append_object(list));
        sv_print_json(json);
    } else if (!call->json && only) {
        print_rule(only, &off);
    } else if (!call->json) {
        print_table(&off);
    }
    return checked < 0 ? -1 : SV_EXIT_YES;
}

const sv_command sv_command_rules = {
    .name = "rules",
    .summary = "list the scorer's rules, or explain one",
    .usage = "[NAME]",
    .description = "List every rule with its points and its cap, and mark those that the project "
                   "may switch off, or has. With NAME, say when that rule fires and what mends it. "
                   "Some rules work out their points for each finding; those say so when named.",
    .max_operands = 1,
    .needs = SV_NEEDS_PROJECT,
    .run = rules,
};
