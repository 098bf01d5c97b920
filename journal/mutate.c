/* The operations that change the view. Each pins what it touches, which changes nothing that can be
 * seen, and then appends one record, which changes all of it at once. */
#include <errno.h>
#include <stdio.h>

#include "journal/objects.h"
#include "journal/overlay.h"
#include "lib/path.h"

int sv_overlay_append(sv_overlay *overlay, sv_record *record)
{
    if (overlay->hooks.name_actor)
        overlay->hooks.name_actor(overlay->hooks.context, record);
    return sv_journal_append(overlay->journal, record);
}

int sv_overlay_append_urgent(sv_overlay *overlay, sv_record *record)
{
    int result = sv_overlay_append(overlay, record);
    if (result == -ENOSPC && sv_journal_spend_reserve(overlay->journal))
        result = sv_overlay_append(overlay, record);
    return result;
}

void sv_overlay_announce(const sv_overlay *overlay, const char *path)
{
    if (overlay->hooks.edited)
        overlay->hooks.edited(overlay->hooks.context, path);
}

/* Pins the directory above path, and gives the two fields that name path in a record. */
static int locate(sv_overlay *overlay, const char *path, uint64_t *parent, const char **name)
{
    SV_AUTO_FREE char *above = sv_path_parent(path);
    sv_node *dir = NULL;
    int result = sv_overlay_pin(overlay, above, SV_PIN_WHOLE, &dir);
    if (result < 0 || !dir)
        return result;
    *parent = dir->id;
    *name = sv_path_name(path);
    return S_ISDIR(dir->mode) ? 0 : -ENOTDIR;
}

static int locate_free(sv_overlay *overlay, const char *path, sv_record *record)
{
    sv_found found;
    int result = sv_overlay_find(overlay, path, &found);
    if (result != -ENOENT)
        return result == 0 ? -EEXIST : result;
    return locate(overlay, path, &record->parent, &record->name);
}

int sv_overlay_make(sv_overlay *overlay, const char *path, const sv_new_file *file, sv_node **node)
{
    sv_record record = {
        .op = sv_op_that_makes(file->mode),
        .mode = file->mode,
        .uid = file->uid,
        .gid = file->gid,
        .rdev = file->rdev,
        .text = file->target,
        .data = file->data,
    };
    int result = locate_free(overlay, path, &record);
    if (result == 0)
        result = sv_overlay_append(overlay, &record);
    if (result == 0)
        *node = sv_tree_node(overlay->tree, record.seq);
    return result;
}

int sv_overlay_link(sv_overlay *overlay, sv_node *node, const char *path)
{
    if (!node->names)
        return -ENOENT;
    sv_record record = {.op = SV_OP_LINK, .node = node->id};
    int result = locate_free(overlay, path, &record);
    return result < 0 ? result : sv_overlay_append(overlay, &record);
}

static void count_entry(void *count, SV_UNUSED const char *name, SV_UNUSED unsigned type)
{
    ++*(size_t *)count;
}

static int check_removal(sv_overlay *overlay, const char *path, const sv_found *found, bool is_dir)
{
    if (S_ISDIR(found->st.st_mode) != is_dir)
        return is_dir ? -ENOTDIR : -EISDIR;
    size_t count = 0;
    int result = is_dir ? sv_overlay_list(overlay, path, count_entry, &count) : 0;
    return result == 0 && count ? -ENOTEMPTY : result;
}

/* Gets path ready to be removed by `record`: as a node, or described in the record itself. */
static int prepare_removal(sv_overlay *overlay, const char *path, const sv_found *found,
                           sv_record *record, char **target)
{
    const sv_node *pinned = sv_tree_place(overlay->tree, path).node;
    if (pinned)
        return S_ISDIR(pinned->mode) ? sv_overlay_claim_dir(overlay, path) : 0;
    SV_AUTO(sv_strings) names = {0};
    int result = sv_overlay_real_names(overlay, &found->st, &names);
    if (result < 0)
        return result;
    /* The names that stay have to show the new link count. */
    sv_node *node;
    if (names.count > 1)
        return sv_overlay_pin(overlay, path, SV_PIN_WHOLE, &node);
    return sv_overlay_describe_base(overlay, path, &found->st, record, target);
}

/* A real file that appeared since the view made its own of that name shows once that is gone. */
static int append_and_cover(sv_overlay *overlay, sv_record *record, const char *vacated)
{
    sv_found found;
    int result = sv_overlay_append(overlay, record);
    if (result == 0 && overlay->options.never_lands &&
        sv_overlay_find(overlay, vacated, &found) == 0 && !found.node)
        sv_overlay_remove(overlay, vacated, false);
    return result;
}

int sv_overlay_remove(sv_overlay *overlay, const char *path, bool is_dir)
{
    sv_record record = {.op = is_dir ? SV_OP_RMDIR : SV_OP_UNLINK};
    SV_AUTO_FREE char *target = NULL;
    sv_found found;
    int result = sv_overlay_find(overlay, path, &found);
    if (result == 0)
        result = check_removal(overlay, path, &found, is_dir);
    if (result == 0)
        result = prepare_removal(overlay, path, &found, &record, &target);
    if (result == 0)
        result = locate(overlay, path, &record.parent, &record.name);
    return result < 0 ? result : append_and_cover(overlay, &record, path);
}

/* Everything that can refuse a rename, before anything is pinned for it. Returns 1 if there is
 * something at the target. */
static int check_rename(sv_overlay *overlay, const char *from, const char *to, unsigned flags,
                        sv_found *victim)
{
    sv_found source;
    bool known = !(flags & ~(unsigned)(RENAME_NOREPLACE | RENAME_EXCHANGE));
    int result = known ? sv_overlay_find(overlay, from, &source) : -EINVAL;
    if (result < 0)
        return result;
    result = sv_overlay_find(overlay, to, victim);
    if (result < 0)
        return result == -ENOENT && !(flags & RENAME_EXCHANGE) ? 0 : result;
    if (flags & RENAME_NOREPLACE)
        return -EEXIST;
    if (!(flags & RENAME_EXCHANGE))
        result = check_removal(overlay, to, victim, S_ISDIR(source.st.st_mode));
    return result < 0 ? result : 1;
}

int sv_overlay_rename(sv_overlay *overlay, const char *from, const char *to, unsigned flags)
{
    sv_found victim;
    int replaces = check_rename(overlay, from, to, flags, &victim);
    int result = replaces < 0 ? replaces : sv_overlay_pin_tree(overlay, from);
    if (result < 0)
        return result;
    const sv_node *moved = sv_tree_place(overlay->tree, from).node;
    if (!moved || moved == sv_tree_place(overlay->tree, to).node)
        return moved ? 0 : -ENOENT;

    sv_record record = {.op = SV_OP_RENAME,
                        .flags = flags & RENAME_EXCHANGE ? SV_RECORD_EXCHANGE : 0};
    SV_AUTO_FREE char *target = NULL;
    if (replaces)
        result = record.flags ? sv_overlay_pin_tree(overlay, to)
                              : prepare_removal(overlay, to, &victim, &record, &target);
    if (result == 0)
        result = locate(overlay, from, &record.parent, &record.name);
    if (result == 0)
        result = locate(overlay, to, &record.to_parent, &record.to_name);
    return result < 0 ? result : append_and_cover(overlay, &record, from);
}

int sv_overlay_truncate(sv_overlay *overlay, sv_node *node, uint64_t size)
{
    /* A pin without contents has already emptied the file, so the operation can no longer fail. */
    bool done = !size && !node->size && node->seq == node->id;
    int result = sv_overlay_append(
        overlay, &(sv_record){.op = SV_OP_TRUNCATE, .node = node->id, .size = size});
    return done ? 0 : result;
}

int sv_overlay_write(sv_overlay *overlay, sv_node *node, const void *bytes, size_t size,
                     uint64_t offset)
{
    if (!size)
        return 0;
    sv_record record = {.op = SV_OP_WRITE, .node = node->id, .offset = offset};
    bool small = SV_MAX(node->size, offset + size) <= SV_OBJECTS_SMALL;
    int result = sv_objects_add(sv_journal_objects(overlay->journal), small ? NULL : &node->object,
                                bytes, size, &record.data);
    return result < 0 ? result : sv_overlay_append(overlay, &record);
}
