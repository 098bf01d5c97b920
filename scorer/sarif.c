#include "scorer/sarif.h"

#include <ctype.h>
#include <string.h>

#include "lib/text.h"
#include "scorer/catalog.h"

#define SCHEMA                                                                                     \
    "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json"
#define ROOT_ID "SRCROOT"
#define FINGERPRINT_KEY "sentvibeFinding/v1"

static const char *const levels[SV_SEVERITIES] = {
    [SV_SEVERITY_ERROR] = "error",
    [SV_SEVERITY_REVIEW] = "warning",
    [SV_SEVERITY_MINOR] = "note",
    [SV_SEVERITY_NOTE] = "note",
};

/* In a SARIF message braces mark a placeholder and "[text](target)" is a link. The agent's text
 * must be neither. */
static void add_message(cJSON *object, const char *key, const char *text)
{
    SV_AUTO_FREE char *safe = sv_text_escaped(text);
    SV_AUTO(sv_buf) literal = {0};
    for (const char *at = safe; *at; at++) {
        if (*at == '{' || *at == '}')
            sv_buf_add_char(&literal, *at);
        else if (*at == '(' && at > safe && at[-1] == ']')
            sv_buf_add_char(&literal, ' ');
        sv_buf_add_char(&literal, *at);
    }
    sv_json_add_text(cJSON_AddObjectToObject(object, key), "text", sv_buf_text(&literal));
}

static void add_uri(cJSON *object, const char *scheme, const char *path, bool directory)
{
    SV_AUTO(sv_buf) uri = {0};
    sv_buf_add_text(&uri, scheme);
    for (const unsigned char *at = (const unsigned char *)path; *at; at++) {
        if ((*at < 0x80 && isalnum(*at)) || strchr("-._~/", *at))
            sv_buf_add_char(&uri, (char)*at);
        else
            sv_buf_printf(&uri, "%%%02X", *at);
    }
    if (directory && !sv_text_ends(path, "/"))
        sv_buf_add_char(&uri, '/');
    sv_json_add_text(object, "uri", sv_buf_text(&uri));
}

static void add_cost(cJSON *properties, sv_component component, int deduction, int cap)
{
    sv_json_add_text(properties, "component", sv_components[component].name);
    cJSON_AddNumberToObject(properties, "deduction", deduction);
    if (cap != SV_CAP_NONE)
        cJSON_AddNumberToObject(properties, "cap", cap);
}

static void write_rule(const sv_rule *rule, cJSON *object)
{
    SV_AUTO_FREE char *full = sv_format("%s Remedy: %s.", rule->summary, rule->suggestion);
    const char *stop = strstr(rule->summary, ". ");
    SV_AUTO_FREE char *brief =
        sv_memdup(rule->summary, stop ? (size_t)(stop + 1 - rule->summary) : strlen(rule->summary));
    sv_json_add_text(object, "id", rule->name);
    add_message(object, "shortDescription", brief);
    add_message(object, "fullDescription", rule->summary);
    add_message(object, "help", full);
    sv_json_add_text(cJSON_AddObjectToObject(object, "defaultConfiguration"), "level",
                     levels[sv_rule_severity(rule)]);
    add_cost(cJSON_AddObjectToObject(object, "properties"), rule->component, rule->deduction,
             rule->cap);
}

static void write_driver(cJSON *driver)
{
    sv_json_add_text(driver, "name", "SentVibe");
    sv_json_add_text(driver, "semanticVersion", PACKAGE_VERSION);
    cJSON *rules = cJSON_AddArrayToObject(driver, "rules");
    for (size_t i = 0; sv_catalog_at(i); i++)
        write_rule(sv_catalog_at(i), sv_json_append_object(rules));
}

/* -1, which SARIF reads as unknown, for a name that the catalog lacks. */
static int index_of(const char *name)
{
    for (size_t i = 0; sv_catalog_at(i); i++)
        if (strcmp(sv_catalog_at(i)->name, name) == 0)
            return (int)i;
    return -1;
}

static void write_invocation(const sv_sarif_input *input, cJSON *invocation)
{
    cJSON_AddBoolToObject(invocation, "executionSuccessful", !input->failure);
    cJSON *overrides = cJSON_AddArrayToObject(invocation, "ruleConfigurationOverrides");
    for (size_t i = 0; i < input->report->off.count; i++) {
        const char *name = input->report->off.items[i];
        cJSON *override = sv_json_append_object(overrides);
        cJSON *descriptor = cJSON_AddObjectToObject(override, "descriptor");
        sv_json_add_text(descriptor, "id", name);
        cJSON_AddNumberToObject(descriptor, "index", index_of(name));
        cJSON_AddFalseToObject(cJSON_AddObjectToObject(override, "configuration"), "enabled");
    }
    if (!input->failure)
        return;
    cJSON *notice =
        sv_json_append_object(cJSON_AddArrayToObject(invocation, "toolExecutionNotifications"));
    sv_json_add_text(notice, "level", "error");
    add_message(notice, "message", input->failure);
}

/* What makes a finding the same one in the next run. */
typedef struct {
    sv_hash hash;
    int line;
    size_t index; /* among the report's findings */
} identity;

/* Lines move and timings vary, so numbers are left out, but for those that are part of a name. */
static sv_hash hash_finding(const sv_finding *finding)
{
    sv_hasher hasher;
    sv_hasher_start(&hasher);
    sv_hasher_add_text(&hasher, finding->rule);
    sv_hasher_add_text(&hasher, finding->path ?: "");
    bool in_name = false;
    for (const unsigned char *at = (const unsigned char *)finding->message; *at; at++) {
        if (isdigit(*at) && !in_name)
            continue;
        in_name = isalnum(*at) || *at == '_' || *at == '[';
        sv_hasher_add(&hasher, at, 1);
    }
    return sv_hasher_finish(&hasher);
}

static int compare_identities(const void *left, const void *right)
{
    const identity *a = left;
    const identity *b = right;
    int order = memcmp(a->hash.bytes, b->hash.bytes, SV_HASH_SIZE);
    if (order == 0)
        order = (a->line > b->line) - (a->line < b->line);
    return order ?: (a->index > b->index) - (a->index < b->index);
}

/* Gives each finding its own. Those that read alike are numbered from the top of their file. */
static char **make_fingerprints(const sv_report *report)
{
    size_t count = report->finding_count;
    SV_AUTO_FREE identity *sorted = sv_realloc(NULL, count + 1, sizeof *sorted);
    for (size_t i = 0; i < count; i++)
        sorted[i] = (identity){hash_finding(&report->findings[i]), report->findings[i].line, i};
    qsort(sorted, count, sizeof *sorted, compare_identities);

    char **fingerprints = sv_alloc((count + 1) * sizeof *fingerprints);
    for (size_t i = 0, nth = 0; i < count; i++) {
        nth = i && sv_hash_equal(&sorted[i].hash, &sorted[i - 1].hash) ? nth + 1 : 1;
        fingerprints[sorted[i].index] =
            sv_format("%.32s:%zu", sv_hash_format(&sorted[i].hash).text, nth);
    }
    return fingerprints;
}

static void write_location(const char *path, int line, cJSON *location)
{
    cJSON *physical = cJSON_AddObjectToObject(location, "physicalLocation");
    cJSON *artifact = cJSON_AddObjectToObject(physical, "artifactLocation");
    add_uri(artifact, "", path, false);
    sv_json_add_text(artifact, "uriBaseId", ROOT_ID);
    cJSON_AddNumberToObject(cJSON_AddObjectToObject(physical, "region"), "startLine",
                            SV_MAX(line, 1));
}

static void write_result(const sv_finding *finding, const char *anchor, cJSON *result)
{
    bool placed = finding->path && *finding->path;
    SV_AUTO(sv_buf) text = {0};
    sv_buf_printf(&text, "%s%s%s", placed ? "" : "The change as a whole: ", finding->message,
                  sv_text_ends(finding->message, ".") ? "" : ".");
    if (*finding->suggestion)
        sv_buf_printf(&text, " Remedy: %s.", finding->suggestion);

    sv_json_add_text(result, "ruleId", finding->rule);
    cJSON_AddNumberToObject(result, "ruleIndex", index_of(finding->rule));
    sv_json_add_text(result, "level", levels[sv_finding_severity(finding)]);
    add_message(result, "message", sv_buf_text(&text));
    /* A line that the change takes out has no place in the new file. */
    int line = placed && !finding->before ? finding->line : 0;
    write_location(placed ? finding->path : anchor, line,
                   sv_json_append_object(cJSON_AddArrayToObject(result, "locations")));
    cJSON *properties = cJSON_AddObjectToObject(result, "properties");
    add_cost(properties, finding->component, finding->deduction, finding->cap);
    sv_json_add_text(properties, "scope", !placed ? "change" : line ? "line" : "file");
}

static void write_results(const sv_sarif_input *input, cJSON *results)
{
    const sv_report *report = input->report;
    SV_AUTO_FREE char **fingerprints = make_fingerprints(report);
    for (size_t i = 0; i < report->finding_count; i++) {
        cJSON *result = sv_json_append_object(results);
        write_result(&report->findings[i], input->anchor, result);
        sv_json_add_text(cJSON_AddObjectToObject(result, "partialFingerprints"), FINGERPRINT_KEY,
                         fingerprints[i]);
        free(fingerprints[i]);
    }
}

static void write_score(const sv_sarif_input *input, cJSON *properties)
{
    const sv_finding *deciding = sv_report_deciding(input->report);
    sv_json_add_text(properties, "candidate", input->candidate);
    cJSON_AddNumberToObject(properties, "score", input->report->score);
    sv_json_add_text(properties, "level", sv_level_of(input->report->score)->name);
    sv_json_add_text(properties, "decidedBy", deciding ? deciding->rule : NULL);
}

cJSON *sv_sarif_make(const sv_sarif_input *input)
{
    cJSON *log = cJSON_CreateObject();
    sv_json_add_text(log, "version", "2.1.0");
    sv_json_add_text(log, "$schema", SCHEMA);
    cJSON *run = sv_json_append_object(cJSON_AddArrayToObject(log, "runs"));
    write_driver(cJSON_AddObjectToObject(cJSON_AddObjectToObject(run, "tool"), "driver"));
    write_invocation(input, sv_json_append_object(cJSON_AddArrayToObject(run, "invocations")));
    add_uri(cJSON_AddObjectToObject(cJSON_AddObjectToObject(run, "originalUriBaseIds"), ROOT_ID),
            "file://", input->root, true);
    /* An empty list would say that the change was examined and found clean. */
    if (!input->failure)
        write_results(input, cJSON_AddArrayToObject(run, "results"));
    if (input->candidate)
        write_score(input, cJSON_AddObjectToObject(run, "properties"));
    return log;
}
