/* The endings of a promotion. They decide from what they find and not from what was logged, so
 * they serve a failed attempt, a crash, and a crash of their own alike.
 *
 * One rule keeps a person's work safe: nothing is deleted except under a temporary name, and then
 * only if it is known to be a copy, of the old contents that the record keeps or of the new ones
 * that the sandbox has. Anything else gets its name back or, if that is taken, one beside it.
 */
#include "gate/promotion/apply.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "lib/file.h"
#include "lib/path.h"

#define RESCUED_STEM_MAX 200

typedef struct {
    sv_apply *apply;
    sv_flush *flush;
    sv_step_side winner;
    sv_step *step;
    int dir;
    const char *parent; /* the path of dir */
    const char *name;
    const char *temporary;
} site;

/* Returns a negative errno on failure. */
typedef int (*site_action)(const site *at);

static int rename_at(const site *at, const char *from, const char *to, unsigned flags)
{
    return renameat2(at->dir, from, at->dir, to, flags) < 0 ? -errno : 0;
}

static void report(const site *at, sv_strings *list, const char *name)
{
    sv_strings_take(list, sv_path_join(at->parent, name));
}

/* The same at every attempt, so that a later one can still report it. */
static char *rescue_name(const site *at)
{
    int size = (int)strnlen(at->name, RESCUED_STEM_MAX);
    while (size > 1 && (at->name[size] & 0xc0) == 0x80)
        size--;
    return sv_format("%.*s.saved-%.8s-%td", size, at->name, at->apply->intent.id,
                     at->step - at->apply->intent.steps);
}

static int rescue(const site *at)
{
    SV_AUTO_FREE char *name = rescue_name(at);
    int result = rename_at(at, at->temporary, name, RENAME_NOREPLACE);
    if (result == 0)
        report(at, &at->apply->rescued, name);
    return result;
}

static int report_earlier_rescue(const site *at)
{
    if (!at->apply->recovering)
        return 0;
    SV_AUTO_FREE char *name = rescue_name(at);
    int result = sv_spot_exists(at->dir, name);
    if (result > 0)
        report(at, &at->apply->rescued, name);
    return result;
}

static int give_back(const site *at)
{
    int result = rename_at(at, at->temporary, at->name, RENAME_NOREPLACE);
    return result == -EEXIST ? rescue(at) : result;
}

/* Waiting cures none of these, so they leave the file to be given back and do not stop recovery. */
static bool must_stay(int result)
{
    return result == -ENOENT || result == -ENOTEMPTY || result == -EEXIST || result == -ENOTDIR ||
           result == -EISDIR || result == -EACCES || result == -EPERM || result == -EBUSY;
}

static int remove_if_known(sv_step *step, sv_step_side side, int dir, const char *name)
{
    mode_t mode = sv_step_state(step, side)->mode;
    if (!S_ISDIR(mode)) {
        int result = mode ? sv_spot_holds(step, side, dir, name) : 0;
        return result <= 0 ? result : unlinkat(dir, name, 0) < 0 ? -errno : 0;
    }
    if (unlinkat(dir, name, AT_REMOVEDIR) == 0)
        return 0;
    int result = -errno;
    if (must_stay(result) && side == SV_SIDE_OLD && mode != sv_spot_working_mode(step))
        sv_spot_chmod(dir, name, sv_spot_working_mode(step), mode, NULL);
    return result;
}

static int open_if_closed(sv_step *step, sv_step_side side, int dir, const char *name)
{
    mode_t mode = sv_step_state(step, side)->mode;
    if (!S_ISDIR(mode) || mode == sv_spot_working_mode(step))
        return 0;
    return sv_spot_chmod(dir, name, mode, sv_spot_working_mode(step), NULL);
}

/* Removes what is known of one side under the temporary name. Returns 1 if anything is left. */
static int prune(const site *at, sv_step_side side)
{
    SV_AUTO(sv_cursor) cursor = {.root = at->dir};
    sv_step *top = at->step;
    size_t count = (size_t)(&at->apply->intent.steps[top->end] - top);
    /* Down the tree to open read-only directories, then back up to remove. */
    for (size_t i = 0; i < 2 * count; i++) {
        sv_step *step = i < count ? top + i : top + (2 * count - 1 - i);
        SV_AUTO_FREE char *path = sv_spot_renamed(top, at->temporary, step);
        int result = step == top ? at->dir : sv_cursor_seek(&cursor, path);
        if (result >= 0)
            result = (i < count ? open_if_closed : remove_if_known)(step, side, result,
                                                                    sv_path_name(path));
        if (result < 0 && !must_stay(result))
            return result;
    }
    return sv_spot_exists(at->dir, at->temporary);
}

static int remove_staged(const site *at)
{
    int result = sv_spot_exists(at->dir, at->temporary);
    return result <= 0 ? result : sv_dir_remove(at->dir, at->temporary);
}

/* The mirror of a swap, with the same check of what comes out. */
static int withdraw(const site *at, unsigned flags)
{
    int result = sv_spot_is_staged(at->step, at->dir, at->name);
    if (result <= 0 || (result = rename_at(at, at->name, at->temporary, flags)) < 0)
        return result == -ENOENT ? 0 : result;
    at->step->now.ctime = (struct timespec){0};
    result = sv_spot_is_staged(at->step, at->dir, at->temporary);
    if (result == 0)
        result = rename_at(at, at->temporary, at->name, flags);
    return result == -EEXIST || result == -ENOENT ? 0 : result;
}

static int rebuild_if_lost(const site *at)
{
    return sv_apply_rebuild(at->apply, at->step, at->dir);
}

static int unswap(const site *at)
{
    const sv_step *step = at->step;
    int aside = sv_spot_exists(at->dir, at->temporary);
    if (aside < 0)
        return aside;
    if (!step->old.mode)
        return aside ? 0 : withdraw(at, RENAME_NOREPLACE);
    if (!aside)
        return 0;
    int result = step->now.mode ? withdraw(at, RENAME_EXCHANGE) : 0;
    if (result < 0 || (step->now.mode && !S_ISDIR(step->old.mode)))
        return result;
    /* Deleted; or a directory, whose contents a person did not mean to lose with its successor. */
    if ((result = sv_spot_is_staged(at->step, at->dir, at->temporary)) != 0)
        return result;
    result = rename_at(at, at->temporary, at->name, RENAME_NOREPLACE);
    return result == -EEXIST ? 0 : result;
}

static int discard_new(const site *at)
{
    const sv_step *step = at->step;
    int result = sv_spot_exists(at->dir, at->temporary);
    if (result <= 0)
        return result < 0 ? result : report_earlier_rescue(at);
    if ((result = sv_spot_is_staged(at->step, at->dir, at->temporary)) < 0)
        return result;
    if (result)
        return (result = prune(at, SV_SIDE_NEW)) <= 0 ? result : give_back(at);
    /* The old file could not go back, since a person has made the new one their own. */
    bool superseded = step->old.mode && step->now.mode && !S_ISDIR(step->old.mode);
    result = superseded ? prune(at, SV_SIDE_OLD) : 1;
    return result <= 0 ? result : rescue(at);
}

static int report_if_spared(const site *at)
{
    sv_step *step = at->step;
    if (!at->apply->recovering && !step->swapped)
        return 0;
    int result = sv_spot_holds(step, SV_SIDE_OLD, at->dir, at->name);
    if (result == 0)
        report(at, &at->apply->spared, at->name);
    return result;
}

static int discard_old(const site *at)
{
    if (!at->step->old.mode)
        return 0;
    int result = sv_spot_exists(at->dir, at->temporary);
    if (result <= 0)
        return result < 0 ? result : report_earlier_rescue(at);
    if ((result = prune(at, SV_SIDE_OLD)) <= 0)
        return result;
    /* Written through a descriptor, or in a working directory, from before the swap. */
    size_t rescued = at->apply->rescued.count;
    result = give_back(at);
    if (result == 0 && rescued == at->apply->rescued.count)
        report(at, &at->apply->spared, at->name);
    return result;
}

static int restore_file_mode(const site *at)
{
    const sv_step *step = at->step;
    struct stat st;
    int result = sv_path_stat(at->dir, at->name, &st);
    if (result < 0 || S_ISDIR(step->old.mode) || st.st_ino != step->old.ino)
        return result == -ENOENT ? 0 : result;
    result = sv_spot_chmod(at->dir, at->name, step->now.mode, step->old.mode, at->flush);
    /* An earlier attempt may have changed the mode and not synced it. */
    return result == 0 ? sv_flush_add_name(at->flush, at->dir, at->name) : result;
}

/* Whether this ending has the last word on a directory's mode. */
static bool sets_mode(const site *at)
{
    if (at->step->kind == SV_STEP_CHMOD)
        return S_ISDIR(at->step->old.mode);
    if (at->winner == SV_SIDE_OLD)
        return at->step->kind == SV_STEP_RMDIR;
    return S_ISDIR(at->step->now.mode);
}

/* An earlier attempt may have got as far as closing it. */
static int reopen_directory(const site *at)
{
    int result = sets_mode(at) ? open_if_closed(at->step, at->winner, at->dir, at->name) : 0;
    return result == -EPERM || result == -EROFS ? 0 : result;
}

static int close_directory(const site *at)
{
    mode_t mode = sv_step_state(at->step, at->winner)->mode;
    mode_t working = sv_spot_working_mode(at->step);
    if (!sets_mode(at) || mode == working)
        return 0;
    int result = sv_spot_chmod(at->dir, at->name, working, mode, at->flush);
    if (result == 0 && at->apply->recovering)
        result = sv_flush_add_name(at->flush, at->dir, at->name);
    return result == -ENOENT || result == -ELOOP ? 0 : result;
}

static int remove_directory(const site *at)
{
    int result = remove_if_known(at->step, SV_SIDE_OLD, at->dir, at->name);
    if (must_stay(result) && result != -ENOENT)
        report(at, &at->apply->spared, at->name);
    return must_stay(result) ? 0 : result;
}

typedef struct {
    site_action action;
    sv_step_kind kind; /* 0 for every directory */
    bool upwards;      /* in reverse tree order */
    bool flushes;      /* all so far is durable before the next pass */
} pass;

static const pass unstaging[] = {
    {reopen_directory, 0, false, false},
    {remove_staged, SV_STEP_SWAP, false, true},
    {close_directory, 0, true, false},
};

static const pass rolling_back[] = {
    {reopen_directory, 0, false, false},
    {restore_file_mode, SV_STEP_CHMOD, false, false},
    {rebuild_if_lost, SV_STEP_SWAP, false, false},
    {unswap, SV_STEP_SWAP, true, true},
    {discard_new, SV_STEP_SWAP, false, true},
    {report_if_spared, SV_STEP_SWAP, false, false},
    {close_directory, 0, true, false},
};

static const pass finishing[] = {
    {reopen_directory, 0, false, false},
    {discard_old, SV_STEP_SWAP, false, false},
    {remove_directory, SV_STEP_RMDIR, true, true},
    {close_directory, 0, true, false},
};

static int run_pass(site at, const pass *current, sv_error *err)
{
    const sv_intent *intent = &at.apply->intent;
    SV_AUTO(sv_cursor) cursor = {.root = at.apply->root};
    for (size_t i = 0; i < intent->count; i++) {
        at.step = &intent->steps[current->upwards ? intent->count - 1 - i : i];
        if (current->kind ? at.step->kind != current->kind : !sets_mode(&at))
            continue;
        at.dir = sv_apply_seek(&cursor, at.step);
        if (at.dir == -ENOENT)
            continue;
        sv_temporary temporary = sv_spot_temporary(intent, at.step);
        at.temporary = temporary.text;
        at.name = sv_path_name(at.step->path);
        at.parent = cursor.parent;
        int result = at.dir < 0 ? at.dir : current->action(&at);
        if (result < 0)
            return sv_apply_fail(err, result, at.winner == SV_SIDE_OLD ? "restore" : "tidy up",
                                 at.step->path);
    }
    return 0;
}

static int settle(sv_apply *apply, sv_step_side winner, const pass *passes, size_t count,
                  sv_error *err)
{
    SV_AUTO(sv_flush) flush = sv_flush_start(apply->intent.count);
    site start = {.apply = apply, .flush = &flush, .winner = winner};
    if (sv_apply_follow_moves(apply, err) < 0)
        return -1;
    for (size_t i = 0; i < count; i++)
        if (run_pass(start, &passes[i], err) < 0 ||
            (passes[i].flushes && sv_apply_flush(apply, &flush, err) < 0))
            return -1;
    int result = sv_flush_wait(&flush);
    return result < 0 ? sv_apply_fail(err, result, "sync", "the project") : 0;
}

int sv_apply_unstage(sv_apply *apply, sv_error *err)
{
    return settle(apply, SV_SIDE_OLD, unstaging, SV_COUNT(unstaging), err);
}

int sv_apply_roll_back(sv_apply *apply, sv_error *err)
{
    return settle(apply, SV_SIDE_OLD, rolling_back, SV_COUNT(rolling_back), err);
}

int sv_apply_finish(sv_apply *apply, sv_error *err)
{
    return settle(apply, SV_SIDE_NEW, finishing, SV_COUNT(finishing), err);
}
