/* Records as an auditor reads them: with paths in place of node numbers. */
#include <inttypes.h>

#include "journal/audit.h"
#include "journal/tree.h"
#include "lib/clock.h"
#include "lib/path.h"

static char *path_of(const sv_tree *tree, uint64_t id, const char *name)
{
    const sv_node *node = sv_tree_node(tree, id);
    SV_AUTO_FREE char *path = node ? sv_node_path(node) : NULL;
    return path && name ? sv_path_join(path, name) : SV_STEAL(path);
}

static void add_path(cJSON *json, const char *key, const sv_tree *tree, uint64_t id,
                     const char *name)
{
    SV_AUTO_FREE char *path = path_of(tree, id, name);
    sv_json_add_path(json, key, path && !*path ? "." : path);
}

static void add_paths(cJSON *json, const sv_tree *tree, const sv_record *record)
{
    if (record->op == SV_OP_LINK) {
        add_path(json, "path", tree, record->parent, record->name);
        add_path(json, "from", tree, record->node, NULL);
    } else if (record->name) {
        add_path(json, "path", tree, record->parent, record->name);
    } else if (!record->path && (record->node || record->op == SV_OP_PIN)) {
        add_path(json, "path", tree, record->node, NULL);
    } else if (record->path) {
        sv_json_add_path(json, "path", *record->path ? record->path : ".");
    }
    if (record->to_name)
        add_path(json, "to", tree, record->to_parent, record->to_name);
}

static void add_number(cJSON *json, const char *key, uint64_t number)
{
    cJSON_AddNumberToObject(json, key, (double)number);
}

static void add_mode(cJSON *json, uint64_t mode)
{
    SV_AUTO_FREE char *octal = sv_format("%04" PRIo64, mode & 07777);
    sv_json_add_text(json, "mode", octal);
}

static void add_details(cJSON *json, const sv_record *record)
{
    switch (record->op) {
    case SV_OP_WRITE:
    case SV_OP_PUNCH:
        add_number(json, "offset", record->offset);
        add_number(json, "length", record->op == SV_OP_WRITE ? record->data.length : record->size);
        break;
    case SV_OP_TRUNCATE:
        add_number(json, "size", record->size);
        break;
    case SV_OP_CREATE:
    case SV_OP_MKDIR:
    case SV_OP_MKNOD:
    case SV_OP_CHMOD:
        add_mode(json, record->mode);
        break;
    case SV_OP_SYMLINK:
        sv_json_add_path(json, "target", record->text);
        break;
    case SV_OP_CHOWN:
        add_number(json, "uid", record->uid);
        add_number(json, "gid", record->gid);
        break;
    default:
        break;
    }
    if (record->flags & SV_RECORD_EXCHANGE)
        cJSON_AddTrueToObject(json, "exchange");
    if (record->flags & SV_RECORD_LANDED)
        cJSON_AddTrueToObject(json, "landed");
}

/* A note cannot speak for the record's own members. */
static void add_note(cJSON *json, const char *text)
{
    SV_AUTO_JSON cJSON *note = cJSON_Parse(text);
    for (const cJSON *member = cJSON_IsObject(note) ? note->child : NULL; member;
         member = member->next)
        if (!cJSON_GetObjectItemCaseSensitive(json, member->string))
            cJSON_AddItemToObject(json, member->string, cJSON_Duplicate(member, true));
}

cJSON *sv_audit_describe(const sv_journal *journal, const sv_record *record)
{
    cJSON *json = cJSON_CreateObject();
    add_number(json, "seq", record->seq);
    sv_json_add_text(json, "time", sv_time_format(record->time).text);
    sv_json_add_text(json, "op", sv_op_name(record->op));
    add_paths(json, sv_journal_tree(journal), record);
    add_details(json, record);
    if (record->pid)
        add_number(json, "pid", record->pid);
    if (record->command)
        sv_json_add_text(json, "command", record->command);
    if (sv_op_is_note(record->op) && record->text)
        add_note(json, record->text);
    return json;
}
