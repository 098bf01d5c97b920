#include "lib/mounts.h"

#include <errno.h>
#include <limits.h>
#include <mntent.h>
#include <stdio.h>

#include "lib/path.h"

int sv_mounts_read(sv_mounts *mounts, sv_error *err)
{
    *mounts = (sv_mounts){0};
    FILE *table = setmntent("/proc/self/mounts", "re");
    if (!table) {
        sv_error_errno(err, errno, "cannot read /proc/self/mounts");
        return sv_error_remedy(err, "mount /proc");
    }
    struct mntent entry;
    char line[8 * PATH_MAX];
    while (getmntent_r(table, &entry, line, sizeof line))
        *SV_APPEND(mounts->items, mounts->count) = (sv_mount){
            .point = sv_strdup(entry.mnt_dir),
            .type = sv_strdup(entry.mnt_type),
            .source = sv_strdup(entry.mnt_fsname),
        };
    endmntent(table);
    return 0;
}

const sv_mount *sv_mounts_find(const sv_mounts *mounts, const char *path)
{
    const sv_mount *found = NULL;
    for (size_t i = 0; i < mounts->count; i++) {
        const sv_mount *mount = &mounts->items[i];
        if (sv_path_beneath(path, mount->point) &&
            (!found || sv_path_beneath(mount->point, found->point)))
            found = mount;
    }
    return found;
}

void sv_mounts_free(sv_mounts *mounts)
{
    for (size_t i = 0; i < mounts->count; i++) {
        free(mounts->items[i].point);
        free(mounts->items[i].type);
        free(mounts->items[i].source);
    }
    free(mounts->items);
    *mounts = (sv_mounts){0};
}
