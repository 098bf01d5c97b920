#include "cli/command.h"
#include "cli/flow.h"
#include "gate/guide/guide.h"

static void print_item(const char *text)
{
    sv_flow flow = sv_flow_start(stdout, SV_PLAIN, "  - ");
    sv_flow_words(&flow, SV_PLAIN, "%s", text);
    sv_print_newline(stdout);
}

static void print_text(const cJSON *text)
{
    print_item(text->valuestring);
}

static void print_check(const cJSON *check)
{
    sv_print_line(stdout, SV_PLAIN, "  %-12s %s", sv_json_get_text(check, "name"),
                  sv_json_get_text(check, "command"));
}

static void print_decision(const cJSON *decision)
{
    static const char *const conditions[] = {"forbid", "require", "in"};
    print_item(sv_json_get_text(decision, "text"));
    for (size_t i = 0; i < SV_COUNT(conditions); i++) {
        const char *value = sv_json_get_text(decision, conditions[i]);
        if (value)
            sv_print_line(stdout, SV_FAINT, "    %-8s %s", conditions[i], value);
    }
}

static const struct {
    const char *key;
    const char *heading;
    void (*print)(const cJSON *item);
} sections[] = {
    {"checks", "Checks", print_check},
    {"conventions", "Conventions", print_text},
    {"decisions", "Decisions", print_decision},
    {"alwaysReview", "Always reviewed by a person", print_text},
    {"denyWrite", "Cannot be written", print_text},
    {"denyRead", "Cannot be read", print_text},
    {"howToSubmit", "How to submit", print_text},
};

static int guidance(sv_call *call, sv_error *err)
{
    SV_AUTO_JSON cJSON *json = NULL;
    if (sv_guide_describe(&call->gate, &json, err) < 0)
        return -1;
    if (call->json) {
        sv_print_json(SV_STEAL(json));
        return SV_EXIT_YES;
    }
    for (size_t i = 0; i < SV_COUNT(sections); i++) {
        const cJSON *items = cJSON_GetObjectItem(json, sections[i].key);
        if (items->child)
            sv_print_line(stdout, SV_BOLD, "%s", sections[i].heading);
        for (const cJSON *item = items->child; item; item = item->next)
            sections[i].print(item);
    }
    return SV_EXIT_YES;
}

const sv_command sv_command_guidance = {
    .name = "guidance",
    .summary = "say what the project asks of a change",
    .usage = "",
    .description = "Print what an agent should know before it edits: the project's checks, the "
                   "conventions that its code shows, its recorded decisions, its guarded and "
                   "always-reviewed paths, and how to submit.",
    .run = guidance,
};
