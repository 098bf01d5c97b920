/* A rewind is three passes: take away what was not there, put back the files, put back the bases.
 * A kill between two records leaves a valid journal, with some paths at either position. */
#include "journal/rewind.h"

#include <errno.h>
#include <inttypes.h>

#include "journal/overlay.h"
#include "lib/clock.h"
#include "lib/path.h"

typedef struct {
    sv_overlay *overlay;
    sv_journal *then;
    const sv_tree *old;
    sv_map successors; /* an old node's id, to that of the node that stands for it now */
    sv_map taken;      /* the ids of those */
} rewinder;

static void rewinder_free(rewinder *self)
{
    sv_journal_free(&self->then);
    sv_map_free(&self->successors);
    sv_map_free(&self->taken);
}

static size_t *slot_of(sv_map *map, uint64_t id)
{
    SV_AUTO_FREE char *key = sv_format("%" PRIu64, id);
    return &sv_map_insert(map, key)->count;
}

static sv_node *node_at(const rewinder *self, const char *path)
{
    return sv_tree_place(self->overlay->tree, path).node;
}

static int append(const rewinder *self, const char *path, sv_record *record)
{
    int result = sv_overlay_append(self->overlay, record);
    sv_overlay_announce(self->overlay, path);
    return result;
}

static int append_named(const rewinder *self, const char *path, sv_record *record)
{
    const sv_node *parent = sv_tree_place(self->overlay->tree, path).parent;
    if (!parent)
        return -ENOENT;
    record->parent = parent->id;
    record->name = sv_path_name(path);
    return append(self, path, record);
}

static int remove_name(const rewinder *self, const char *path)
{
    const sv_node *node = node_at(self, path);
    if (!node)
        return 0;
    return append_named(self, path,
                        &(sv_record){.op = S_ISDIR(node->mode) ? SV_OP_RMDIR : SV_OP_UNLINK});
}

/* All beneath the path has had its turn, so a directory that has to go is empty. */
static int take_away(const rewinder *self, const char *path)
{
    sv_change old;
    const sv_node *node = node_at(self, path);
    if (sv_changes_find(self->then, path, &old))
        return old.now.mode ? 0 : remove_name(self, path);
    if (!sv_tree_place(self->old, path).origin)
        return append(self, path, &(sv_record){.op = SV_OP_DISCARD, .path = path});
    /* It only led to other bases, which must stay. */
    int result = node ? remove_name(self, path) : 0;
    return result < 0 ? result : append(self, path, &(sv_record){.op = SV_OP_BASE, .path = path});
}

static int restore_mode(const rewinder *self, const char *path, const sv_node *old)
{
    const sv_node *node = node_at(self, path);
    if (node->mode == old->mode && (!S_ISDIR(old->mode) || node->own_mode || !old->own_mode))
        return 0;
    return append(self, path,
                  &(sv_record){.op = SV_OP_CHMOD, .node = node->id, .mode = old->mode & 07777});
}

/* Build output comes back with its sources, so make needs the times that both had. */
static int restore_times(const rewinder *self, const char *path, const sv_node *old)
{
    const sv_node *node = node_at(self, path);
    sv_record record = {.op = SV_OP_UTIMES, .node = node->id};
    record.atime = old->atime;
    record.mtime = old->mtime;
    return sv_time_compare(node->mtime, old->mtime) == 0 ? 0 : append(self, path, &record);
}

static sv_record record_that_makes(const sv_node *old)
{
    return (sv_record){.op = sv_op_that_makes(old->mode),
                       .mode = old->mode,
                       .uid = old->uid,
                       .gid = old->gid,
                       .rdev = old->rdev,
                       .text = old->target};
}

/* A directory that the view shows stays the same one, since a process may be working in it. */
static int restore_directory(const rewinder *self, const char *path, const sv_node *old)
{
    sv_found found;
    sv_node *node = NULL;
    sv_record record = record_that_makes(old);
    int result;
    if (sv_overlay_find(self->overlay, path, &found) == 0 && S_ISDIR(found.st.st_mode))
        result = sv_overlay_pin(self->overlay, path, SV_PIN_WHOLE, &node);
    else
        result = remove_name(self, path) ?: append_named(self, path, &record);
    return result < 0 ? result : restore_mode(self, path, old);
}

/* A file that was pinned and never changed must not come back as a change. */
static void make_pin(const rewinder *self, const sv_change *change, const sv_node *old,
                     sv_record *record)
{
    const struct stat real = {.st_dev = self->overlay->device, .st_ino = old->ino};
    record->op = SV_OP_PIN;
    record->ino = change->base.ino;
    record->shown_ino = sv_overlay_shown_ino(self->overlay, &real);
    record->size = old->size;
    record->atime = old->atime;
    record->mtime = old->mtime;
    record->ctime = old->ctime;
}

static int make_file(const rewinder *self, const sv_change *change, const sv_node *old)
{
    sv_record record = record_that_makes(old);
    if (!change->seq && !change->from && change->base.mode)
        make_pin(self, change, old, &record);
    int result = 0;
    if (change->now.content)
        result = sv_overlay_store_version(self->overlay, &change->now, &record.data);
    if (result == 0)
        result = remove_name(self, change->path);
    return result < 0 ? result : append_named(self, change->path, &record);
}

static int restore_link(const rewinder *self, const char *path, uint64_t id)
{
    const sv_node *node = node_at(self, path);
    if (node && node->id == id)
        return 0;
    return remove_name(self, path)
               ?: append_named(self, path, &(sv_record){.op = SV_OP_LINK, .node = id});
}

static int restore_file(rewinder *self, const sv_change *change, const sv_node *old)
{
    const sv_journal *journal = self->overlay->journal;
    size_t *successor = slot_of(&self->successors, old->id);
    if (*successor)
        return restore_link(self, change->path, *successor);
    sv_change present;
    sv_changes_find(journal, change->path, &present);
    bool stays = present.node && !*slot_of(&self->taken, present.node) &&
                 sv_version_same_contents(self->then, &change->now, &present.now);
    if (!stays && sv_version_is_pruned(self->then, &change->now))
        return 0;
    int result = stays ? 0 : make_file(self, change, old);
    if (result < 0)
        return result;
    *successor = node_at(self, change->path)->id;
    *slot_of(&self->taken, *successor) = true;
    return restore_mode(self, change->path, old) ?: restore_times(self, change->path, old);
}

static int put_back(rewinder *self, const sv_change *change)
{
    const sv_node *old = sv_tree_node(self->old, change->node);
    if (!old)
        return 0;
    return S_ISDIR(old->mode) ? restore_directory(self, change->path, old)
                              : restore_file(self, change, old);
}

static bool same_base(const sv_journal *journal, const sv_version *a, const sv_version *b)
{
    bool has_times = a->mode && !S_ISDIR(a->mode);
    return (!has_times || sv_time_compare(a->ctime, b->ctime) == 0) &&
           sv_version_looks_same(journal, a, b);
}

/* Whether a directory that followed the real one's mode has had its own set since. */
static bool has_stopped_following(const rewinder *self, const sv_change *change)
{
    const sv_node *old = sv_tree_node(self->old, change->node);
    return old && S_ISDIR(old->mode) && S_ISDIR(change->base.mode) && !change->from &&
           !old->own_mode && node_at(self, change->path)->own_mode;
}

static int restore_base(rewinder *self, const sv_change *change)
{
    const sv_version *base = &change->base;
    const sv_origin *old = sv_tree_place(self->old, change->path).origin;
    const sv_origin *origin = sv_tree_place(self->overlay->tree, change->path).origin;
    bool was_left = change->now.content && !*slot_of(&self->successors, change->node);
    uint64_t began_here = old && old->node ? *slot_of(&self->successors, old->node->id) : 0;
    bool tied = !began_here || (origin && origin->node && origin->node->id == began_here);
    sv_change present;
    sv_changes_find(self->overlay->journal, change->path, &present);
    if (was_left || (tied && same_base(self->then, base, &present.base) &&
                     !has_stopped_following(self, change)))
        return 0;

    sv_record record = {.op = SV_OP_BASE, .path = change->path, .node = began_here};
    record.mode = base->mode;
    record.size = base->size;
    record.text = base->target;
    record.ino = base->ino;
    record.mtime = base->mtime;
    record.ctime = base->ctime;
    int result = 0;
    if (base->content && !sv_version_is_pruned(self->then, base))
        result = sv_overlay_store_version(self->overlay, base, &record.data);
    else if (S_ISREG(base->mode))
        record.flags = SV_RECORD_NO_CONTENT;
    return result < 0 ? result : append(self, change->path, &record);
}

static int restore_root(const rewinder *self)
{
    const sv_node *old = self->old->root;
    const sv_node *root = self->overlay->tree->root;
    struct stat st = {.st_mode = old->mode};
    if (!old->own_mode && !root->own_mode)
        return 0;
    int result = old->own_mode ? 0 : sv_overlay_stat_real(self->overlay, "", &st);
    if (result < 0 || (root->own_mode && root->mode == st.st_mode))
        return result;
    return append(self, "",
                  &(sv_record){.op = SV_OP_CHMOD, .node = root->id, .mode = st.st_mode & 07777});
}

int sv_rewind_apply(sv_overlay *overlay, uint64_t seq, sv_error *err)
{
    SV_AUTO(rewinder) self = {.overlay = overlay};
    SV_AUTO(sv_changes) old = {0};
    SV_AUTO(sv_changes) present = {0};
    if (sv_journal_read_earlier(overlay->journal, seq, &self.then, err) < 0 ||
        sv_rewind_check(self.then, sv_journal_seq(overlay->journal), err) < 0)
        return -EBADMSG;
    self.old = sv_journal_tree(self.then);
    sv_changes_list(self.then, &old);
    sv_changes_list(overlay->journal, &present);

    int result = restore_root(&self);
    for (size_t i = present.count; result == 0 && i-- > 0;)
        result = take_away(&self, present.items[i].path);
    for (size_t i = 0; result == 0 && i < old.count; i++)
        result = put_back(&self, &old.items[i]);
    for (size_t i = 0; result == 0 && i < old.count; i++)
        result = restore_base(&self, &old.items[i]);
    return result;
}
