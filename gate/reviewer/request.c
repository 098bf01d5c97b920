#include "gate/reviewer/request.h"

#include <string.h>

#include "gate/diff.h"
#include "gate/history/history.h"
#include "gate/history/record.h"
#include "gate/reviewer/answer.h"
#include "gate/session/veil.h"
#include "lib/text.h"
#include "scorer/reviewer/catalog.h"
#include "scorer/rules/secrets.h"

#define MAX_DIFF (1U << 20)
#define MAX_SUBMISSIONS 10
#define MAX_GATE_FINDINGS 100
#define MAX_UNSEEN_NAMED 10

typedef struct {
    const sv_config *config;
    sv_verdict *verdict;
    sv_masker *masker;
    sv_veil *veil;
    cJSON *files;
    sv_buf diff;
    size_t unseen;
} writer;

static void writer_free(writer *self)
{
    sv_buf_free(&self->diff);
}

/* Whole files are masked, since a hunk may show the middle of a key without its header. */
static int read_masked(const void *context, const sv_candidate_entry *entry, bool after,
                       sv_buf *out, sv_error *err)
{
    const writer *self = context;
    if (sv_veil_hides_entry(self->veil, entry))
        return 0;
    if ((after ? sv_candidate_read_after : sv_candidate_read_before)(&self->verdict->candidate,
                                                                     entry, out, err) < 0)
        return -1;
    if (out->size && !sv_text_is_binary(out->data, out->size))
        sv_masker_apply(self->masker, out->data, out->size);
    return 0;
}

static int add_file(void *context, const sv_diff_file *file, SV_UNUSED sv_error *err)
{
    writer *self = context;
    const sv_candidate_entry *entry = file->entry;
    bool hidden = sv_veil_hides_entry(self->veil, entry);
    cJSON *object = sv_json_append_object(self->files);
    sv_candidate_entry_describe(entry, object);
    cJSON_AddBoolToObject(object, "binary", file->binary);
    cJSON_AddBoolToObject(object, "hidden", hidden);
    if (!hidden)
        sv_buf_add(&self->diff, file->patch, file->patch_size);
    if ((hidden || (file->binary && entry->after.mode)) && self->unseen++ < MAX_UNSEEN_NAMED)
        sv_report_add(&self->verdict->report, &sv_reviewer_rules[SV_REVIEWER_UNSEEN], entry->path,
                      0, "the reviewer was not shown this file, %s",
                      hidden ? "which denyRead hides" : "which is binary or very large");
    return self->diff.size > MAX_DIFF ? -1 : 0;
}

static void add_report(const writer *self, cJSON *request)
{
    SV_AUTO_JSON cJSON *report = cJSON_CreateObject();
    sv_report_to_json(&self->verdict->report, report);
    cJSON_AddItemToObject(request, "checks", cJSON_DetachItemFromObject(report, "checks"));
    cJSON *gate = cJSON_AddObjectToObject(request, "gate");
    cJSON_AddNumberToObject(gate, "score", self->verdict->report.score);
    cJSON_AddNumberToObject(gate, "threshold", self->config->threshold);
    cJSON *findings = cJSON_AddArrayToObject(gate, "findings");
    const cJSON *finding = cJSON_GetObjectItem(report, "findings")->child;
    for (size_t i = 0; finding && i < MAX_GATE_FINDINGS; i++, finding = finding->next)
        if (!sv_veil_hides_name(self->veil, self->verdict->report.findings[i].path))
            cJSON_AddItemToArray(findings, cJSON_Duplicate(finding, true));
}

static int add_history(const sv_sandbox *sandbox, cJSON *request, sv_error *err)
{
    const sv_submissions_query query = {.limit = MAX_SUBMISSIONS, .latest = true};
    SV_AUTO_JSON cJSON *page = NULL;
    if (sv_submissions_read(sandbox, &query, &page, err) < 0)
        return -1;
    cJSON_AddItemToObject(request, "history", cJSON_DetachItemFromObject(page, "submissions"));
    return 0;
}

static void mask_strings(sv_masker *masker, cJSON *json)
{
    if (cJSON_IsString(json))
        sv_masker_apply(masker, json->valuestring, strlen(json->valuestring));
    for (cJSON *child = json->child; child; child = child->next)
        mask_strings(masker, child);
}

static cJSON *start_request(const char *task)
{
    cJSON *request = cJSON_CreateObject();
    cJSON_AddNumberToObject(request, "version", SV_REVIEWER_VERSION);
    sv_json_add_text(request, "task", task);
    return request;
}

static char *print_request(const cJSON *request)
{
    SV_AUTO_FREE char *text = sv_json_print(request);
    return sv_format("%s\n", text);
}

int sv_reviewer_request_review(const sv_config *config, sv_verdict *verdict, char **request,
                               sv_error *err)
{
    const sv_candidate *candidate = &verdict->candidate;
    SV_AUTO(sv_masker) masker = {0};
    SV_AUTO_JSON cJSON *json = start_request("review");
    SV_AUTO(sv_veil) veil = {.sandbox = candidate->sandbox};
    if (sv_veil_load(&veil, err) < 0)
        return -1;
    SV_AUTO(writer) self = {.config = config, .verdict = verdict, .masker = &masker, .veil = &veil};
    const sv_diff_source source = {candidate->entries, candidate->count, read_masked, &self};
    sv_json_add_path(json, "project", candidate->sandbox->project->path);
    sv_json_add_text(json, "sandbox", candidate->sandbox->name);
    sv_json_add_text(json, "candidate", sv_hash_format(&candidate->hash).text);
    sv_json_add_text(json, "intent", verdict->intent);
    cJSON_AddItemToObject(json, "signals", sv_submission_signals(verdict));
    add_report(&self, json);
    self.files = cJSON_AddArrayToObject(json, "files");
    int result = sv_diff_source_each(&source, SV_DIFF_READABLE, add_file, &self, err);
    if (self.diff.size > MAX_DIFF) {
        sv_finding_suggest(
            sv_report_add(&verdict->report, &sv_reviewer_rules[SV_REVIEWER_UNSEEN], NULL, 0,
                          "the diff is over %u MiB, so the reviewer was not asked", MAX_DIFF >> 20),
            "submit it in smaller parts, or ask a person to review");
        return 0;
    }
    if (result < 0 || add_history(candidate->sandbox, json, err) < 0)
        return -1;
    mask_strings(&masker, json);
    sv_json_add_bytes(json, "diff", sv_buf_text(&self.diff), self.diff.size);
    *request = print_request(json);
    return 0;
}

char *sv_reviewer_request_intent(const char *message)
{
    SV_AUTO(sv_masker) masker = {0};
    SV_AUTO_JSON cJSON *json = start_request("intent");
    sv_json_add_text(json, "message", message);
    mask_strings(&masker, json);
    return print_request(json);
}
