#include "gate/base.h"

#include <errno.h>

#include "gate/promotion/promotion.h"
#include "lib/file.h"
#include "lib/path.h"

typedef struct {
    uint64_t mode;
    uint64_t ino;
    uint64_t size;
    int64_t times[4];
} identity;

struct sv_base_file {
    char *path;
    identity identity;
};

typedef struct {
    sv_ignore *ignore;
    sv_base *base;
    sv_hasher directories;
    sv_error *err;
} walker;

static void hash_file(sv_hasher *hasher, const sv_base_file *file)
{
    sv_hasher_add_text(hasher, file->path);
    sv_hasher_add(hasher, &file->identity, sizeof file->identity);
}

static int visit(void *context, const sv_walk_entry *entry)
{
    walker *walk = context;
    const struct stat *st = &entry->st;
    if (sv_promotion_is_temporary(entry->name))
        return SV_WALK_SKIP;
    /* A directory's times also move for the ignored files in it, and a build makes new ones. */
    if (S_ISDIR(st->st_mode)) {
        sv_stays why;
        if (sv_ignore_check(walk->ignore, entry->path, st->st_mode, &why, walk->err) < 0)
            return -ECANCELED;
        if (why)
            sv_strings_add(&walk->base->beside, entry->path);
        else
            sv_hasher_add(&walk->directories, &st->st_ctim, sizeof st->st_ctim);
        return why ? SV_WALK_SKIP : 0;
    }
    if (S_ISLNK(st->st_mode))
        sv_strings_add(&walk->base->beside, entry->path);
    *SV_APPEND(walk->base->found, walk->base->found_count) = (sv_base_file){
        .path = sv_strdup(entry->path),
        .identity = {.mode = st->st_mode,
                     .ino = st->st_ino,
                     .size = (uint64_t)st->st_size,
                     .times = {st->st_mtim.tv_sec, st->st_mtim.tv_nsec, st->st_ctim.tv_sec,
                               st->st_ctim.tv_nsec}},
    };
    return 0;
}

int sv_base_walk(const sv_project *project, sv_ignore *ignore, sv_base *base, sv_error *err)
{
    *base = (sv_base){0};
    walker walk = {.ignore = ignore, .base = base, .err = err};
    struct stat root = {0};
    sv_path_stat(project->fd, "", &root);
    sv_hasher_start(&walk.directories);
    sv_hasher_add(&walk.directories, &root.st_ctim, sizeof root.st_ctim);
    int result = sv_dir_walk(project->fd, "", visit, &walk);
    if (result == -ECANCELED)
        return -1;
    if (result < 0)
        return sv_error_errno(err, result, "cannot walk %s", project->path);
    sv_hasher hasher;
    sv_hasher_start(&hasher);
    for (size_t i = 0; i < base->found_count; i++)
        hash_file(&hasher, &base->found[i]);
    base->walk = sv_hasher_finish(&hasher);
    sv_hasher_add(&walk.directories, base->walk.bytes, SV_HASH_SIZE);
    base->stamp = sv_hasher_finish(&walk.directories);
    return 0;
}

int sv_base_sift(sv_base *base, sv_ignore *ignore, sv_error *err)
{
    if (base->sifted)
        return 0;
    sv_hasher hasher;
    sv_hasher_start(&hasher);
    for (size_t i = 0; i < base->found_count; i++) {
        const sv_base_file *file = &base->found[i];
        sv_stays why;
        if (sv_ignore_check(ignore, file->path, (mode_t)file->identity.mode, &why, err) < 0)
            return -1;
        if (!why)
            hash_file(&hasher, file);
        if (!why && S_ISREG(file->identity.mode))
            sv_strings_add(&base->files, file->path);
    }
    base->hash = sv_hasher_finish(&hasher);
    base->sifted = true;
    return 0;
}

void sv_base_free(sv_base *base)
{
    for (size_t i = 0; i < base->found_count; i++)
        free(base->found[i].path);
    free(base->found);
    sv_strings_free(&base->files);
    sv_strings_free(&base->beside);
    *base = (sv_base){0};
}
