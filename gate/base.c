#include "gate/base.h"

#include <errno.h>

#include "gate/promotion/promotion.h"
#include "lib/file.h"

typedef struct {
    sv_hasher hasher;
    sv_ignore *ignore;
    sv_base *base;
    sv_error *err;
} walker;

static int visit(void *context, const sv_walk_entry *entry)
{
    walker *walk = context;
    const struct stat *st = &entry->st;
    sv_stays why;
    if (sv_promotion_is_temporary(entry->name))
        return SV_WALK_SKIP;
    if (sv_ignore_check(walk->ignore, entry->path, st->st_mode, &why, walk->err) < 0)
        return -ECANCELED;
    if (why)
        return SV_WALK_SKIP;
    /* A directory's times also move for the ignored files in it, and a build makes new ones. */
    if (S_ISDIR(st->st_mode))
        return 0;
    const uint64_t identity[] = {
        st->st_mode,
        st->st_ino,
        (uint64_t)st->st_size,
        (uint64_t)st->st_mtim.tv_sec,
        (uint64_t)st->st_mtim.tv_nsec,
        (uint64_t)st->st_ctim.tv_sec,
        (uint64_t)st->st_ctim.tv_nsec,
    };
    sv_hasher_add_text(&walk->hasher, entry->path);
    sv_hasher_add(&walk->hasher, identity, sizeof identity);
    if (S_ISREG(st->st_mode))
        sv_strings_add(&walk->base->files, entry->path);
    return 0;
}

int sv_base_read(const sv_project *project, sv_ignore *ignore, sv_base *base, sv_error *err)
{
    *base = (sv_base){0};
    walker walk = {.ignore = ignore, .base = base, .err = err};
    sv_hasher_start(&walk.hasher);
    int result = sv_dir_walk(project->fd, "", visit, &walk);
    if (result == -ECANCELED)
        return -1;
    if (result < 0)
        return sv_error_errno(err, result, "cannot walk %s", project->path);
    base->hash = sv_hasher_finish(&walk.hasher);
    return 0;
}

void sv_base_free(sv_base *base)
{
    sv_strings_free(&base->files);
}
