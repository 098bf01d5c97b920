/* Finding the other names of a hard-linked real file.
 *
 * Only a walk can find them, so one walk notes every such file. A new link or a rename changes the
 * file's ctime, and a moved directory leaves a noted path dangling: either means walking again.
 */
#include <inttypes.h>

#include "journal/overlay.h"
#include "lib/clock.h"

typedef struct {
    struct timespec ctime;
    sv_strings paths;
} link_group;

static char *key_of(const struct stat *st)
{
    return sv_format("%" PRIx64 ":%" PRIx64, (uint64_t)st->st_dev, (uint64_t)st->st_ino);
}

static int note_file(void *links, const sv_walk_entry *entry)
{
    if (S_ISDIR(entry->st.st_mode) || entry->st.st_nlink < 2)
        return 0;
    SV_AUTO_FREE char *key = key_of(&entry->st);
    sv_map_entry *slot = sv_map_insert(links, key);
    if (!slot->value)
        slot->value = sv_alloc(sizeof(link_group));
    link_group *group = slot->value;
    group->ctime = entry->st.st_ctim;
    sv_strings_add(&group->paths, entry->path);
    return 0;
}

void sv_overlay_forget_links(sv_overlay *overlay)
{
    sv_map_entry *slot;
    for (size_t at = 0; (slot = sv_map_next(&overlay->links, &at));) {
        sv_strings_free(&((link_group *)slot->value)->paths);
        free(slot->value);
    }
    sv_map_free(&overlay->links);
}

static bool names_file(const sv_overlay *overlay, const char *path, const struct stat *file)
{
    struct stat st;
    return sv_overlay_stat_real(overlay, path, &st) == 0 && st.st_ino == file->st_ino &&
           st.st_dev == file->st_dev;
}

static bool is_current(const sv_overlay *overlay, const link_group *group, const struct stat *st)
{
    bool current = group && sv_time_compare(group->ctime, st->st_ctim) == 0;
    for (size_t i = 0; current && i < group->paths.count; i++)
        current = names_file(overlay, group->paths.items[i], st);
    return current;
}

int sv_overlay_real_names(sv_overlay *overlay, const struct stat *st, sv_strings *paths)
{
    if (!overlay->options.finds_links || S_ISDIR(st->st_mode) || st->st_nlink < 2)
        return 0;
    SV_AUTO_FREE char *key = key_of(st);
    if (!is_current(overlay, sv_map_get(&overlay->links, key), st)) {
        sv_overlay_forget_links(overlay);
        int result = sv_dir_walk(overlay->real, "", note_file, &overlay->links);
        if (result < 0)
            return result;
    }
    const link_group *group = sv_map_get(&overlay->links, key);
    for (size_t i = 0; group && i < group->paths.count; i++)
        sv_strings_add(paths, group->paths.items[i]);
    return 0;
}
