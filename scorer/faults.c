#include "scorer/faults.h"

#include <string.h>

#include "lib/table.h"
#include "lib/text.h"
#include "scorer/checks/catalog.h"
#include "scorer/evidence/catalog.h"
#include "scorer/rules/catalog.h"
#include "scorer/wording.h"

#define MAX_NAME 100

static const char *const kind_keys[SV_FAULT_KINDS] = {
    [SV_FAULT_TEST] = "tests",
    [SV_FAULT_READ] = "read",
    [SV_FAULT_MEASURED] = "measured",
};

/* After one of these, a test that is not named may still fail. */
static const sv_rule *const hiding_failures[] = {
    &sv_evidence[SV_EVIDENCE_TESTS_NOT_RUN], &sv_evidence[SV_EVIDENCE_TESTS_TIMED_OUT],
    &sv_evidence[SV_EVIDENCE_TESTS_CRASHED], &sv_evidence[SV_EVIDENCE_NO_TEST_RESULT],
    &sv_evidence[SV_EVIDENCE_NO_TESTS],      &sv_checks_rules[SV_CHECKS_DEPENDENCY_NOT_INSTALLED],
    &sv_checks_rules[SV_CHECKS_UNMEASURED],
};

bool sv_finding_counts(const sv_finding *finding)
{
    return finding->deduction > 0 || finding->cap != SV_CAP_NONE;
}

static sv_fault_kind kind_of(const sv_finding *finding)
{
    if (sv_finding_is(finding, &sv_evidence[SV_EVIDENCE_TEST_FAILED]))
        return SV_FAULT_TEST;
    bool runs =
        finding->component == SV_COMPONENT_TESTS || finding->component == SV_COMPONENT_PERFORMANCE;
    return runs ? SV_FAULT_MEASURED : SV_FAULT_READ;
}

char *sv_fault_name(const sv_finding *finding)
{
    if (!sv_finding_counts(finding) || finding->more ||
        sv_finding_is(finding, &sv_rules[SV_RULES_HELD_BY_PERSON]) ||
        sv_finding_is(finding, &sv_evidence[SV_EVIDENCE_TESTS_NOT_RUN]))
        return NULL;
    if (kind_of(finding) == SV_FAULT_TEST && finding->test) {
        SV_AUTO_FREE char *test = sv_wording_clip(finding->test, MAX_NAME);
        return sv_format("`%s`", test);
    }
    /* Lines move, and messages quote them. */
    SV_AUTO_FREE char *name =
        sv_format("%s%s%s", finding->rule, finding->path ? " in " : "", finding->path ?: "");
    return sv_wording_clip(name, MAX_NAME);
}

static void gather(const sv_report *report, sv_faults *faults)
{
    SV_AUTO(sv_map) seen = {0};
    for (size_t i = 0; i < report->finding_count; i++) {
        const sv_finding *finding = &report->findings[i];
        sv_fault_kind kind = kind_of(finding);
        sv_fault_list *list = &faults->of[kind];
        SV_AUTO_FREE char *name = sv_fault_name(finding);
        list->count += (size_t)finding->more;
        if (!name || sv_map_insert(&seen, name)->count++)
            continue;
        list->count++;
        if (list->names.count < SV_FAULTS_NAMED)
            sv_strings_add(&list->names, name);
    }
}

static bool looked_for(const sv_report *report, sv_fault_kind kind)
{
    if (kind == SV_FAULT_MEASURED)
        return sv_report_ceiling(report) > SV_CAP_SANDBOX &&
               !sv_report_has(report, &sv_evidence[SV_EVIDENCE_WITNESS_NOT_SOUGHT]);
    for (size_t i = 0; kind == SV_FAULT_TEST && i < SV_COUNT(hiding_failures); i++)
        if (sv_report_has(report, hiding_failures[i]))
            return false;
    return true;
}

static void carry(const sv_fault_list *earlier, sv_fault_list *list)
{
    list->carried = true;
    for (size_t i = 0; i < earlier->names.count && list->names.count < SV_FAULTS_NAMED; i++) {
        if (sv_strings_contain(&list->names, earlier->names.items[i]))
            continue;
        sv_strings_add(&list->names, earlier->names.items[i]);
        list->count++;
    }
    list->count = SV_MAX(list->count, earlier->count);
}

void sv_faults_shared(const sv_fault_list *list, const sv_fault_list *other, sv_strings *out)
{
    for (size_t i = 0; i < list->names.count; i++)
        if (sv_strings_contain(&other->names, list->names.items[i]))
            sv_strings_add(out, list->names.items[i]);
}

void sv_faults_beyond(const sv_fault_list *list, const sv_fault_list *other, sv_strings *out)
{
    for (size_t i = 0; other->count <= other->names.count && i < list->names.count; i++)
        if (!sv_strings_contain(&other->names, list->names.items[i]))
            sv_strings_add(out, list->names.items[i]);
}

void sv_faults_find(const sv_report *report, const sv_faults *before, sv_faults *faults)
{
    SV_AUTO(sv_strings) mended = {0};
    for (size_t i = 0; i < before->mended.count; i++)
        sv_strings_add(&mended, before->mended.items[i]);
    gather(report, faults);
    for (sv_fault_kind kind = 0; kind < SV_FAULT_KINDS; kind++) {
        if (!looked_for(report, kind))
            carry(&before->of[kind], &faults->of[kind]);
        sv_faults_beyond(&before->of[kind], &faults->of[kind], &mended);
    }
    for (size_t i = mended.count - SV_MIN(mended.count, SV_FAULTS_NAMED); i < mended.count; i++)
        sv_strings_add_once(&faults->mended, mended.items[i]);
}

cJSON *sv_faults_to_json(const sv_faults *faults)
{
    cJSON *json = cJSON_CreateObject();
    for (size_t kind = 0; kind < SV_FAULT_KINDS; kind++) {
        if (!faults->of[kind].count && !faults->of[kind].carried)
            continue;
        cJSON *list = cJSON_AddObjectToObject(json, kind_keys[kind]);
        cJSON_AddNumberToObject(list, "count", (double)faults->of[kind].count);
        cJSON_AddBoolToObject(list, "carried", faults->of[kind].carried);
        sv_json_add_strings(list, "names", &faults->of[kind].names);
    }
    sv_json_add_strings(json, "mended", &faults->mended);
    return json;
}

void sv_faults_from_json(const cJSON *json, sv_faults *faults)
{
    for (size_t kind = 0; kind < SV_FAULT_KINDS; kind++) {
        const cJSON *stored = cJSON_GetObjectItem(json, kind_keys[kind]);
        sv_fault_list *list = &faults->of[kind];
        sv_json_get_strings(stored, "names", &list->names);
        list->carried = sv_json_get_bool(stored, "carried");
        list->count = SV_MAX(sv_json_get_count(stored, "count"), list->names.count);
    }
    sv_json_get_strings(json, "mended", &faults->mended);
}

void sv_faults_free(sv_faults *faults)
{
    for (size_t kind = 0; kind < SV_FAULT_KINDS; kind++)
        sv_strings_free(&faults->of[kind].names);
    sv_strings_free(&faults->mended);
    *faults = (sv_faults){0};
}
