#include "journal/edit.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#include "journal/objects.h"
#include "journal/overlay.h"
#include "journal/prune.h"
#include "journal/rewind.h"
#include "journal/settle.h"
#include "lib/path.h"

/* In place of a negative errno: the editor's error has been filled in. */
#define REPORTED (-EBADMSG)

typedef struct {
    sv_overlay *overlay;
    sv_settler settler;
    sv_error *err;
} editor;

static int edit_note(editor *edits, const sv_edit *edit)
{
    SV_AUTO_FREE char *text =
        edit->data ? sv_memdup(edit->data, edit->size ? edit->size : strlen(edit->data)) : NULL;
    sv_record record = {.op = edit->op, .path = edit->path, .text = text};
    return sv_op_is_note(edit->op) ? sv_overlay_append_urgent(edits->overlay, &record) : -EINVAL;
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
    sv_overlay_announce(overlay, path);
    return result;
}

static int make(sv_overlay *overlay, const char *path, sv_new_file file)
{
    sv_node *node;
    file.uid = geteuid();
    file.gid = getegid();
    int result = sv_overlay_make(overlay, path, &file, &node);
    sv_overlay_announce(overlay, path);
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
        result = sv_overlay_append_urgent(
            overlay, &(sv_record){.op = SV_OP_CHMOD, .node = node->id, .mode = edit->mode});
    sv_overlay_announce(overlay, edit->path);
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
    if (overlay->hooks.edited && sv_tree_has_children(overlay->tree, edit->path))
        sv_changes_list(overlay->journal, &touched);
    result =
        sv_overlay_append_urgent(overlay, &(sv_record){.op = SV_OP_DISCARD, .path = edit->path});
    sv_overlay_announce(overlay, edit->path);
    for (size_t i = 0; i < touched.count; i++)
        if (sv_path_beneath(touched.items[i].path, edit->path))
            sv_overlay_announce(overlay, touched.items[i].path);
    return result;
}

static int edit_settle(editor *edits, const sv_edit *edit)
{
    return sv_settler_apply(&edits->settler, edit, edits->err);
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
        result = sv_overlay_append_urgent(edits->overlay, &record);
    sv_overlay_announce(edits->overlay, edit->path);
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
    editor state = {overlay, {.overlay = overlay, .changed = overlay->tree->changed}, err};
    int result = 0;
    for (size_t i = 0; result == 0 && i < count; i++) {
        result = apply_one(&state, &edits[i]);
        /* Other kinds change the tree themselves, or let other threads do so. */
        sv_edit_kind kind = edits[i].kind;
        if (kind != SV_EDIT_NOTE && kind != SV_EDIT_SETTLE && kind != SV_EDIT_RELEASE)
            state.settler.changed = overlay->tree->changed;
    }
    sv_settler_free(&state.settler);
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
