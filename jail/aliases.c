#include "jail/aliases.h"

#include <string.h>

#include "lib/path.h"

/* Where a mount shows all or part of `inner`, a path from the root of its device; or NULL. */
static char *name_through(const sv_mount *mount, const char *inner)
{
    const char *rest = sv_path_beneath(inner, mount->root);
    if (rest)
        return sv_path_join(mount->point, rest);
    return sv_path_beneath(mount->root, inner) ? sv_strdup(mount->point) : NULL;
}

void sv_aliases_list(const sv_mounts *mounts, const char *path, sv_strings *names)
{
    sv_strings_add(names, path);
    const sv_mount *own = sv_mounts_find(mounts, path);
    if (!own)
        return;
    SV_AUTO_FREE char *inner = sv_path_join(own->root, sv_path_beneath(path, own->point));
    for (size_t i = 0; i < mounts->count; i++) {
        const sv_mount *other = &mounts->items[i];
        if (strcmp(other->device, own->device) != 0)
            continue;
        SV_AUTO_FREE char *name = name_through(other, inner);
        if (name && !sv_path_beneath(name, path) && sv_mounts_find(mounts, name) == other)
            sv_strings_add(names, name);
    }
}

void sv_aliases_list_deep(const sv_mounts *mounts, const char *path, sv_strings *names)
{
    sv_aliases_list(mounts, path, names);
    for (size_t i = 0; i < mounts->count; i++) {
        const char *rest = sv_path_beneath(mounts->items[i].point, path);
        if (rest && *rest)
            sv_aliases_list(mounts, mounts->items[i].point, names);
    }
}
