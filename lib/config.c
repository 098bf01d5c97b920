#include "lib/config.h"

#define PCRE2_CODE_UNIT_WIDTH 8
#include <errno.h>
#include <pcre2.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "lib/file.h"
#include "lib/json.h"
#include "lib/text.h"

#define MAX_FILE_SIZE (1U << 20)
#define MAX_RULES 512
#define MAX_TIMEOUT_SECONDS 86400
#define DEFAULT_BUDGET_MIB 256
#define MAX_BUDGET_MIB (1 << 24)

const char *const sv_check_names[SV_CHECK_KINDS] = {
    "setup", "build", "unit", "integration", "lint", "types", "benchmark",
};

/* These run code outside a jail or widen one, so a cloned project must not be able to set them. */
static const char *const user_only_keys[] = {"reviewer", "onVerdict", "allowWrite", "allowRead"};

typedef struct {
    sv_buf text;
    cJSON *root;
    sv_error *err;
} reader;

/* One key of an object, and the member of the target structure that it fills. */
typedef struct {
    const char *name;
    int (*read)(reader *in, const cJSON *value, void *field);
    size_t offset;
} key_row;

static int fault(reader *in, const cJSON *where, const char *format, ...) SV_PRINTF(3, 4);

static int fault(reader *in, const cJSON *where, const char *format, ...)
{
    char cause[512];
    va_list args;
    va_start(args, format);
    vsnprintf(cause, sizeof cause, format, args);
    va_end(args);
    sv_error_set(in->err, SV_EXIT_USAGE, "%s:%d: %s", SV_CONFIG_PATH,
                 sv_json_line(in->text.data, in->text.size, in->root, where), cause);
    return sv_error_remedy(in->err, "correct the file; sentvibe(1) lists the keys");
}

static int unknown_key(reader *in, const cJSON *member, const key_row *rows, size_t count)
{
    for (size_t i = 0; i < SV_COUNT(user_only_keys); i++) {
        if (strcmp(member->string, user_only_keys[i]) != 0)
            continue;
        fault(in, member, "\"%s\" reaches outside the jail, so a project cannot set it",
              member->string);
        return sv_error_remedy(in->err, "remove it from this file");
    }
    SV_AUTO_FREE const char **names = sv_realloc(NULL, count, sizeof(char *));
    SV_AUTO(sv_buf) all = {0};
    for (size_t i = 0; i < count; i++) {
        names[i] = rows[i].name;
        sv_buf_printf(&all, "%s%s", i ? ", " : "", names[i]);
    }
    const char *nearest = sv_text_nearest(member->string, names, count);
    if (nearest)
        return fault(in, member, "unknown key \"%s\"; did you mean \"%s\"?", member->string,
                     nearest);
    return fault(in, member, "unknown key \"%s\"; known here are %s", member->string, all.data);
}

static int read_object(reader *in, const cJSON *object, const key_row *rows, size_t count,
                       void *target)
{
    if (!cJSON_IsObject(object))
        return fault(in, object, "%s must be an object, in braces",
                     object->string ? object->string : "the configuration");
    for (const cJSON *member = object->child; member; member = member->next) {
        size_t i = 0;
        while (i < count && strcmp(rows[i].name, member->string) != 0)
            i++;
        if (i == count)
            return unknown_key(in, member, rows, count);
        if (cJSON_GetObjectItemCaseSensitive(object, member->string) != member)
            return fault(in, member, "\"%s\" is given twice", member->string);
        if (rows[i].read(in, member, (char *)target + rows[i].offset) < 0)
            return -1;
    }
    return 0;
}

static int read_number(reader *in, const cJSON *value, int least, int most, int *field)
{
    if (!cJSON_IsNumber(value) || value->valuedouble != value->valueint ||
        value->valueint < least || value->valueint > most)
        return fault(in, value, "\"%s\" must be a whole number from %d to %d", value->string, least,
                     most);
    *field = value->valueint;
    return 0;
}

static int read_threshold(reader *in, const cJSON *value, void *field)
{
    return read_number(in, value, SV_THRESHOLD_MIN, 100, field);
}

static int read_timeout(reader *in, const cJSON *value, void *field)
{
    return read_number(in, value, 1, MAX_TIMEOUT_SECONDS, field);
}

static int read_budget(reader *in, const cJSON *value, void *field)
{
    return read_number(in, value, 0, MAX_BUDGET_MIB, field);
}

static int read_bool(reader *in, const cJSON *value, void *field)
{
    if (!cJSON_IsBool(value))
        return fault(in, value, "\"%s\" must be true or false, without quotes", value->string);
    *(bool *)field = cJSON_IsTrue(value);
    return 0;
}

static bool is_text(const cJSON *value)
{
    return cJSON_IsString(value) && value->valuestring[strspn(value->valuestring, " \t\r\n")];
}

static int read_command(reader *in, const cJSON *value, void *field)
{
    if (!is_text(value) && !cJSON_IsNull(value))
        return fault(in, value, "\"%s\" must be a shell command, or null for none", value->string);
    *(char **)field = sv_strdup(value->valuestring);
    return 0;
}

static int read_regex(reader *in, const cJSON *value, void *field)
{
    if (!is_text(value))
        return fault(in, value, "\"%s\" must be a regular expression, in quotes", value->string);
    int code;
    PCRE2_SIZE offset;
    pcre2_code *regex = pcre2_compile((PCRE2_SPTR)value->valuestring, PCRE2_ZERO_TERMINATED, 0,
                                      &code, &offset, NULL);
    if (!regex) {
        PCRE2_UCHAR cause[256];
        pcre2_get_error_message(code, cause, sizeof cause);
        return fault(in, value, "\"%s\" is not a valid pattern: %s", value->string, cause);
    }
    pcre2_code_free(regex);
    *(char **)field = sv_strdup(value->valuestring);
    return 0;
}

static int read_patterns(reader *in, const cJSON *value, void *field)
{
    bool valid = cJSON_IsArray(value);
    for (const cJSON *item = value->child; valid && item; item = item->next) {
        valid = is_text(item);
        if (valid)
            sv_patterns_add(field, item->valuestring);
    }
    return valid ? 0
                 : fault(in, value, "\"%s\" must be a list of patterns, such as [\"secrets/**\"]",
                         value->string);
}

static int read_check(reader *in, const cJSON *value, void *field)
{
    static const key_row rows[] = {
        {"command", read_command, offsetof(sv_check_config, command)},
        {"timeoutSeconds", read_timeout, offsetof(sv_check_config, timeout_seconds)},
        {"passPattern", read_regex, offsetof(sv_check_config, pass_pattern)},
    };
    sv_check_config *check = field;
    check->named = true;
    if (!cJSON_IsObject(value))
        return read_command(in, value, &check->command);
    if (read_object(in, value, rows, SV_COUNT(rows), check) < 0)
        return -1;
    if (!cJSON_GetObjectItemCaseSensitive(value, "command"))
        return fault(in, value, "\"%s\" needs a \"command\"", value->string);
    return 0;
}

static int read_checks(reader *in, const cJSON *value, void *field)
{
    key_row rows[SV_CHECK_KINDS];
    for (size_t kind = 0; kind < SV_CHECK_KINDS; kind++)
        rows[kind] = (key_row){sv_check_names[kind], read_check, kind * sizeof(sv_check_config)};
    return read_object(in, value, rows, SV_CHECK_KINDS, field);
}

static int read_rules(reader *in, const cJSON *value, void *field)
{
    sv_rule_switches *rules = field;
    if (!cJSON_IsObject(value))
        return fault(in, value, "\"rules\" must be an object, such as {\"naming\": false}");
    for (const cJSON *member = value->child; member; member = member->next) {
        if (cJSON_GetObjectItemCaseSensitive(value, member->string) != member)
            return fault(in, member, "\"%s\" is given twice", member->string);
        if (rules->count == MAX_RULES)
            return fault(in, member, "\"rules\" names more rules than there are");
        sv_rule_switch *rule = SV_APPEND(rules->items, rules->count);
        rule->name = sv_strdup(member->string);
        rule->line = sv_json_line(in->text.data, in->text.size, in->root, member);
        if (read_bool(in, member, &rule->enabled) < 0)
            return -1;
    }
    return 0;
}

static const key_row config_rows[] = {
    {"threshold", read_threshold, offsetof(sv_config, threshold)},
    {"autoPromote", read_bool, offsetof(sv_config, auto_promote)},
    {"checks", read_checks, offsetof(sv_config, checks)},
    {"alwaysReview", read_patterns, offsetof(sv_config, always_review)},
    {"denyWrite", read_patterns, offsetof(sv_config, deny_write)},
    {"denyRead", read_patterns, offsetof(sv_config, deny_read)},
    {"rules", read_rules, offsetof(sv_config, rules)},
    {"historyBudgetMiB", read_budget, offsetof(sv_config, history_budget_mib)},
};

static int unreadable(int errnum, sv_error *err)
{
    if (errnum == -ELOOP)
        sv_error_set(err, SV_EXIT_USAGE, "%s is reached through a symlink", SV_CONFIG_PATH);
    else
        sv_error_errno(err, errnum, "cannot read %s", SV_CONFIG_PATH);
    err->status = SV_EXIT_USAGE;
    return sv_error_remedy(err, "make it a readable regular file of under 1 MiB, or remove it");
}

int sv_config_load(int project, sv_config *config, sv_error *err)
{
    *config = (sv_config){.threshold = SV_THRESHOLD_MIN,
                          .auto_promote = true,
                          .history_budget_mib = DEFAULT_BUDGET_MIB};
    reader in = {.err = err};
    int result = sv_file_read(project, SV_CONFIG_PATH, MAX_FILE_SIZE, &in.text);
    config->hash = sv_hash_bytes(in.text.data, in.text.size);
    if (result == -ENOENT)
        result = 0;
    else if (result < 0)
        result = unreadable(result, err);
    else if (sv_json_parse_settings(SV_CONFIG_PATH, in.text.data, in.text.size, &in.root, err) < 0)
        result = -1;
    else
        result = read_object(&in, in.root, config_rows, SV_COUNT(config_rows), config);
    sv_json_free(&in.root);
    sv_buf_free(&in.text);
    return result;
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
