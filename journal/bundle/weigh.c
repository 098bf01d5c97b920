/* What a journal would cost to hold and to replay, which its own size does not bound. */
#include <string.h>

#include "journal/bundle/bundle.h"
#include "journal/tree.h"
#include "lib/path.h"

/* About what a path costs in the tree, or as an inode. */
#define PATH_OVERHEAD 256

typedef struct {
    uint64_t room;
    bool exceeded;
} scales;

static void add(scales *weight, uint64_t bytes)
{
    weight->exceeded |= __builtin_sub_overflow(weight->room, bytes, &weight->room);
}

static int weigh_tree(void *context, const sv_journal *journal, SV_UNUSED const sv_record *record,
                      SV_UNUSED sv_error *err)
{
    scales *weight = context;
    const sv_tree *tree = sv_journal_tree(journal);
    weight->exceeded = tree->nodes.count + tree->entries.count + tree->origins.count >
                       weight->room / PATH_OVERHEAD;
    return weight->exceeded;
}

int sv_bundle_weigh_tree(int dir, uint64_t last, uint64_t max_size, sv_error *err)
{
    scales weight = {.room = max_size};
    SV_AUTO_JOURNAL sv_journal *journal = NULL;
    sv_error ignored;
    sv_journal_read(dir, ".", last, weigh_tree, &weight, &journal, &ignored);
    return weight.exceeded ? sv_bundle_too_large("unpack", max_size, err) : 0;
}

/* A replay makes the directories above a path too, and holds the whole path of each. */
static void add_path_and_parents(scales *weight, const char *path)
{
    for (const char *slash = path; (slash = strchr(slash, '/')); slash++)
        add(weight, (uint64_t)(slash - path));
    add(weight, strlen(path) + PATH_OVERHEAD);
}

static int weigh_landed(void *context, const sv_journal *journal, const sv_record *record,
                        SV_UNUSED sv_error *err)
{
    scales *weight = context;
    if (!(record->flags & SV_RECORD_LANDED) || !record->path || !sv_path_valid(record->path))
        return 0;
    const sv_node *node = sv_tree_place(sv_journal_tree(journal), record->path).node;
    add(weight, record->op == SV_OP_RELEASE && node ? node->size : record->data.length);
    add_path_and_parents(weight, record->path);
    return weight->exceeded;
}

/* Hard links are made as such, so a file counts under one of its names. */
static void weigh_entries(scales *weight, const sv_node *dir, uint64_t above)
{
    for (const sv_entry *entry = dir->children; entry; entry = entry->next) {
        uint64_t length = above + strlen(entry->name) + 1;
        add(weight, length + PATH_OVERHEAD);
        if (entry == entry->node->names)
            add(weight, entry->node->size);
        weigh_entries(weight, entry->node, length);
    }
}

static void weigh_origins(scales *weight, const sv_origin *dir, uint64_t above)
{
    for (const sv_origin *origin = dir->children; origin; origin = origin->next) {
        uint64_t length = above + strlen(origin->name) + 1;
        add(weight, length);
        weigh_origins(weight, origin, length);
    }
}

int sv_bundle_weigh_replay(int dir, uint64_t last, uint64_t max_size, sv_error *err)
{
    scales weight = {.room = max_size};
    SV_AUTO_JOURNAL sv_journal *journal = NULL;
    if (sv_journal_read(dir, ".", last, weigh_landed, &weight, &journal, err) < 0)
        return -1;
    weigh_entries(&weight, sv_journal_tree(journal)->root, 0);
    weigh_origins(&weight, sv_journal_tree(journal)->origin_root, 0);
    return weight.exceeded ? sv_bundle_too_large("replay", max_size, err) : 0;
}
