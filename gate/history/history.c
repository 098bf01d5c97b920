#include "gate/history/history.h"

#include <inttypes.h>
#include <string.h>

#include "gate/history/tally.h"
#include "journal/journal.h"
#include "lib/clock.h"
#include "lib/table.h"
#include "lib/text.h"

typedef struct {
    uint64_t seq;
    int64_t time;
    sv_hash_text candidate;
    char *text; /* NULL unless it is on the page */
    cJSON *decisions;
    bool landed;
    cJSON *json; /* on the page, which owns it */
    uint64_t verdict_seq;
} entry;

typedef struct {
    const sv_submissions_query *query;
    entry *entries;
    size_t count;
    sv_map verdicts; /* by sequence number, those that the page needs; then their notes */
} reading;

static void reading_free(reading *self)
{
    for (size_t i = 0; i < self->count; i++) {
        free(self->entries[i].text);
        cJSON_Delete(self->entries[i].decisions);
    }
    free(self->entries);
    size_t cursor = 0;
    for (sv_map_entry *verdict; (verdict = sv_map_next(&self->verdicts, &cursor));)
        cJSON_Delete(verdict->value);
    sv_map_free(&self->verdicts);
}

static void observe_submission(reading *self, const sv_record *record)
{
    const sv_submissions_query *query = self->query;
    entry *added = SV_APPEND(self->entries, self->count);
    *added = (entry){record->seq, record->time, .candidate = sv_note_candidate(record->text)};
    if (self->count <= query->after)
        return;
    bool overflows = query->limit && self->count - query->after > query->limit;
    if (overflows && query->latest)
        free(SV_STEAL(self->entries[self->count - query->limit - 1].text));
    if (!overflows || query->latest)
        added->text = sv_strdup(record->text ?: "");
}

/* The latest submission of that candidate; for an undo, the one by which it landed. */
static entry *find_subject(const reading *self, const sv_record *record)
{
    sv_hash_text candidate = sv_note_candidate(record->text);
    for (size_t i = self->count; i-- > 0;)
        if (strcmp(self->entries[i].candidate.text, candidate.text) == 0 &&
            (record->op != SV_OP_UNDO || self->entries[i].landed))
            return &self->entries[i];
    return NULL;
}

static void observe_decision(const reading *self, const sv_record *record)
{
    entry *subject = find_subject(self, record);
    if (!subject)
        return;
    subject->landed |= record->op == SV_OP_PROMOTE;
    SV_AUTO_JSON cJSON *note = subject->text ? cJSON_Parse(record->text) : NULL;
    const char *kind = record->op == SV_OP_PROMOTE ? sv_json_get_text(note, "how")
                       : record->op == SV_OP_UNDO  ? "undone"
                                                   : "rejected";
    if (!note || !kind || strcmp(kind, "automatic") == 0)
        return;
    subject->decisions = subject->decisions ?: cJSON_CreateArray();
    cJSON *decision = sv_json_append_object(subject->decisions);
    sv_json_add_text(decision, "kind", kind);
    cJSON_AddNumberToObject(decision, "seq", (double)record->seq);
    sv_json_add_text(decision, "time", sv_time_format(record->time).text);
    sv_json_add_text(decision, "who", sv_json_get_text(note, "who"));
    sv_json_add_text(decision, "reason", sv_json_get_text(note, "reason"));
}

static int observe(void *context, SV_UNUSED const sv_journal *journal, const sv_record *record,
                   SV_UNUSED sv_error *err)
{
    if (record->op == SV_OP_SUBMIT)
        observe_submission(context, record);
    else if (record->op == SV_OP_PROMOTE || record->op == SV_OP_REJECT || record->op == SV_OP_UNDO)
        observe_decision(context, record);
    return 0;
}

static sv_map_entry *find_verdict(reading *self, uint64_t seq, bool add)
{
    SV_AUTO_FREE char *key = sv_format("%" PRIu64, seq);
    return add ? sv_map_insert(&self->verdicts, key) : sv_map_find(&self->verdicts, key);
}

static int observe_verdict(void *context, SV_UNUSED const sv_journal *journal,
                           const sv_record *record, SV_UNUSED sv_error *err)
{
    sv_map_entry *wanted =
        record->op == SV_OP_VERDICT ? find_verdict(context, record->seq, false) : NULL;
    if (wanted)
        wanted->value = cJSON_Parse(record->text);
    return 0;
}

static void copy(cJSON *to, const cJSON *from, const char *key, cJSON *(*otherwise)(void))
{
    const cJSON *value = cJSON_GetObjectItem(from, key);
    cJSON_AddItemToObject(to, key, value ? cJSON_Duplicate(value, true) : otherwise());
}

static void describe(reading *self, entry *item)
{
    static const char *const keys[] = {
        "how",   "intent", "candidate", "journalSeq", "changeCount", "outcome",     "reason",
        "score", "level",  "decidedBy", "components", "reused",      "askedReview", "feedback"};
    SV_AUTO_JSON cJSON *note = cJSON_Parse(item->text);
    cJSON *json = item->json;
    cJSON_AddNumberToObject(json, "number", (double)(item - self->entries + 1));
    cJSON_AddNumberToObject(json, "seq", (double)item->seq);
    sv_json_add_text(json, "time", sv_time_format(item->time).text);
    for (size_t i = 0; i < SV_COUNT(keys); i++)
        copy(json, note, keys[i], cJSON_CreateNull);
    if (item->landed)
        cJSON_ReplaceItemInObject(json, "outcome", sv_json_text("promoted"));
    copy(json, note, "signals", cJSON_CreateArray);
    cJSON_AddItemToObject(json, "decisions", SV_STEAL(item->decisions) ?: cJSON_CreateArray());
    item->verdict_seq = sv_json_get_count(note, "verdictSeq");
    if (self->query->full && item->verdict_seq)
        find_verdict(self, item->verdict_seq, true);
}

static cJSON *reviewer_findings(const cJSON *verdict)
{
    cJSON *said = NULL;
    for (const cJSON *item = sv_json_get_first(verdict, "findings"); item; item = item->next) {
        if (!sv_text_starts(sv_json_get_string(item, "rule"), "reviewer-"))
            continue;
        said = said ?: cJSON_CreateArray();
        cJSON_AddItemToArray(said, cJSON_Duplicate(item, true));
    }
    return said ?: cJSON_CreateNull();
}

static void describe_in_full(reading *self, const entry *item)
{
    const sv_map_entry *verdict = find_verdict(self, item->verdict_seq, false);
    SV_AUTO_JSON cJSON *own = verdict ? NULL : cJSON_Parse(item->text);
    const cJSON *note = verdict ? verdict->value : own;
    copy(item->json, note, "findings", cJSON_CreateArray);
    copy(item->json, note, "checks", cJSON_CreateArray);
    copy(item->json, note, "changes", cJSON_CreateArray);
    cJSON_AddItemToObject(item->json, "reviewer", reviewer_findings(note));
}

static int read_journal(const sv_sandbox *sandbox, uint64_t last, sv_journal_observer observer,
                        reading *self, sv_error *err)
{
    SV_AUTO_JOURNAL sv_journal *journal = NULL;
    return sv_journal_read(sandbox->fd, SV_SANDBOX_JOURNAL, last, observer, self, &journal, err);
}

int sv_submissions_read(const sv_sandbox *sandbox, const sv_submissions_query *query, cJSON **page,
                        sv_error *err)
{
    SV_AUTO(reading) self = {.query = query};
    if (read_journal(sandbox, SV_JOURNAL_END, observe, &self, err) < 0)
        return -1;
    SV_AUTO_JSON cJSON *json = cJSON_CreateObject();
    cJSON_AddNumberToObject(json, "total", (double)self.count);
    cJSON *list = cJSON_AddArrayToObject(json, "submissions");
    size_t last = 0;
    uint64_t last_verdict = 0;
    for (size_t i = 0; i < self.count; i++) {
        if (!self.entries[i].text)
            continue;
        self.entries[i].json = sv_json_append_object(list);
        describe(&self, &self.entries[i]);
        last = i + 1;
        last_verdict = SV_MAX(last_verdict, self.entries[i].verdict_seq);
    }
    if (query->full && last_verdict &&
        read_journal(sandbox, last_verdict, observe_verdict, &self, err) < 0)
        return -1;
    for (size_t i = 0; query->full && i < self.count; i++)
        if (self.entries[i].json)
            describe_in_full(&self, &self.entries[i]);
    sv_json_add_optional(json, "next", last && last < self.count, (double)last);
    *page = SV_STEAL(json);
    return 0;
}
