#include "jail/links.h"

#include <fts.h>
#include <inttypes.h>
#include <sys/stat.h>

#include "lib/table.h"

/* With `collect`, adds each file that has several names to `seen`. Without, returns the first that
 * is in it. */
static char *walk(const char *root, sv_map *seen, bool collect)
{
    SV_AUTO_FREE char *start = sv_strdup(root);
    FTS *tree = fts_open((char *const[]){start, NULL}, FTS_PHYSICAL | FTS_NOCHDIR, NULL);
    if (!tree)
        abort();
    char *found = NULL;
    for (const FTSENT *entry; !found && (entry = fts_read(tree));) {
        if (entry->fts_info != FTS_F || entry->fts_statp->st_nlink < 2)
            continue;
        SV_AUTO_FREE char *key = sv_format("%ju:%ju", (uintmax_t)entry->fts_statp->st_dev,
                                           (uintmax_t)entry->fts_statp->st_ino);
        if (collect)
            sv_map_insert(seen, key);
        else if (sv_map_find(seen, key))
            found = sv_strdup(entry->fts_path);
    }
    fts_close(tree);
    return found;
}

char *sv_links_find_shared(const char *directory, const sv_strings *trees)
{
    SV_AUTO(sv_map) seen = {0};
    free(walk(directory, &seen, true));
    char *found = NULL;
    for (size_t i = 0; i < trees->count && seen.table.count && !found; i++)
        found = walk(trees->items[i], &seen, false);
    return found;
}
