#include "journal/edit.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#include "journal/objects.h"
#include "journal/overlay.h"
#include "journal/prune.h"
#include "journal/rewind.h"
#include "lib/clock.h"
#include "lib/path.h"

/* In place of a negative errno: the editor's error has been filled in. */
#define REPORTED (-EBADMSG)

enum {
    SETTLED = 1,
    DISCARDED = 2,
};

typedef struct {
    sv_overlay *overlay;
    uint64_t changed; /* the tree's last change before these edits */
    sv_journal *then; /* the journal as it was at then_seq, once an edit has needed it */
    uint64_t then_seq;
    sv_map settled; /* paths that were released, rebased or discarded after then_seq */
    sv_error *err;
} editor;

static void announce(const sv_overlay *overlay, const char *path)
{
    if (overlay->hooks.edited)
        overlay->hooks.edited(overlay->hooks.context, path);
}

/* These records are how space is won back, so they may use the reserve. */
static int append(sv_overlay *overlay, sv_record *record)
{
    int result = sv_overlay_append(overlay, record);
    if (result == -ENOSPC && sv_journal_spend_reserve(overlay->journal))
        result = sv_overlay_append(overlay, record);
    return result;
}

static int edit_note(editor *edits, const sv_edit *edit)
{
    SV_AUTO_FREE char *text =
        edit->data ? sv_memdup(edit->data, edit->size ? edit->size : strlen(edit->data)) : NULL;
    sv_record record = {.op = edit->op, .path = edit->path, .text = text};
    return sv_op_is_note(edit->op) ? append(edits->overlay, &record) : -EINVAL;
}

/* Stores the edit's contents: a file's in *data, a symlink's in *target. */
static int store_contents(sv_overlay *overlay, const sv_edit *edit, sv_data *data, char **target)
{
    if (!S_ISREG(edit->mode) && !S_ISLNK(edit->mode))
        return 0;
    if (edit->file) {
        SV_AUTO_CLOSE int fd = open(edit->file, O_RDONLY | O_CLOEXEC | O_NOFOLLOW);
        if (fd < 0 || S_ISREG(edit->mode))
            return fd < 0 ? -errno : sv_overlay_store_file(overlay, fd, data);
        SV_AUTO(sv_buf) text = {0};
        int result = sv_fd_read_all(fd, SV_OBJECTS_SMALL, &text);
        *target = sv_buf_steal(&text);
        return result;
    }
    if (S_ISLNK(edit->mode)) {
        *target = sv_memdup(edit->data, edit->size);
        return 0;
    }
    uint64_t own = 0;
    return sv_objects_add(sv_journal_objects(overlay->journal),
                          edit->size > SV_OBJECTS_SMALL ? &own : NULL, edit->data, edit->size,
                          data);
}

static int remove_tree(sv_overlay *overlay, const char *path)
{
    sv_found found;
    int result = sv_overlay_find(overlay, path, &found);
    if (result < 0)
        return result == -ENOENT ? 0 : result;
    SV_AUTO(sv_strings) names = {0};
    if (S_ISDIR(found.st.st_mode))
        result = sv_overlay_names(overlay, path, &names);
    for (size_t i = 0; result == 0 && i < names.count; i++) {
        SV_AUTO_FREE char *child = sv_path_join(path, names.items[i]);
        result = remove_tree(overlay, child);
    }
    if (result == 0)
        result = sv_overlay_remove(overlay, path, S_ISDIR(found.st.st_mode));
    announce(overlay, path);
    return result;
}

static int make(sv_overlay *overlay, const char *path, sv_new_file file)
{
    sv_node *node;
    file.uid = geteuid();
    file.gid = getegid();
    int result = sv_overlay_make(overlay, path, &file, &node);
    announce(overlay, path);
    return result;
}

/* Makes the directories above path. One that the agent deleted comes back with its old mode. */
static int make_parents(sv_overlay *overlay, const char *path, bool replace_files)
{
    SV_AUTO_FREE char *above = sv_path_parent(path);
    sv_found found;
    int result = sv_overlay_find(overlay, above, &found);
    if (result == 0 && S_ISDIR(found.st.st_mode))
        return 0;
    if (result == 0 && !replace_files)
        return -ENOTDIR;
    /* What is removed can uncover a real file or directory, so look again. */
    if (result == 0)
        return remove_tree(overlay, above) ?: make_parents(overlay, path, true);
    if (result == -ENOENT && *above)
        result = make_parents(overlay, above, replace_files);
    if (result < 0)
        return result;
    const sv_origin *origin = sv_tree_place(overlay->tree, above).origin;
    mode_t mode = origin && S_ISDIR(origin->mode) ? origin->mode : S_IFDIR | 0755;
    return make(overlay, above, (sv_new_file){.mode = mode});
}

static int set_dir_mode(sv_overlay *overlay, const sv_edit *edit)
{
    sv_node *node = NULL;
    int result = sv_overlay_pin(overlay, edit->path, SV_PIN_WHOLE, &node);
    if (result == 0 && node)
        result =
            append(overlay, &(sv_record){.op = SV_OP_CHMOD, .node = node->id, .mode = edit->mode});
    announce(overlay, edit->path);
    return result;
}

static bool is_directory(sv_overlay *overlay, const char *path)
{
    sv_found found;
    return sv_overlay_find(overlay, path, &found) == 0 && S_ISDIR(found.st.st_mode);
}

static int edit_put(editor *edits, const sv_edit *edit)
{
    sv_overlay *overlay = edits->overlay;
    if (!edit->mode)
        return remove_tree(overlay, edit->path);
    if (S_ISDIR(edit->mode) && is_directory(overlay, edit->path))
        return set_dir_mode(overlay, edit);

    sv_new_file file = {.mode = edit->mode};
    SV_AUTO_FREE char *target = NULL;
    int result = store_contents(overlay, edit, &file.data, &target);
    file.target = target;
    if (result == 0)
        result = make_parents(overlay, edit->path, true);
    if (result == 0)
        result = remove_tree(overlay, edit->path);
    if (result < 0)
        return result;
    /* Removing a new file uncovers any that a person has since made under its name. */
    if (S_ISDIR(edit->mode) && is_directory(overlay, edit->path))
        return set_dir_mode(overlay, edit);
    result = remove_tree(overlay, edit->path);
    return result < 0 ? result : make(overlay, edit->path, file);
}

static bool has_children(const sv_overlay *overlay, const char *path)
{
    sv_place place = sv_tree_place(overlay->tree, path);
    return (place.node && place.node->children) || (place.origin && place.origin->children);
}

static int edit_discard(editor *edits, const sv_edit *edit)
{
    sv_overlay *overlay = edits->overlay;
    sv_place place = sv_tree_place(overlay->tree, edit->path);
    if (!place.node && !place.origin)
        return 0;
    int result = *edit->path ? make_parents(overlay, edit->path, false) : 0;
    if (result < 0)
        return result;
    SV_AUTO(sv_changes) touched = {0};
    if (overlay->hooks.edited && has_children(overlay, edit->path))
        sv_changes_list(overlay->journal, &touched);
    result = append(overlay, &(sv_record){.op = SV_OP_DISCARD, .path = edit->path});
    announce(overlay, edit->path);
    for (size_t i = 0; i < touched.count; i++)
        if (sv_path_beneath(touched.items[i].path, edit->path))
            announce(overlay, touched.items[i].path);
    return result;
}

static int note_settled(void *settled, SV_UNUSED const sv_journal *journal, const sv_record *record,
                        SV_UNUSED sv_error *err)
{
    if (record->path && (record->op == SV_OP_DISCARD || (record->flags & SV_RECORD_LANDED)))
        sv_map_insert(settled, record->path)->count |=
            record->op == SV_OP_DISCARD ? DISCARDED : SETTLED;
    return 0;
}

/* Whether an earlier try at these edits, or a person's discard, has dealt with the path. */
static bool is_settled(const editor *edits, const char *path)
{
    SV_AUTO_FREE char *above = sv_strdup(path);
    for (size_t wanted = SETTLED | DISCARDED;; wanted = DISCARDED) {
        const sv_map_entry *entry = sv_map_find(&edits->settled, above);
        if (entry && (entry->count & wanted))
            return true;
        if (!*above)
            return false;
        char *slash = strrchr(above, '/');
        *(slash ? slash : above) = '\0';
    }
}

/* The journal that shows the tree as it was at seq. */
static const sv_journal *journal_at(editor *edits, uint64_t seq)
{
    if (edits->changed <= seq)
        return edits->overlay->journal;
    if (edits->then && edits->then_seq == seq)
        return edits->then;
    sv_journal_free(&edits->then);
    edits->then_seq = seq;
    sv_map_free(&edits->settled);
    if (sv_journal_read_earlier(edits->overlay->journal, seq, &edits->then, edits->err) < 0 ||
        sv_journal_peek(edits->then, note_settled, &edits->settled, edits->err) < 0)
        sv_journal_free(&edits->then);
    return edits->then;
}

int sv_overlay_store_version(sv_overlay *overlay, const sv_version *version, sv_data *data)
{
    sv_objects *objects = sv_journal_objects(overlay->journal);
    if (version->size <= SV_OBJECTS_SMALL) {
        SV_AUTO(sv_buf) bytes = {0};
        int result = sv_version_read(overlay->journal, version, &bytes);
        return result < 0 ? result : sv_objects_add(objects, NULL, bytes.data, bytes.size, data);
    }
    sv_import copy;
    int result = sv_objects_import_begin(objects, &copy);
    if (result < 0)
        return result;
    result = sv_version_copy(overlay->journal, version, copy.fd);
    if (result == 0)
        result = sv_objects_import_copy(&copy, copy.fd);
    *data = copy.data;
    return sv_objects_import_end(objects, &copy, result);
}

static int rebase(sv_overlay *overlay, const char *path, const sv_version *version, uint64_t flags)
{
    sv_record record = {.op = SV_OP_BASE, .flags = flags, .path = path};
    record.mode = version->mode;
    record.text = version->target;
    record.mtime = version->mtime;
    int result = version->content ? sv_overlay_store_version(overlay, version, &record.data) : 0;
    return result < 0 ? result : append(overlay, &record);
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
    return has_children(overlay, path) ||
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

static int edit_settle(editor *edits, const sv_edit *edit)
{
    sv_overlay *overlay = edits->overlay;
    bool landed = edit->kind == SV_EDIT_SETTLE;
    const sv_journal *earlier = journal_at(edits, edit->seq);
    if (!earlier)
        return REPORTED;
    sv_change then;
    sv_change now;
    bool touched = sv_changes_find(overlay->journal, edit->path, &now);
    if (!sv_changes_find(earlier, edit->path, &then) || is_settled(edits, edit->path) ||
        (!touched && !landed)) {
        announce(overlay, edit->path);
        return 0;
    }

    uint64_t flags = landed ? SV_RECORD_LANDED : 0;
    int result = 0;
    if (is_unchanged(&then, &now, edit->seq, overlay->tree) && !is_held(overlay, edit->path) &&
        (landed || !has_new_link(overlay->tree, edit->path)))
        result =
            append(overlay, &(sv_record){.op = SV_OP_RELEASE, .flags = flags, .path = edit->path});
    else if (landed)
        result = rebase(overlay, edit->path, &then.now, flags);
    announce(overlay, edit->path);
    return result;
}

static int edit_pin(editor *edits, const sv_edit *edit)
{
    return sv_overlay_pin_tree(edits->overlay, edit->path);
}

static int edit_base(editor *edits, const sv_edit *edit)
{
    sv_record record = {.op = SV_OP_BASE, .path = edit->path, .mode = edit->mode};
    SV_AUTO_FREE char *target = NULL;
    int result = store_contents(edits->overlay, edit, &record.data, &target);
    record.text = target;
    record.flags = edit->landed ? SV_RECORD_LANDED : 0;
    if (result == 0)
        result = append(edits->overlay, &record);
    announce(edits->overlay, edit->path);
    return result;
}

static int edit_expect(editor *edits, const sv_edit *edit)
{
    sv_change change;
    bool touched = sv_changes_find(edits->overlay->journal, edit->path, &change);
    return touched && change.seq > edit->seq ? -EAGAIN : 0;
}

static int edit_prune(editor *edits, const sv_edit *edit)
{
    SV_AUTO_FREE char *list = sv_memdup(edit->data, edit->size);
    return sv_journal_prune(edits->overlay->journal, list, edits->err) < 0 ? REPORTED : 0;
}

static int edit_rewind(editor *edits, const sv_edit *edit)
{
    return sv_rewind_apply(edits->overlay, edit->seq, edits->err);
}

static const struct {
    const char *verb;
    int (*apply)(editor *edits, const sv_edit *edit);
} kinds[] = {
    [SV_EDIT_NOTE] = {"journal a note on", edit_note},
    [SV_EDIT_PUT] = {"write", edit_put},
    [SV_EDIT_DISCARD] = {"discard", edit_discard},
    [SV_EDIT_SETTLE] = {"settle", edit_settle},
    [SV_EDIT_RELEASE] = {"release", edit_settle},
    [SV_EDIT_PIN] = {"pin", edit_pin},
    [SV_EDIT_BASE] = {"rebase", edit_base},
    [SV_EDIT_PRUNE] = {"prune", edit_prune},
    [SV_EDIT_EXPECT] = {"rely on", edit_expect},
    [SV_EDIT_REWIND] = {"rewind", edit_rewind},
};

static int apply_one(editor *edits, const sv_edit *edit)
{
    bool whole = edit->kind == SV_EDIT_NOTE || edit->kind == SV_EDIT_DISCARD ||
                 edit->kind == SV_EDIT_REWIND || edit->kind == SV_EDIT_PRUNE;
    const char *path = edit->path ? edit->path : "";
    if (edit->kind >= SV_COUNT(kinds) || !sv_path_valid(path) || (!*path && !whole))
        return sv_error_errno(edits->err, EINVAL, "cannot edit '%s' in the sandbox", path);
    sv_edit named = *edit;
    named.path = edit->kind == SV_EDIT_NOTE ? edit->path : path;
    int result;
    do
        result = kinds[edit->kind].apply(edits, &named);
    while (result == -ERESTART);
    if (result == 0 || result == REPORTED)
        return result < 0 ? -1 : 0;
    sv_error_errno(edits->err, result, "cannot %s %s", kinds[edit->kind].verb,
                   *path ? path : "the sandbox");
    if (result == -ENOTDIR && edit->kind == SV_EDIT_DISCARD)
        sv_error_remedy(edits->err, "a file took its directory's place; discard that directory");
    return -1;
}

int sv_edit_apply(sv_overlay *overlay, const sv_edit *edits, size_t count, sv_error *err)
{
    editor state = {.overlay = overlay, .changed = overlay->tree->changed, .err = err};
    int result = 0;
    for (size_t i = 0; result == 0 && i < count; i++) {
        result = apply_one(&state, &edits[i]);
        /* Other kinds change the tree themselves, or let other threads do so. */
        sv_edit_kind kind = edits[i].kind;
        if (kind != SV_EDIT_NOTE && kind != SV_EDIT_SETTLE && kind != SV_EDIT_RELEASE)
            state.changed = overlay->tree->changed;
    }
    sv_journal_free(&state.then);
    sv_map_free(&state.settled);
    return result;
}

int sv_edit_throwaway(int real, int parent, const char *name, const sv_edit *edits, size_t count,
                      sv_error *err)
{
    SV_AUTO_JOURNAL sv_journal *journal = NULL;
    if (sv_journal_open(parent, name, &journal, err) < 0)
        return -1;
    SV_AUTO(sv_overlay) overlay = {0};
    sv_overlay_init(&overlay, journal, real, (sv_overlay_options){0});
    return sv_edit_apply(&overlay, edits, count, err);
}
