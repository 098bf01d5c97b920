#include "journal/apply.h"

#include <errno.h>
#include <limits.h>
#include <string.h>

#include "lib/clock.h"
#include "lib/path.h"

/* A file changed this soon before it was pinned could change again with the same timestamps. */
#define RACY_SECONDS 2
#define MAX_LINKS 65000

static int depth_of(const sv_node *dir)
{
    int depth = 0;
    for (; dir->names; dir = dir->names->parent)
        depth++;
    return depth;
}

static int height_of(const sv_node *node)
{
    int height = 0;
    for (const sv_entry *child = node->children; child; child = child->next) {
        int below = height_of(child->node) + 1;
        height = SV_MAX(height, below);
    }
    return height;
}

static bool lies_within(const sv_node *dir, const sv_node *top)
{
    while (dir != top && dir->names)
        dir = dir->names->parent;
    return dir == top;
}

static bool valid_time(struct timespec time)
{
    return time.tv_nsec >= 0 && time.tv_nsec < 1000000000;
}

/* Whether the mode, target and data describe one kind of file. */
static bool valid_file(const sv_record *record)
{
    uint64_t mode = record->mode;
    if (mode > (S_IFMT | 07777) || (record->data.length && !S_ISREG(mode)))
        return false;
    if (S_ISLNK(mode))
        return record->text && *record->text && strlen(record->text) < PATH_MAX;
    return !record->text && (S_ISREG(mode) || S_ISDIR(mode) || S_ISFIFO(mode) || S_ISSOCK(mode) ||
                             S_ISCHR(mode) || S_ISBLK(mode));
}

static int find_name(const sv_tree *tree, uint64_t id, const char *name, sv_node **dir,
                     sv_entry **entry)
{
    *dir = sv_tree_node(tree, id);
    if (!*dir || !S_ISDIR((*dir)->mode) || !name || !sv_path_name_valid(name))
        return -EINVAL;
    *entry = sv_tree_entry(tree, *dir, name);
    return depth_of(*dir) < SV_PATH_MAX_DEPTH ? 0 : -ENAMETOOLONG;
}

static int check_free_name(const sv_tree *tree, const sv_record *record, sv_step *step)
{
    int result = find_name(tree, record->parent, record->name, &step->parent, &step->entry);
    return result == 0 && step->entry ? -EEXIST : result;
}

static int check_make(const sv_tree *tree, const sv_record *record, sv_step *step)
{
    bool valid = valid_file(record) && record->seq != SV_NODE_ROOT;
    return valid ? check_free_name(tree, record, step) : -EINVAL;
}

static int check_link(const sv_tree *tree, const sv_record *record, sv_step *step)
{
    step->node = sv_tree_node(tree, record->node);
    if (!step->node || S_ISDIR(step->node->mode))
        return -EINVAL;
    return step->node->links < MAX_LINKS ? check_free_name(tree, record, step) : -EMLINK;
}

static int check_pin(const sv_tree *tree, const sv_record *record, sv_step *step)
{
    if (!valid_file(record) || record->seq == SV_NODE_ROOT)
        return -EINVAL;
    if (record->flags & SV_RECORD_ALIAS)
        return check_link(tree, record, step);
    /* Without a parent it is an open file that has lost its name. */
    if (!record->parent)
        return S_ISREG(record->mode) ? 0 : -EINVAL;
    return check_free_name(tree, record, step);
}

static int check_removed(const sv_record *record, const sv_entry *entry)
{
    if (record->flags & SV_RECORD_BASE)
        return !entry && valid_file(record) ? 0 : -EINVAL;
    return entry && entry->node->children ? -ENOTEMPTY : 0;
}

static int check_remove(const sv_tree *tree, const sv_record *record, sv_step *step)
{
    int result = find_name(tree, record->parent, record->name, &step->parent, &step->entry);
    if (result < 0)
        return result;
    return step->entry || (record->flags & SV_RECORD_BASE) ? check_removed(record, step->entry)
                                                           : -ENOENT;
}

static int check_move(const sv_entry *entry, const sv_node *to_parent)
{
    if (lies_within(to_parent, entry->node))
        return -EINVAL;
    int depth = depth_of(to_parent);
    bool too_deep =
        depth > depth_of(entry->parent) && depth + height_of(entry->node) >= SV_PATH_MAX_DEPTH;
    return too_deep ? -ENAMETOOLONG : 0;
}

static int check_rename(const sv_tree *tree, const sv_record *record, sv_step *step)
{
    int result = find_name(tree, record->parent, record->name, &step->parent, &step->entry);
    if (result == 0)
        result =
            find_name(tree, record->to_parent, record->to_name, &step->to_parent, &step->to_entry);
    if (result < 0)
        return result;
    if (!step->entry || (step->to_entry && step->to_entry->node == step->entry->node))
        return -EINVAL;
    result = check_move(step->entry, step->to_parent);
    if (result < 0)
        return result;
    if (record->flags & SV_RECORD_EXCHANGE)
        return step->to_entry ? check_move(step->to_entry, step->parent) : -ENOENT;
    return check_removed(record, step->to_entry);
}

/* A reader frees a node with its last name, while the server had it as long as it was open. So a
 * record for a node that is gone is valid, and does nothing. */
static int check_node(const sv_tree *tree, const sv_record *record, sv_step *step)
{
    step->node = sv_tree_node(tree, record->node);
    return record->node && record->node < record->seq ? 0 : -EINVAL;
}

static int check_content(const sv_tree *tree, const sv_record *record, sv_step *step)
{
    if (!sv_range_fits_file(record->offset, record->data.length) ||
        !sv_range_fits_file(record->offset, record->size))
        return -EFBIG;
    int result = check_node(tree, record, step);
    return step->node && !S_ISREG(step->node->mode) ? -EINVAL : result;
}

static int check_path(const sv_tree *tree, const sv_record *record, sv_step *step)
{
    if (!record->path || !sv_path_valid(record->path))
        return -EINVAL;
    if (!*record->path && record->op != SV_OP_DISCARD)
        return -EINVAL;
    step->entry = sv_tree_place(tree, record->path).entry;
    return record->op == SV_OP_BASE && record->mode && !valid_file(record) ? -EINVAL : 0;
}

static void touch(sv_node *node, const sv_record *record)
{
    node->seq = record->seq;
    node->ctime = sv_time_split(record->time);
}

static void touch_content(sv_node *node, const sv_record *record)
{
    touch(node, record);
    node->mtime = node->ctime;
}

static sv_node *add_node(sv_tree *tree, const sv_record *record, uint64_t ino)
{
    sv_node *node = sv_tree_add_node(tree, record->seq, ino);
    node->mode = (uint32_t)record->mode;
    node->uid = (uint32_t)record->uid;
    node->gid = (uint32_t)record->gid;
    node->rdev = record->rdev;
    node->target = sv_strdup(record->text);
    node->size = node->target ? strlen(node->target) : record->data.length;
    sv_extents_write(&node->content, 0, &record->data);
    return node;
}

static sv_origin *set_origin(sv_tree *tree, const char *path, const sv_record *record)
{
    sv_origin *origin = sv_tree_add_origin(tree, path);
    sv_origin_reset(origin, (uint32_t)record->mode);
    origin->has_content = !(record->flags & SV_RECORD_NO_CONTENT);
    origin->target = sv_strdup(record->text);
    origin->size = origin->target                                 ? strlen(origin->target)
                   : S_ISREG(record->mode) && origin->has_content ? record->data.length
                                                                  : record->size;
    origin->mtime = record->mtime;
    origin->ctime = record->ctime;
    bool racy = record->ctime.tv_sec >= sv_time_split(record->time).tv_sec - RACY_SECONDS;
    origin->ino = racy && origin->has_content && S_ISREG(record->mode) ? 0 : record->ino;
    sv_extents_write(&origin->content, 0, &record->data);
    return origin;
}

static sv_origin *set_origin_in(sv_tree *tree, const sv_node *dir, const char *name,
                                const sv_record *record)
{
    SV_AUTO_FREE char *above = sv_node_path(dir);
    SV_AUTO_FREE char *path = sv_path_join(above, name);
    return set_origin(tree, path, record);
}

static void adopt(sv_node *node, sv_origin *origin)
{
    if (node->origin)
        node->origin->node = NULL;
    if (origin->node)
        origin->node->origin = NULL;
    node->origin = origin;
    origin->node = node;
}

static void commit_alias(sv_tree *tree, const sv_record *record, const sv_step *step)
{
    sv_origin *origin = set_origin_in(tree, step->parent, record->name, record);
    const sv_origin *first = step->node->origin;
    if (first && first->has_content && first->content.count == 1) {
        const sv_extent *kept = first->content.items;
        sv_extents_write(&origin->content, 0,
                         &(sv_data){kept->object, kept->offset, kept->length, 0});
        origin->size = first->size;
        origin->ino = first->ino;
        origin->has_content = true;
    }
    sv_tree_add_entry(tree, step->parent, record->name, step->node, 0);
    /* It was counted among the names outside. */
    step->node->links -= step->node->links > 1;
}

static void commit_pin(sv_tree *tree, const sv_record *record, const sv_step *step)
{
    if (step->node) {
        commit_alias(tree, record, step);
        return;
    }
    sv_node *node = add_node(tree, record, record->shown_ino ? record->shown_ino : record->ino);
    node->atime = record->atime;
    node->mtime = record->mtime;
    node->ctime = record->ctime;
    node->links = S_ISDIR(node->mode) ? 0 : (uint32_t)SV_MIN(record->links, INT_MAX);
    if (record->flags & SV_RECORD_NO_CONTENT)
        touch_content(node, record);
    if (!step->parent)
        return;
    adopt(node, set_origin_in(tree, step->parent, record->name, record));
    sv_tree_add_entry(tree, step->parent, record->name, node, 0);
}

static void commit_make(sv_tree *tree, const sv_record *record, const sv_step *step)
{
    sv_node *node = add_node(tree, record, 0);
    touch_content(node, record);
    node->atime = node->mtime;
    sv_tree_add_entry(tree, step->parent, record->name, node, record->seq);
    touch_content(step->parent, record);
}

static void commit_link(sv_tree *tree, const sv_record *record, const sv_step *step)
{
    sv_tree_add_entry(tree, step->parent, record->name, step->node, record->seq);
    touch(step->node, record);
    touch_content(step->parent, record);
}

static void remove_name(sv_tree *tree, const sv_record *record, sv_node *dir, const char *name,
                        sv_entry *entry)
{
    if (entry) {
        touch(entry->node, record);
        sv_tree_remove_entry(tree, entry);
    } else if (record->flags & SV_RECORD_BASE) {
        set_origin_in(tree, dir, name, record);
    }
    touch_content(dir, record);
}

static void commit_remove(sv_tree *tree, const sv_record *record, const sv_step *step)
{
    remove_name(tree, record, step->parent, record->name, step->entry);
}

static void commit_rename(sv_tree *tree, const sv_record *record, const sv_step *step)
{
    sv_node *node = step->entry->node;
    if (record->flags & SV_RECORD_EXCHANGE) {
        touch(step->to_entry->node, record);
        sv_tree_repoint(step->entry, step->to_entry->node);
        sv_tree_repoint(step->to_entry, node);
        step->entry->seq = step->to_entry->seq = record->seq;
    } else {
        remove_name(tree, record, step->to_parent, record->to_name, step->to_entry);
        sv_tree_add_entry(tree, step->to_parent, record->to_name, node, record->seq);
        sv_tree_remove_entry(tree, step->entry);
    }
    touch(node, record);
    touch_content(step->parent, record);
    touch_content(step->to_parent, record);
}

static void change_write(sv_node *node, const sv_record *record)
{
    sv_extents_write(&node->content, record->offset, &record->data);
    node->size = SV_MAX(node->size, record->offset + record->data.length);
    node->mtime = node->ctime;
}

static void change_truncate(sv_node *node, const sv_record *record)
{
    sv_extents_clear(&node->content, record->size, UINT64_MAX);
    node->size = record->size;
    node->mtime = node->ctime;
}

static void change_punch(sv_node *node, const sv_record *record)
{
    sv_extents_clear(&node->content, record->offset, record->offset + record->size);
    node->mtime = node->ctime;
}

static void change_mode(sv_node *node, const sv_record *record)
{
    node->mode = (node->mode & S_IFMT) | (record->mode & 07777);
    node->own_mode = true;
}

static void change_owner(sv_node *node, const sv_record *record)
{
    node->uid = (uint32_t)record->uid;
    node->gid = (uint32_t)record->gid;
    node->own_owner = true;
}

static void change_times(sv_node *node, const sv_record *record)
{
    node->atime = record->atime;
    node->mtime = record->mtime;
}

static void commit_base(sv_tree *tree, const sv_record *record, const sv_step *step)
{
    sv_origin *origin = set_origin(tree, record->path, record);
    sv_node *node = step->entry ? step->entry->node : NULL;
    if (node && node->mode == origin->mode && (S_ISDIR(node->mode) || !node->origin))
        adopt(node, origin);
    if (node && node->origin == origin && S_ISDIR(node->mode))
        node->own_mode = false;
    /* The file that began here and has moved since. */
    sv_node *moved = record->node && origin->mode ? sv_tree_node(tree, record->node) : NULL;
    if (moved && moved != tree->root && moved->origin != origin)
        adopt(moved, origin);
    if (!origin->mode && !origin->children)
        sv_tree_remove_origin(tree, origin);
}

static void commit_forget(sv_tree *tree, const sv_record *record, const sv_step *step)
{
    if (*record->path) {
        sv_origin *origin = sv_tree_place(tree, record->path).origin;
        if (step->entry)
            sv_tree_remove_entry(tree, step->entry);
        if (origin)
            sv_tree_remove_origin(tree, origin);
        return;
    }
    while (tree->root->children)
        sv_tree_remove_entry(tree, tree->root->children);
    while (tree->origin_root->children)
        sv_tree_remove_origin(tree, tree->origin_root->children);
    tree->root->own_mode = tree->root->own_owner = false;
    tree->root->ctime = (struct timespec){0};
}

/* An operation without a row leaves the tree alone. */
static const struct {
    int (*check)(const sv_tree *tree, const sv_record *record, sv_step *step);
    void (*commit)(sv_tree *tree, const sv_record *record, const sv_step *step);
    void (*change)(sv_node *node, const sv_record *record);
} operations[SV_OP_LIMIT] = {
    [SV_OP_PIN] = {check_pin, commit_pin, NULL},
    [SV_OP_CREATE] = {check_make, commit_make, NULL},
    [SV_OP_MKDIR] = {check_make, commit_make, NULL},
    [SV_OP_SYMLINK] = {check_make, commit_make, NULL},
    [SV_OP_MKNOD] = {check_make, commit_make, NULL},
    [SV_OP_LINK] = {check_link, commit_link, NULL},
    [SV_OP_UNLINK] = {check_remove, commit_remove, NULL},
    [SV_OP_RMDIR] = {check_remove, commit_remove, NULL},
    [SV_OP_RENAME] = {check_rename, commit_rename, NULL},
    [SV_OP_WRITE] = {check_content, NULL, change_write},
    [SV_OP_TRUNCATE] = {check_content, NULL, change_truncate},
    [SV_OP_PUNCH] = {check_content, NULL, change_punch},
    [SV_OP_CHMOD] = {check_node, NULL, change_mode},
    [SV_OP_CHOWN] = {check_node, NULL, change_owner},
    [SV_OP_UTIMES] = {check_node, NULL, change_times},
    [SV_OP_BASE] = {check_path, commit_base, NULL},
    [SV_OP_RELEASE] = {check_path, commit_forget, NULL},
    [SV_OP_DISCARD] = {check_path, commit_forget, NULL},
};

int sv_step_prepare(const sv_tree *tree, const sv_record *record, sv_step *step)
{
    *step = (sv_step){.record = record};
    if (!sv_op_name(record->op) || !sv_range_fits_file(record->data.offset, record->data.length) ||
        !valid_time(record->atime) || !valid_time(record->mtime) || !valid_time(record->ctime))
        return -EINVAL;
    return operations[record->op].check ? operations[record->op].check(tree, record, step) : 0;
}

void sv_step_commit(sv_tree *tree, const sv_step *step)
{
    const sv_record *record = step->record;
    if (operations[record->op].commit) {
        operations[record->op].commit(tree, record, step);
    } else if (operations[record->op].change && step->node) {
        touch(step->node, record);
        operations[record->op].change(step->node, record);
    } else {
        return;
    }
    tree->changed = record->seq;
}
