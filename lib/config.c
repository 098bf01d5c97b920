#include "lib/config.h"

#define PCRE2_CODE_UNIT_WIDTH 8
#include <pcre2.h>

#include "lib/file.h"
#include "lib/settings.h"

#define MAX_RULES 512
#define DEFAULT_BUDGET_MIB 256
#define MAX_BUDGET_MIB (1 << 24)

const char *const sv_check_names[SV_CHECK_KINDS] = {
    "setup", "build", "unit", "integration", "lint", "types", "benchmark",
};

/* These run code outside a jail or widen one, so a cloned project must not be able to set them. */
#define USER_ONLY "reaches outside the jail, so a project cannot set it"
#define MOVE_IT "move it to your own ~/.config/sentvibe/config.json"

static const sv_settings_stray strays[] = {
    {"reviewer", USER_ONLY, "remove it from this file; if you wrote it, " MOVE_IT},
    {"onVerdict", USER_ONLY, "remove it from this file; if you wrote it, " MOVE_IT},
    {"allowWrite", USER_ONLY, "remove it from this file; if you wrote it, " MOVE_IT},
    {"allowRead", USER_ONLY, "remove it from this file; if you wrote it, " MOVE_IT},
    {0},
};

static int read_threshold(sv_settings *in, const cJSON *value, void *field)
{
    return sv_settings_read_number(in, value, SV_THRESHOLD_MIN, 100, field);
}

static int read_budget(sv_settings *in, const cJSON *value, void *field)
{
    return sv_settings_read_number(in, value, 0, MAX_BUDGET_MIB, field);
}

static int read_bool(sv_settings *in, const cJSON *value, void *field)
{
    if (!cJSON_IsBool(value))
        return sv_settings_fault(in, value, "\"%s\" must be true or false, without quotes",
                                 value->string);
    *(bool *)field = cJSON_IsTrue(value);
    return 0;
}

static int read_regex(sv_settings *in, const cJSON *value, void *field)
{
    if (!sv_settings_is_text(value))
        return sv_settings_fault(in, value, "\"%s\" must be a regular expression, in quotes",
                                 value->string);
    int code;
    PCRE2_SIZE offset;
    pcre2_code *regex = pcre2_compile((PCRE2_SPTR)value->valuestring, PCRE2_ZERO_TERMINATED, 0,
                                      &code, &offset, NULL);
    if (!regex) {
        PCRE2_UCHAR cause[256];
        pcre2_get_error_message(code, cause, sizeof cause);
        return sv_settings_fault(in, value, "\"%s\" is not a valid pattern: %s", value->string,
                                 cause);
    }
    pcre2_code_free(regex);
    *(char **)field = sv_strdup(value->valuestring);
    return 0;
}

static int read_patterns(sv_settings *in, const cJSON *value, void *field)
{
    bool valid = cJSON_IsArray(value);
    for (const cJSON *item = value->child; valid && item; item = item->next) {
        valid = sv_settings_is_text(item);
        if (valid)
            sv_patterns_add(field, item->valuestring);
    }
    return valid ? 0
                 : sv_settings_fault(in, value,
                                     "\"%s\" must be a list of patterns, such as [\"secrets/**\"]",
                                     value->string);
}

static int read_check(sv_settings *in, const cJSON *value, void *field)
{
    static const sv_settings_key rows[] = {
        {"command", sv_settings_read_command, offsetof(sv_check_config, command)},
        {"timeoutSeconds", sv_settings_read_timeout, offsetof(sv_check_config, timeout_seconds)},
        {"passPattern", read_regex, offsetof(sv_check_config, pass_pattern)},
    };
    sv_check_config *check = field;
    check->named = true;
    return sv_settings_read_program(in, value, rows, SV_COUNT(rows), check);
}

static int read_checks(sv_settings *in, const cJSON *value, void *field)
{
    sv_settings_key rows[SV_CHECK_KINDS];
    for (size_t kind = 0; kind < SV_CHECK_KINDS; kind++)
        rows[kind] =
            (sv_settings_key){sv_check_names[kind], read_check, kind * sizeof(sv_check_config)};
    return sv_settings_read_object(in, value, rows, SV_CHECK_KINDS, field);
}

static int read_rules(sv_settings *in, const cJSON *value, void *field)
{
    sv_rule_switches *rules = field;
    if (!cJSON_IsObject(value))
        return sv_settings_fault(in, value,
                                 "\"rules\" must be an object, such as {\"naming\": false}");
    for (const cJSON *member = value->child; member; member = member->next) {
        if (cJSON_GetObjectItemCaseSensitive(value, member->string) != member)
            return sv_settings_fault(in, member, "\"%s\" is given twice", member->string);
        if (rules->count == MAX_RULES)
            return sv_settings_fault(in, member, "\"rules\" names more rules than there are");
        sv_rule_switch *rule = SV_APPEND(rules->items, rules->count);
        rule->name = sv_strdup(member->string);
        rule->line = sv_settings_line(in, member);
        if (read_bool(in, member, &rule->enabled) < 0)
            return -1;
    }
    return 0;
}

static const sv_settings_key config_rows[] = {
    {"threshold", read_threshold, offsetof(sv_config, threshold)},
    {"autoPromote", read_bool, offsetof(sv_config, auto_promote)},
    {"checks", read_checks, offsetof(sv_config, checks)},
    {"alwaysReview", read_patterns, offsetof(sv_config, always_review)},
    {"denyWrite", read_patterns, offsetof(sv_config, deny_write)},
    {"denyRead", read_patterns, offsetof(sv_config, deny_read)},
    {"rules", read_rules, offsetof(sv_config, rules)},
    {"historyBudgetMiB", read_budget, offsetof(sv_config, history_budget_mib)},
};

int sv_config_load(int project, sv_config *config, sv_error *err)
{
    *config = (sv_config){.threshold = SV_THRESHOLD_MIN,
                          .auto_promote = true,
                          .history_budget_mib = DEFAULT_BUDGET_MIB};
    SV_AUTO(sv_settings) in = {.name = SV_CONFIG_PATH, .strays = strays, .err = err};
    int outcome = sv_file_read(project, SV_CONFIG_PATH, SV_SETTINGS_MAX_SIZE, &in.text);
    config->hash = sv_hash_bytes(in.text.data, in.text.size);
    return sv_settings_read(&in, outcome, config_rows, SV_COUNT(config_rows), config);
}

void sv_config_free(sv_config *config)
{
    for (size_t kind = 0; kind < SV_CHECK_KINDS; kind++) {
        free(config->checks[kind].command);
        free(config->checks[kind].pass_pattern);
    }
    sv_patterns_free(&config->always_review);
    sv_patterns_free(&config->deny_write);
    sv_patterns_free(&config->deny_read);
    for (size_t i = 0; i < config->rules.count; i++)
        free(config->rules.items[i].name);
    free(config->rules.items);
    *config = (sv_config){0};
}
