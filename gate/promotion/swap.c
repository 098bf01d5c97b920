/* No rename here destroys anything. What was at a path comes out under its temporary name, where
 * no editor will save over it, and is checked there: a check made only beforehand would miss a
 * save between the check and the rename. */
#include "gate/promotion/apply.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>

#include "lib/clock.h"
#include "lib/path.h"
#include "lib/text.h"

static int check_one(sv_apply *apply, sv_step *step, sv_step_side side, int dir, const char *name)
{
    int result = sv_spot_holds(step, side, dir, name);
    if (result <= 0)
        return result < 0 ? result : -ESTALE;
    if (!S_ISDIR(sv_step_state(step, side)->mode) || step->kind == SV_STEP_CHMOD)
        return 0;
    return sv_spot_has_no_strangers(&apply->intent, step, side, dir, name, &apply->conflicts);
}

/* Records a conflict wherever dir/name, with all that travels in it, differs from one side. */
static int check(sv_apply *apply, sv_step *top, sv_step_side side, int dir, const char *name,
                 sv_error *err)
{
    SV_AUTO(sv_cursor) cursor = {.root = dir};
    bool whole = top->kind == SV_STEP_SWAP && S_ISDIR(sv_step_state(top, side)->mode);
    const sv_step *end = whole ? &apply->intent.steps[top->end] : top + 1;
    for (sv_step *step = top; step < end; step++) {
        SV_AUTO_FREE char *path = sv_spot_renamed(top, name, step);
        int result = step == top ? dir : sv_cursor_seek(&cursor, path);
        if (result >= 0)
            result = check_one(apply, step, side, result, sv_path_name(path));
        if (result < 0 && sv_apply_note(apply, result, "check", step->path, err) < 0)
            return -1;
    }
    return 0;
}

/* Finds most conflicts, and names them all, before anything has visibly changed. */
static int check_everything(sv_apply *apply, sv_error *err)
{
    SV_AUTO(sv_cursor) cursor = {.root = apply->root};
    for (size_t i = 0; i < apply->intent.count; i++) {
        sv_step *step = &apply->intent.steps[i];
        if (step->kind == SV_STEP_INSIDE)
            continue;
        sv_temporary temporary = sv_spot_temporary(&apply->intent, step);
        int dir = sv_cursor_seek(&cursor, step->path);
        int result = dir < 0 ? sv_apply_note(apply, dir, "check", step->path, err)
                             : check(apply, step, SV_SIDE_OLD, dir, sv_path_name(step->path), err);
        if (result == 0 && dir >= 0 && step->kind == SV_STEP_SWAP && step->now.mode)
            result = check(apply, step, SV_SIDE_NEW, dir, temporary.text, err);
        if (result < 0)
            return -1;
    }
    return sv_apply_check_conflicts(apply, err);
}

/* A build that ran since staging has made its output, from the old file, newer than the new. */
static int freshen(sv_step *step, int dir, const char *temporary)
{
    /* A file that cannot be read back is known by its recorded mtime alone. */
    if (!(step->now.mode & S_IRUSR))
        return 0;
    struct timespec now = sv_time_split(sv_time_now());
    step->now.mtime = now;
    return utimensat(dir, temporary, (struct timespec[]){now, now}, AT_SYMLINK_NOFOLLOW);
}

static int rename_into_place(sv_step *step, int dir, const char *temporary)
{
    const char *name = sv_path_name(step->path);
    if (!step->now.mode)
        return renameat2(dir, name, dir, temporary, RENAME_NOREPLACE);
    if (step->old.mode && S_ISREG(step->now.mode) && freshen(step, dir, temporary) < 0)
        return -1;
    return renameat2(dir, temporary, dir, name,
                     step->old.mode ? RENAME_EXCHANGE : RENAME_NOREPLACE);
}

static int refuse_filesystem(const sv_step *step, sv_error *err)
{
    sv_error_set(err, SV_EXIT_FAILED,
                 "cannot promote %s: its filesystem has no atomic exchange (renameat2), so a save "
                 "made at the same moment could be lost",
                 step->path);
    return sv_error_remedy(err,
                           "keep the project on a local filesystem such as ext4, XFS or Btrfs, "
                           "or use 'sentvibe diff | git apply'");
}

static int swap_step(sv_apply *apply, sv_step *step, int dir, sv_error *err)
{
    sv_temporary temporary = sv_spot_temporary(&apply->intent, step);
    if (rename_into_place(step, dir, temporary.text) < 0) {
        if (errno == EINVAL || errno == ENOSYS || errno == EOPNOTSUPP)
            return refuse_filesystem(step, err);
        return sv_apply_note(apply, -errno, step->now.mode ? "replace" : "delete", step->path, err);
    }
    step->swapped = true;
    if (!step->old.mode)
        return 0;
    /* Timestamps are too coarse to vouch for what is about to be deleted: have it read. */
    for (sv_step *inner = step; inner < &apply->intent.steps[step->end]; inner++)
        inner->old.ctime = (struct timespec){0};
    return check(apply, step, SV_SIDE_OLD, dir, temporary.text, err);
}

static int chmod_step(sv_apply *apply, sv_step *step, int dir, sv_flush *flush, sv_error *err)
{
    int result =
        sv_spot_chmod(dir, sv_path_name(step->path), step->old.mode, step->now.mode, flush);
    if (result > 0)
        return 0;
    return sv_apply_note(apply, result ? result : -ESTALE, "change the mode of", step->path, err);
}

static int apply_step(sv_apply *apply, sv_step *step, sv_flush *flush, sv_error *err)
{
    bool chmods = step->kind == SV_STEP_CHMOD && !S_ISDIR(step->old.mode);
    if (step->kind != SV_STEP_SWAP && !chmods)
        return 0;
    /* Resolved afresh, so as not to follow a directory that has just left the project. */
    SV_AUTO(sv_cursor) cursor = {.root = apply->root};
    int dir = sv_cursor_seek(&cursor, step->path);
    if (dir < 0)
        return sv_apply_note(apply, dir, "reach", step->path, err);
    return chmods ? chmod_step(apply, step, dir, flush, err) : swap_step(apply, step, dir, err);
}

int sv_apply_swap(sv_apply *apply, sv_error *err)
{
    SV_AUTO(sv_flush) flush = sv_flush_start(apply->intent.count);
    if (check_everything(apply, err) < 0)
        return -1;
    for (size_t i = 0; i < apply->intent.count; i++) {
        if (apply_step(apply, &apply->intent.steps[i], &flush, err) < 0 ||
            sv_apply_check_conflicts(apply, err) < 0)
            return -1;
        sv_apply_tick(apply);
    }
    return sv_apply_flush(apply, &flush, err);
}
