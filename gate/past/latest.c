#include "gate/past/latest.h"

#include <string.h>

#include "gate/server/control.h"
#include "lib/clock.h"
#include "lib/text.h"

typedef struct {
    const char *candidate;
    cJSON *verdict;
    bool current;
    bool rejected;
} findings;

static cJSON *summarize(const cJSON *note, int64_t time, bool current)
{
    static const char *const keys[] = {"candidate", "score", "level", "decidedBy", "intent"};
    cJSON *json = cJSON_CreateObject();
    for (size_t i = 0; i < SV_COUNT(keys); i++) {
        cJSON *value = cJSON_Duplicate(cJSON_GetObjectItem(note, keys[i]), false);
        cJSON_AddItemToObject(json, keys[i], value ?: cJSON_CreateNull());
    }
    sv_json_add_text(json, "time", sv_time_format(time).text);
    cJSON_AddBoolToObject(json, "current", current);
    return json;
}

static int observe(void *context, SV_UNUSED const sv_journal *journal, const sv_record *record,
                   SV_UNUSED sv_error *err)
{
    findings *found = context;
    if (record->op != SV_OP_VERDICT && record->op != SV_OP_REJECT && record->op != SV_OP_PROMOTE)
        return 0;
    SV_AUTO_JSON cJSON *note = cJSON_Parse(record->text ?: "");
    const char *hash = sv_json_get_text(note, "candidate");
    bool current = hash && found->candidate && strcmp(hash, found->candidate) == 0;
    if (record->op != SV_OP_VERDICT) {
        if (current)
            found->rejected = record->op == SV_OP_REJECT;
    } else if (cJSON_IsNumber(cJSON_GetObjectItem(note, "score")) && (current || !found->current)) {
        cJSON_Delete(found->verdict);
        found->verdict = summarize(note, record->time, current);
        found->current = current;
    }
    return 0;
}

int sv_latest_describe(const sv_sandbox *sandbox, const char *candidate, bool conflicts,
                       cJSON *object, sv_error *err)
{
    SV_AUTO_JOURNAL sv_journal *journal = NULL;
    findings found = {.candidate = candidate};
    int result = sv_control_snapshot(sandbox, observe, &found, &journal, err);
    cJSON_AddItemToObject(object, "verdict", found.verdict ?: cJSON_CreateNull());
    cJSON_AddBoolToObject(object, "rejected", found.rejected);
    cJSON_AddBoolToObject(object, "waiting", (found.current || conflicts) && !found.rejected);
    return result;
}
