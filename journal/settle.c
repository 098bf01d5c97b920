#include "journal/settle.h"

#include <errno.h>
#include <string.h>

#include "lib/clock.h"

enum {
    SETTLED = 1,
    DISCARDED = 2,
};

static int note_settled(void *settled, SV_UNUSED const sv_journal *journal, const sv_record *record,
                        SV_UNUSED sv_error *err)
{
    if (record->path && (record->op == SV_OP_DISCARD || (record->flags & SV_RECORD_LANDED)))
        sv_map_insert(settled, record->path)->count |=
            record->op == SV_OP_DISCARD ? DISCARDED : SETTLED;
    return 0;
}

/* Whether an earlier try at these edits, or a person's discard, has dealt with the path. */
static bool is_settled(const sv_settler *self, const char *path)
{
    SV_AUTO_FREE char *above = sv_strdup(path);
    for (size_t wanted = SETTLED | DISCARDED;; wanted = DISCARDED) {
        const sv_map_entry *entry = sv_map_find(&self->settled, above);
        if (entry && (entry->count & wanted))
            return true;
        if (!*above)
            return false;
        char *slash = strrchr(above, '/');
        *(slash ? slash : above) = '\0';
    }
}

/* The journal that shows the tree as it was at seq. */
static const sv_journal *journal_at(sv_settler *self, uint64_t seq, sv_error *err)
{
    if (self->changed <= seq)
        return self->overlay->journal;
    if (self->then && self->then_seq == seq)
        return self->then;
    sv_journal_free(&self->then);
    self->then_seq = seq;
    sv_map_free(&self->settled);
    if (sv_journal_read_earlier(self->overlay->journal, seq, &self->then, err) < 0 ||
        sv_journal_peek(self->then, note_settled, &self->settled, err) < 0)
        sv_journal_free(&self->then);
    return self->then;
}

static int rebase(sv_overlay *overlay, const char *path, const sv_version *version, uint64_t flags)
{
    sv_record record = {.op = SV_OP_BASE, .flags = flags, .path = path};
    record.mode = version->mode;
    record.text = version->target;
    record.mtime = version->mtime;
    int result = version->content ? sv_overlay_store_version(overlay, version, &record.data) : 0;
    return result < 0 ? result : sv_overlay_append_urgent(overlay, &record);
}

/* Whether the file also has a name that the real file lacks. Releasing would split the two. */
static bool has_new_link(const sv_tree *tree, const char *path)
{
    sv_place place = sv_tree_place(tree, path);
    for (const sv_entry *name = place.node ? place.node->names : NULL; name;
         name = name->next_name) {
        SV_AUTO_FREE char *other = sv_entry_path(name);
        const sv_origin *origin = sv_tree_place(tree, other).origin;
        if (name != place.entry &&
            (!origin || !place.origin || sv_time_compare(origin->ctime, place.origin->ctime) != 0))
            return true;
    }
    return false;
}

/* Whether the path has to stay in the tree though it has not changed. */
static bool is_held(const sv_overlay *overlay, const char *path)
{
    const sv_node *node = sv_tree_place(overlay->tree, path).node;
    const sv_overlay_hooks *hooks = &overlay->hooks;
    return sv_tree_has_children(overlay->tree, path) ||
           (node && hooks->open_for_writing && hooks->open_for_writing(hooks->context, node));
}

static bool is_unchanged(const sv_change *then, const sv_change *now, uint64_t seq,
                         const sv_tree *tree)
{
    const sv_node *node = sv_tree_node(tree, now->node);
    if (then->now.mode != now->now.mode)
        return false;
    return !node || S_ISDIR(node->mode) || (then->node == now->node && node->seq <= seq);
}

int sv_settler_apply(sv_settler *self, const sv_edit *edit, sv_error *err)
{
    sv_overlay *overlay = self->overlay;
    bool landed = edit->kind == SV_EDIT_SETTLE;
    const sv_journal *earlier = journal_at(self, edit->seq, err);
    if (!earlier)
        return -EBADMSG;
    sv_change then;
    sv_change now;
    bool touched = sv_changes_find(overlay->journal, edit->path, &now);
    if (!sv_changes_find(earlier, edit->path, &then) || is_settled(self, edit->path) ||
        (!touched && !landed)) {
        sv_overlay_announce(overlay, edit->path);
        return 0;
    }

    uint64_t flags = landed ? SV_RECORD_LANDED : 0;
    int result = 0;
    if (is_unchanged(&then, &now, edit->seq, overlay->tree) && !is_held(overlay, edit->path) &&
        (landed || !has_new_link(overlay->tree, edit->path)))
        result = sv_overlay_append_urgent(
            overlay, &(sv_record){.op = SV_OP_RELEASE, .flags = flags, .path = edit->path});
    else if (landed)
        result = rebase(overlay, edit->path, &then.now, flags);
    sv_overlay_announce(overlay, edit->path);
    return result;
}

void sv_settler_free(sv_settler *self)
{
    sv_journal_free(&self->then);
    sv_map_free(&self->settled);
}
