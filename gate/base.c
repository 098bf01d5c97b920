#include "gate/base.h"

static void hash_file(sv_hasher *hasher, const sv_walked *file)
{
    sv_hasher_add_text(hasher, file->path);
    sv_hasher_add(hasher, &file->identity, sizeof file->identity);
}

/* A directory's times also move for the ignored files in it, and a build makes new ones. So they
 * count for the stamp alone. */
static void hash_tree(sv_base *base, const sv_walked *dir, sv_hasher *files, sv_hasher *directories)
{
    hash_file(directories, dir);
    for (size_t i = 0; i < dir->count; i++) {
        const sv_walked *entry = &dir->entries[i];
        uint64_t mode = entry->identity.mode;
        if (entry->stays || S_ISLNK(mode))
            sv_strings_add(&base->beside, entry->path);
        if (S_ISDIR(mode) && !entry->stays)
            hash_tree(base, entry, files, directories);
        else if (mode && !S_ISDIR(mode))
            hash_file(files, entry);
    }
}

int sv_base_walk(const sv_project *project, sv_ignore *ignore, sv_base *base, sv_error *err)
{
    *base = (sv_base){0};
    if (sv_walk_project(project, ignore, &base->found, err) < 0)
        return -1;
    sv_hasher files;
    sv_hasher directories;
    sv_hasher_start(&files);
    sv_hasher_start(&directories);
    hash_tree(base, &base->found, &files, &directories);
    base->walk = sv_hasher_finish(&files);
    sv_hasher_add(&directories, base->walk.bytes, SV_HASH_SIZE);
    base->stamp = sv_hasher_finish(&directories);
    return 0;
}

static int sift(sv_base *base, const sv_walked *entry, sv_ignore *ignore, sv_hasher *hasher,
                sv_error *err)
{
    mode_t mode = (mode_t)entry->identity.mode;
    for (size_t i = 0; i < entry->count; i++)
        if (sift(base, &entry->entries[i], ignore, hasher, err) < 0)
            return -1;
    if (!mode || S_ISDIR(mode))
        return 0;
    sv_stays why;
    if (sv_ignore_check(ignore, entry->path, mode, &why, err) < 0)
        return -1;
    if (!why)
        hash_file(hasher, entry);
    if (!why && S_ISREG(mode))
        sv_strings_add(&base->files, entry->path);
    return 0;
}

int sv_base_sift(sv_base *base, sv_ignore *ignore, sv_error *err)
{
    if (base->sifted)
        return 0;
    sv_hasher hasher;
    sv_hasher_start(&hasher);
    if (sift(base, &base->found, ignore, &hasher, err) < 0)
        return -1;
    base->hash = sv_hasher_finish(&hasher);
    base->sifted = true;
    sv_walked_free(&base->found);
    return 0;
}

void sv_base_free(sv_base *base)
{
    sv_walked_free(&base->found);
    sv_strings_free(&base->files);
    sv_strings_free(&base->beside);
    *base = (sv_base){0};
}
