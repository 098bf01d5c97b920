#include "gate/promotion/apply.h"

#include <errno.h>

#include "lib/path.h"
#include "lib/table.h"

#define CONFLICTS_NAMED 5

static const struct {
    int errnum;
    const char *remedy;
} remedies[] = {
    {EACCES, "give yourself permission for it and for its directory, then try again"},
    {EPERM, "check who owns it and its directory, and that neither is immutable (lsattr)"},
    {EROFS, "mount that filesystem read-write, then try again"},
    {EBUSY, "unmount what is mounted there, or discard the change to that path"},
    {EXDEV, "discard the change to that path, and make it by hand"},
    {EIO, "check the disk (dmesg), then try again"},
};

void sv_apply_tick(sv_apply *apply)
{
    if (apply->progress && apply->done < apply->total)
        apply->progress(apply->context, ++apply->done, apply->total);
}

int sv_apply_seek(sv_cursor *cursor, const sv_step *step)
{
    if (!step->moved_parent)
        return sv_cursor_seek(cursor, step->path);
    SV_AUTO_FREE char *path = sv_path_join(step->moved_parent, sv_path_name(step->path));
    return sv_cursor_seek(cursor, path);
}

int sv_apply_flush(sv_apply *apply, sv_flush *flush, sv_error *err)
{
    SV_AUTO(sv_cursor) cursor = {.root = apply->root};
    SV_AUTO(sv_map) seen = {0};
    for (size_t i = 0; i < apply->intent.count; i++) {
        const sv_step *step = &apply->intent.steps[i];
        if (step->kind != SV_STEP_SWAP && step->kind != SV_STEP_RMDIR)
            continue;
        int result = sv_apply_seek(&cursor, step);
        if (result >= 0 && sv_map_insert(&seen, cursor.parent)->count++ == 0)
            result = sv_flush_add_name(flush, result, "");
        if (result < 0 && result != -ENOENT)
            return sv_apply_fail(err, result, "sync the directory of", step->path);
    }
    int result = sv_flush_wait(flush);
    return result < 0 ? sv_apply_fail(err, result, "sync", "the project") : 0;
}

int sv_apply_fail(sv_error *err, int errnum, const char *action, const char *path)
{
    sv_error_errno(err, errnum, "cannot %s %s", action, path);
    for (size_t i = 0; i < SV_COUNT(remedies); i++)
        if (remedies[i].errnum == err->errnum)
            sv_error_remedy(err, "%s", remedies[i].remedy);
    return -1;
}

int sv_apply_note(sv_apply *apply, int errnum, const char *action, const char *path, sv_error *err)
{
    static const int changed[] = {ESTALE, ENOENT, EEXIST, ELOOP, ENOTDIR, EISDIR};
    for (size_t i = 0; i < SV_COUNT(changed); i++) {
        if (changed[i] == -errnum) {
            sv_strings_add(&apply->conflicts, path);
            return 0;
        }
    }
    return sv_apply_fail(err, errnum, action, path);
}

int sv_apply_check_conflicts(const sv_apply *apply, sv_error *err)
{
    const sv_strings *paths = &apply->conflicts;
    if (!paths->count)
        return 0;
    SV_AUTO(sv_buf) names = {0};
    for (size_t i = 0; i < SV_MIN(paths->count, CONFLICTS_NAMED); i++)
        sv_buf_printf(&names, "%s%s", i ? ", " : "", paths->items[i]);
    if (paths->count > CONFLICTS_NAMED)
        sv_buf_printf(&names, " and %zu more", paths->count - CONFLICTS_NAMED);
    sv_error_set(err, SV_EXIT_CONFLICT, "changed in the real tree meanwhile: %s",
                 sv_buf_text(&names));
    return sv_error_remedy(err, "nothing was promoted; 'sentvibe status' shows where both changed");
}

void sv_apply_free(sv_apply *apply)
{
    sv_intent_free(&apply->intent);
    sv_strings_free(&apply->conflicts);
    sv_strings_free(&apply->spared);
    sv_strings_free(&apply->rescued);
    *apply = (sv_apply){.root = apply->root, .kept = -1};
}
