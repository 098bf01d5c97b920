#include "gate/undo/holds.h"

#include <string.h>

#include "lib/json.h"
#include "lib/path.h"

/* A NULL message lifts the hold. */
static void set(sv_holds *holds, const char *path, char *message)
{
    if (path && message)
        sv_map_insert(&holds->paths, path)->value = message;
    else if (path && sv_map_find(&holds->paths, path))
        sv_map_remove(&holds->paths, path);
}

/* Returns whether the note lists all of its changes. */
static bool set_listed(sv_holds *holds, const cJSON *note, char *message)
{
    double listed = 0;
    const cJSON *changes = cJSON_GetObjectItem(note, "changes");
    for (const cJSON *item = changes ? changes->child : NULL; item; item = item->next) {
        SV_AUTO_FREE char *path = sv_json_get_path(item, "path");
        SV_AUTO_FREE char *from = sv_json_get_path(item, "from");
        set(holds, path, message);
        set(holds, from, message);
        listed++;
    }
    return listed >= sv_json_get_number(note, "changeCount", 0);
}

static void observe_refusal(sv_holds *holds, const sv_record *record)
{
    SV_AUTO_JSON cJSON *note = cJSON_Parse(record->text);
    const char *reason = sv_json_get_text(note, "reason");
    char *message = sv_format(
        "%s %s a change to this path%s%s", sv_json_get_text(note, "who") ?: "a person",
        record->op == SV_OP_UNDO ? "undid" : "rejected", reason ? ": " : "", reason ?: "");
    sv_strings_take(&holds->messages, message);
    if (!set_listed(holds, note, message))
        set(holds, "", message);
}

static void lift_beneath(sv_holds *holds, const char *top)
{
    SV_AUTO(sv_strings) lifted = {0};
    const sv_map_entry *entry;
    for (size_t at = 0; (entry = sv_map_next(&holds->paths, &at));)
        if (sv_path_beneath(entry->key, top))
            sv_strings_add(&lifted, entry->key);
    for (size_t i = 0; i < lifted.count; i++)
        set(holds, lifted.items[i], NULL);
}

static void observe_promotion(sv_holds *holds, const sv_record *record)
{
    SV_AUTO_JSON cJSON *note = cJSON_Parse(record->text);
    if (strcmp(sv_json_get_text(note, "how") ?: "automatic", "automatic") == 0)
        return;
    bool all_listed = set_listed(holds, note, NULL);
    if (!sv_json_get_bool(note, "whole"))
        return;
    if (all_listed)
        set(holds, "", NULL);
    else
        lift_beneath(holds, "");
}

void sv_holds_observe(sv_holds *holds, const sv_record *record)
{
    if (record->op == SV_OP_REJECT || record->op == SV_OP_UNDO)
        observe_refusal(holds, record);
    else if (record->op == SV_OP_PROMOTE && holds->paths.table.count)
        observe_promotion(holds, record);
    else if (record->op == SV_OP_DISCARD && holds->paths.table.count)
        lift_beneath(holds, record->path ?: "");
}

const char *sv_holds_find(const sv_holds *holds, const char *path)
{
    return sv_map_get(&holds->paths, path) ?: sv_map_get(&holds->paths, "");
}

void sv_holds_free(sv_holds *holds)
{
    sv_map_free(&holds->paths);
    sv_strings_free(&holds->messages);
}
