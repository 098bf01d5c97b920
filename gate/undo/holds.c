#include "gate/undo/holds.h"

#include <string.h>

#include "gate/history/tally.h"
#include "journal/tree.h"
#include "lib/json.h"
#include "lib/path.h"

/* A discarded path keeps its entry, with this as its count, since a rewind can bring it back. */
#define DISCARDED 1

struct sv_hold {
    sv_hold *earlier;
    char *message;
    uint64_t seq; /* of its record; for an approval, the position at which that was cut */
    sv_hash_text candidate;
    bool is_request;
};

typedef void (*path_action)(sv_hold_set *holds, const char *path, sv_hold *cause);

static void hold(sv_hold_set *holds, const char *path, sv_hold *cause)
{
    sv_map_entry *entry = sv_map_insert(&holds->paths, path);
    entry->value = cause;
    entry->count = 0;
}

static void approve(sv_hold_set *holds, const char *path, sv_hold *approval)
{
    const sv_hold *held = sv_map_get(&holds->paths, path);
    if (held &&
        (held->seq <= approval->seq || strcmp(held->candidate.text, approval->candidate.text) == 0))
        sv_map_remove(&holds->paths, path);
}

static void revive(sv_hold_set *holds, const char *path, SV_UNUSED sv_hold *cause)
{
    sv_map_entry *entry = sv_map_find(&holds->paths, path);
    if (entry)
        entry->count = 0;
}

/* Returns whether the note lists all of its changes. */
static bool for_listed(sv_hold_set *holds, const cJSON *note, path_action action, sv_hold *cause)
{
    static const char *const keys[] = {"path", "from"};
    double listed = 0;
    for (const cJSON *item = sv_json_get_first(note, "changes"); item; item = item->next) {
        for (size_t i = 0; i < SV_COUNT(keys); i++) {
            SV_AUTO_FREE char *path = sv_json_get_path(item, keys[i]);
            if (path)
                action(holds, path, cause);
        }
        listed++;
    }
    return listed >= sv_json_get_number(note, "changeCount", 0);
}

static void mark_beneath(sv_hold_set *holds, const char *top, size_t mark)
{
    sv_map_entry *entry;
    for (size_t at = 0; (entry = sv_map_next(&holds->paths, &at));)
        if (sv_path_beneath(entry->key, top))
            entry->count = mark;
}

static void hold_listed(sv_hold_set *holds, const sv_record *record, const cJSON *note,
                        char *message)
{
    sv_hold *cause = sv_alloc(sizeof *cause);
    *cause = (sv_hold){holds->latest, NULL, record->seq, sv_note_candidate(record->text),
                       record->op == SV_OP_ASK};
    cause->message = message;
    holds->latest = cause;
    if (!for_listed(holds, note, hold, cause))
        hold(holds, "", cause);
}

static void observe_refusal(sv_hold_set *holds, const sv_record *record)
{
    SV_AUTO_JSON cJSON *note = cJSON_Parse(record->text);
    const char *reason = sv_json_get_text(note, "reason");
    char *message = sv_format(
        "%s %s a change to this path%s%s", sv_json_get_text(note, "who") ?: "a person",
        record->op == SV_OP_UNDO ? "undid" : "rejected", reason ? ": " : "", reason ?: "");
    hold_listed(holds, record, note, message);
}

static void observe_request(sv_hold_set *holds, const sv_record *record)
{
    SV_AUTO_JSON cJSON *note = cJSON_Parse(record->text);
    const char *reason = sv_json_get_text(note, "reason");
    char *message = sv_format("the agent asked for review%s%s", reason ? ": " : "", reason ?: "");
    hold_listed(holds, record, note, message);
}

static void approve_all(sv_hold_set *holds, sv_hold *approval)
{
    SV_AUTO(sv_strings) paths = {0};
    size_t at = 0;
    for (const char *path; (path = sv_hold_set_next(holds, &at));)
        sv_strings_add(&paths, path);
    for (size_t i = 0; i < paths.count; i++)
        approve(holds, paths.items[i], approval);
}

static void observe_promotion(sv_hold_set *holds, const sv_record *record)
{
    SV_AUTO_JSON cJSON *note = cJSON_Parse(record->text);
    if (strcmp(sv_json_get_text(note, "how") ?: "automatic", "automatic") == 0)
        return;
    double cut_at = sv_json_get_number(note, "journalSeq", -1);
    sv_hold approval = {.seq = cut_at >= 0 && cut_at < (double)record->seq ? (uint64_t)cut_at
                                                                           : record->seq,
                        .candidate = sv_note_candidate(record->text)};
    bool all_listed = for_listed(holds, note, approve, &approval);
    if (!sv_json_get_bool(note, "whole"))
        return;
    approve(holds, "", &approval);
    /* A request is about one change, and a person's no is about its paths for good. */
    if (holds->latest->is_request)
        approve_all(holds, &approval);
    if (!all_listed && holds->latest->seq <= approval.seq)
        mark_beneath(holds, "", DISCARDED);
}

static void observe_rewind(sv_hold_set *holds, const sv_record *record)
{
    SV_AUTO_JSON cJSON *note = cJSON_Parse(record->text);
    revive(holds, "", NULL);
    if (!for_listed(holds, note, revive, NULL))
        mark_beneath(holds, "", 0);
}

static void carry(sv_hold_set *holds, const sv_entry *entry, const char *to)
{
    SV_AUTO_FREE char *from = sv_entry_path(entry);
    const sv_map_entry *held = sv_map_find(&holds->paths, from);
    if (held && held->count != DISCARDED)
        hold(holds, to, held->value);
    for (const sv_entry *child = entry->node->children; child; child = child->next) {
        SV_AUTO_FREE char *inner = sv_path_join(to, child->name);
        carry(holds, child, inner);
    }
}

static void carry_into(sv_hold_set *holds, const sv_entry *entry, const sv_node *dir,
                       const char *name)
{
    SV_AUTO_FREE char *above = entry && dir && name ? sv_node_path(dir) : NULL;
    SV_AUTO_FREE char *to = above ? sv_path_join(above, name) : NULL;
    if (to)
        carry(holds, entry, to);
}

static void observe_new_name(sv_hold_set *holds, const sv_tree *tree, const sv_record *record)
{
    const sv_node *dir = sv_tree_node(tree, record->parent);
    const sv_node *to_dir = sv_tree_node(tree, record->to_parent);
    if (record->op == SV_OP_LINK) {
        const sv_node *node = sv_tree_node(tree, record->node);
        carry_into(holds, node ? node->names : NULL, dir, record->name);
    } else if (record->name && record->to_name) {
        carry_into(holds, sv_tree_entry(tree, dir, record->name), to_dir, record->to_name);
        if (record->flags & SV_RECORD_EXCHANGE)
            carry_into(holds, sv_tree_entry(tree, to_dir, record->to_name), dir, record->name);
    }
}

static void follow(sv_hold_set *holds, const sv_journal *journal, const sv_record *record)
{
    if (!holds->paths.table.count)
        return;
    if (record->op == SV_OP_PROMOTE)
        observe_promotion(holds, record);
    else if (record->op == SV_OP_RENAME || record->op == SV_OP_LINK)
        observe_new_name(holds, sv_journal_tree(journal), record);
    else if (record->op == SV_OP_REWIND)
        observe_rewind(holds, record);
    else if (record->op == SV_OP_DISCARD)
        mark_beneath(holds, record->path ?: "", DISCARDED);
}

void sv_holds_observe(sv_holds *holds, const sv_journal *journal, const sv_record *record)
{
    if (record->op == SV_OP_REJECT || record->op == SV_OP_UNDO)
        observe_refusal(&holds->refusals, record);
    else if (record->op == SV_OP_ASK)
        observe_request(&holds->requests, record);
    follow(&holds->refusals, journal, record);
    follow(&holds->requests, journal, record);
}

static const char *find(const sv_hold_set *holds, const char *path)
{
    const sv_map_entry *entry = sv_map_find(&holds->paths, path);
    return entry && entry->count != DISCARDED ? ((const sv_hold *)entry->value)->message : NULL;
}

const char *sv_hold_set_find(const sv_hold_set *holds, const char *path)
{
    return find(holds, path) ?: find(holds, "");
}

const char *sv_hold_set_next(const sv_hold_set *holds, size_t *at)
{
    for (const sv_map_entry *entry; (entry = sv_map_next(&holds->paths, at));)
        if (*entry->key && entry->count != DISCARDED)
            return entry->key;
    return NULL;
}

static void set_free(sv_hold_set *holds)
{
    sv_map_free(&holds->paths);
    while (holds->latest) {
        sv_hold *gone = holds->latest;
        holds->latest = gone->earlier;
        free(gone->message);
        free(gone);
    }
}

void sv_holds_free(sv_holds *holds)
{
    set_free(&holds->refusals);
    set_free(&holds->requests);
}
