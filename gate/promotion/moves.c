/* A person who renames a directory in the middle of a promotion, or after a crash, takes its
 * temporary names along. They are found again by a walk, which is made only in that case. */
#include "gate/promotion/apply.h"

#include <errno.h>
#include <string.h>

#include "lib/file.h"
#include "lib/path.h"
#include "lib/table.h"

typedef struct {
    const sv_intent *intent;
    sv_map moves; /* from a directory's path in the intent to its present one */
    sv_strings found;
} search;

static void search_free(search *look)
{
    sv_map_free(&look->moves);
    sv_strings_free(&look->found);
}

static bool any_directory_moved(const sv_apply *apply)
{
    SV_AUTO(sv_cursor) cursor = {.root = apply->root};
    for (size_t i = 0; i < apply->intent.count; i++) {
        const sv_step *step = &apply->intent.steps[i];
        struct stat st;
        if (step->kind != SV_STEP_SWAP)
            continue;
        int dir = sv_cursor_seek(&cursor, step->path);
        if (dir == -ENOENT || (dir >= 0 && fstat(dir, &st) == 0 && st.st_ino != step->parent_ino))
            return true;
    }
    return false;
}

static int visit(void *context, const sv_walk_entry *entry)
{
    search *look = context;
    if (!sv_promotion_is_temporary(entry->name))
        return 0;
    size_t index = strtoul(strrchr(entry->name, '-') + 1, NULL, 10);
    if (index >= look->intent->count)
        return SV_WALK_SKIP;
    const sv_step *step = &look->intent->steps[index];
    if (strcmp(entry->name, sv_spot_temporary(look->intent, step).text) == 0) {
        SV_AUTO_FREE char *was = sv_path_parent(step->path);
        char *is = sv_path_parent(entry->path);
        sv_strings_take(&look->found, is);
        sv_map_insert(&look->moves, was)->value = is;
    }
    return SV_WALK_SKIP;
}

int sv_apply_follow_moves(sv_apply *apply, sv_error *err)
{
    SV_AUTO(search) look = {.intent = &apply->intent};
    if (!any_directory_moved(apply))
        return 0;
    int result = sv_dir_walk(apply->root, "", visit, &look);
    if (result < 0)
        return sv_apply_fail(err, result, "search", "the project");
    for (size_t i = 0; i < apply->intent.count; i++) {
        sv_step *step = &apply->intent.steps[i];
        SV_AUTO_FREE char *was = sv_path_parent(step->path);
        free(step->moved_parent);
        step->moved_parent = sv_strdup(sv_map_get(&look.moves, was));
    }
    return 0;
}
