#include "gate/past/query.h"

#include <inttypes.h>
#include <string.h>

#include "gate/past/versions.h"
#include "gate/server/control.h"
#include "journal/audit.h"
#include "journal/tree.h"
#include "lib/path.h"

typedef struct {
    sv_query *query;
    uint64_t seq;
    const char *from; /* of a move */
    const char *to;
    bool found;
} search;

static bool matches(const sv_query *query, const char *path, mode_t mode)
{
    return path && sv_patterns_match(&query->paths, path, S_ISDIR(mode));
}

static sv_map_entry *arrival_of(sv_query *query, uint64_t node, bool add)
{
    SV_AUTO_FREE char *key = sv_format("%" PRIu64, node);
    return add ? sv_map_insert(&query->arrivals, key) : sv_map_find(&query->arrivals, key);
}

static void note_arrival(void *context, const sv_change *change)
{
    const search *self = context;
    SV_AUTO_FREE char *path = sv_path_join(self->to, sv_path_beneath(change->path, self->from));
    if (change->node && matches(self->query, path, change->now.mode))
        arrival_of(self->query, change->node, true)->count = self->seq;
}

static int find_arrivals(void *query, const sv_journal *journal, const sv_record *record,
                         SV_UNUSED sv_error *err)
{
    if (record->op != SV_OP_RENAME && record->op != SV_OP_LINK)
        return 0;
    SV_AUTO_FREE char *name =
        sv_tree_name_path(sv_journal_tree(journal), record->parent, record->name);
    SV_AUTO_FREE char *to =
        sv_tree_name_path(sv_journal_tree(journal), record->to_parent, record->to_name);
    if (record->op == SV_OP_LINK && matches(query, name, 0))
        arrival_of(query, record->node, true)->count = record->seq;
    if (!name || !to)
        return 0;
    sv_past_walk(journal, name, note_arrival, &(search){query, record->seq, name, to, false});
    if (record->flags & SV_RECORD_EXCHANGE)
        sv_past_walk(journal, to, note_arrival, &(search){query, record->seq, to, name, false});
    return 0;
}

static bool arrives_later(sv_query *query, uint64_t node, uint64_t seq)
{
    const sv_map_entry *arrival = arrival_of(query, node, false);
    return arrival && arrival->count >= seq;
}

static void find_touched(void *context, const sv_change *change)
{
    search *self = context;
    self->found |= matches(self->query, change->path, change->now.mode ?: change->base.mode) ||
                   arrives_later(self->query, change->node, self->seq);
}

static void find_pending(void *context, const sv_change *change)
{
    search *self = context;
    mode_t mode = change->now.mode ?: change->base.mode;
    self->found |= change->seq && !S_ISDIR(mode) && matches(self->query, change->path, mode);
}

static bool search_beneath(sv_query *query, const sv_journal *journal, const char *path,
                           sv_past_visit visit)
{
    search self = {.query = query, .seq = sv_journal_seq(journal) + 1};
    if (path)
        sv_past_walk(journal, path, visit, &self);
    return self.found;
}

/* Whether any path in the document matches, at whatever depth. */
static bool names_match(const sv_query *query, const cJSON *json, mode_t mode)
{
    static const char *const keys[] = {"path", "from", "to"};
    static const char *const lists[] = {"paths", "spared", "rescued"};
    for (size_t i = 0; cJSON_IsObject(json) && i < SV_COUNT(keys); i++) {
        SV_AUTO_FREE char *path = sv_json_get_path(json, keys[i]);
        if (matches(query, path, mode))
            return true;
    }
    bool lists_paths = false;
    for (size_t i = 0; json->string && i < SV_COUNT(lists); i++)
        lists_paths |= strcmp(json->string, lists[i]) == 0;
    for (const cJSON *item = json->child; item; item = item->next)
        if ((lists_paths && matches(query, item->valuestring, 0)) ||
            (item->child && names_match(query, item, 0)))
            return true;
    return false;
}

/* A judgement whose note does not list all its paths concerns what was pending. */
static bool judges_unlisted(const sv_record *record, const cJSON *json)
{
    const cJSON *changes = cJSON_GetObjectItem(json, "changes");
    return (record->op == SV_OP_VERDICT || record->op == SV_OP_PROMOTE ||
            record->op == SV_OP_REJECT) &&
           (!changes || cJSON_GetArraySize(changes) < sv_json_get_number(json, "changeCount", 0));
}

static bool has_matching_name(const sv_query *query, const sv_node *node)
{
    for (const sv_entry *name = node ? node->names : NULL; name; name = name->next_name) {
        SV_AUTO_FREE char *path = sv_entry_path(name);
        if (matches(query, path, node->mode))
            return true;
    }
    return false;
}

static bool concerns(sv_query *query, const sv_journal *journal, const sv_record *record,
                     const cJSON *json)
{
    if (names_match(query, json, record->op == SV_OP_RMDIR ? S_IFDIR : (mode_t)record->mode))
        return true;
    if (sv_op_is_note(record->op))
        return judges_unlisted(record, json) && search_beneath(query, journal, "", find_pending);
    if (record->op == SV_OP_DISCARD || record->op == SV_OP_RELEASE)
        return search_beneath(query, journal, record->path, find_touched);
    if (record->op == SV_OP_RENAME) {
        SV_AUTO_FREE char *from =
            sv_tree_name_path(sv_journal_tree(journal), record->parent, record->name);
        SV_AUTO_FREE char *to =
            sv_tree_name_path(sv_journal_tree(journal), record->to_parent, record->to_name);
        return search_beneath(query, journal, from, find_touched) ||
               search_beneath(query, journal, to, find_touched);
    }
    /* A record that makes a node gives it its own number. */
    return arrives_later(query, record->node ?: record->seq, record->seq) ||
           has_matching_name(query, sv_tree_node(sv_journal_tree(journal), record->node));
}

/* A mount's note has no command line, and ends the run before it. A run that joins another counts
 * as part of that one. */
static void start_run(sv_query *query, const sv_record *record)
{
    SV_AUTO_JSON cJSON *note = cJSON_Parse(record->text ?: "");
    if (cJSON_HasObjectItem(note, "joined"))
        return;
    cJSON_Delete(query->argv);
    query->argv = cJSON_DetachItemFromObject(note, "argv");
    query->run = query->argv ? record->seq : 0;
}

static void add_run(const sv_query *query, cJSON *json)
{
    cJSON_AddNumberToObject(json, "run", (double)query->run);
    if (query->hidden[SV_OP_RUN] || query->paths.lines.count || query->since >= query->run)
        cJSON_AddItemToObject(json, "argv", cJSON_Duplicate(query->argv, true));
}

static int observe(void *context, const sv_journal *journal, const sv_record *record,
                   SV_UNUSED sv_error *err)
{
    sv_query *query = context;
    if (record->op == SV_OP_RUN)
        start_run(query, record);
    if (record->seq <= query->since || !sv_op_name(record->op) || query->hidden[record->op])
        return 0;
    SV_AUTO_JSON cJSON *json = sv_audit_describe(journal, record);
    if (query->paths.lines.count && !concerns(query, journal, record, json))
        return 0;
    if (record->pid && query->run)
        add_run(query, json);
    query->show(query->context, json);
    return 0;
}

static int unknown_op(const char *name, sv_error *err)
{
    SV_AUTO(sv_buf) known = {0};
    for (uint64_t op = 0; op < SV_OP_LIMIT; op++)
        if (sv_op_name(op))
            sv_buf_printf(&known, " %s", sv_op_name(op));
    sv_error_set(err, SV_EXIT_USAGE, "'%s' is not an operation", name);
    return sv_error_remedy(err, "use one of:%s", sv_buf_text(&known));
}

int sv_query_choose_ops(sv_query *query, const sv_strings *names, sv_error *err)
{
    for (size_t op = 0; op < SV_OP_LIMIT; op++)
        query->hidden[op] = names->count > 0;
    for (size_t i = 0; i < names->count; i++) {
        sv_op op = sv_op_parse(names->items[i]);
        if (!op)
            return unknown_op(names->items[i], err);
        query->hidden[op] = false;
    }
    return 0;
}

int sv_query_run(sv_query *query, const sv_sandbox *sandbox, sv_error *err)
{
    if (query->journal && sv_journal_seq(query->journal))
        return sv_journal_read_more(query->journal, SV_JOURNAL_END, observe, query, err);
    /* It may not have existed until now. */
    sv_journal_free(&query->journal);
    if (query->paths.lines.count &&
        sv_control_snapshot(sandbox, find_arrivals, query, &query->journal, err) < 0)
        return -1;
    sv_journal_free(&query->journal);
    return sv_control_snapshot(sandbox, observe, query, &query->journal, err);
}

void sv_query_free(sv_query *query)
{
    sv_patterns_free(&query->paths);
    sv_journal_free(&query->journal);
    sv_map_free(&query->arrivals);
    sv_json_free(&query->argv);
}
