/* The new side is written in the very directories that it will land in. A rename then never
 * crosses a mount, and a new file inherits the group, access list and label that it would have if
 * the person had made it. A new directory is built whole under one temporary name. */
#include "gate/promotion/apply.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#include "gate/promotion/contents.h"
#include "lib/path.h"
#include "lib/table.h"

/* Files that become one inode. */
typedef struct {
    const sv_step *replaced; /* the one whose owner and attributes they take, or NULL */
    const sv_step *first;    /* once it is staged, at `path` */
    char *path;
} link_group;

typedef struct {
    sv_apply *apply;
    const sv_plan *plan;
    sv_cursor cursor;
    sv_flush flush;
    sv_map groups;
    sv_strings directories; /* staged ones, to flush once they are full */
    const char *action;     /* for the message, should it fail */
} stager;

static void stager_free(stager *stage)
{
    sv_map_entry *entry;
    for (size_t at = 0; (entry = sv_map_next(&stage->groups, &at));) {
        free(((link_group *)entry->value)->path);
        free(entry->value);
    }
    sv_map_free(&stage->groups);
    sv_cursor_free(&stage->cursor);
    sv_flush_free(&stage->flush);
    sv_strings_free(&stage->directories);
}

static link_group *find_group(stager *stage, const sv_step *step)
{
    if (!step->entry->link || !S_ISREG(step->now.mode))
        return NULL;
    SV_AUTO_FREE char *key = sv_format("%ju", (uintmax_t)step->entry->link);
    sv_map_entry *entry = sv_map_insert(&stage->groups, key);
    if (!entry->value)
        entry->value = sv_alloc(sizeof(link_group));
    link_group *group = entry->value;
    if (!group->replaced && S_ISREG(step->old.mode))
        group->replaced = step;
    return group;
}

static int keep_owner(stager *stage, const sv_step *replaced, int dir, const char *name)
{
    struct stat st;
    int result = sv_path_stat(dir, name, &st);
    if (result < 0 || (st.st_uid == replaced->uid && st.st_gid == replaced->gid))
        return result;
    if (fchownat(dir, name, (uid_t)replaced->uid, (gid_t)replaced->gid,
                 AT_SYMLINK_NOFOLLOW | AT_EMPTY_PATH) == 0)
        return 0;
    stage->action = "keep the owner and group of";
    return -errno;
}

static int inherit(stager *stage, const sv_step *replaced, int fd)
{
    int result = keep_owner(stage, replaced, fd, "");
    if (result == 0 && (result = sv_attributes_write(fd, &replaced->attributes)) < 0)
        stage->action = "keep the extended attributes of";
    return result;
}

static int bring_back(const sv_step *step, int dir, const char *name)
{
    const sv_step *was = step->entry->restores;
    if (!was || (was->old.mode & S_IFMT) == (step->old.mode & S_IFMT))
        return 0;
    int flags = AT_SYMLINK_NOFOLLOW | AT_EMPTY_PATH;
    int result = fchownat(dir, name, (uid_t)was->uid, (gid_t)was->gid, flags) < 0 ? -errno : 0;
    if (result == -EPERM || result == -EINVAL)
        result = 0;
    if (result == 0 && !S_ISLNK(was->old.mode)) {
        SV_AUTO_CLOSE int fd = *name ? sv_path_open(dir, name, O_RDONLY | O_DIRECTORY, 0) : -1;
        result = *name && fd < 0 ? fd : sv_attributes_write(*name ? fd : dir, &was->attributes);
    }
    return result == -EPERM || result == -EACCES || result == -ENOTSUP ? 0 : result;
}

static int fill(stager *stage, sv_step *step, int fd, sv_hash *hash)
{
    if (step->entry->same_contents) {
        int result =
            sv_contents_copy(stage->apply->kept, step->kept_at, fd, 0, step->old.size, hash);
        return result == 0 && ftruncate(fd, (off_t)step->old.size) < 0 ? -errno : result;
    }
    int result = stage->plan->fill(stage->plan->context, step->entry, fd);
    if (result == 0)
        return sv_hash_fd(fd, hash);
    stage->action = "copy the new contents of";
    /* Whatever the callback could not find, it was nothing in the real tree. */
    return result == -ENOENT ? -ENODATA : result;
}

static int stage_file(stager *stage, sv_step *step, const sv_step *replaced, int dir,
                      const char *name)
{
    SV_AUTO_CLOSE int fd = sv_path_open(dir, name, O_RDWR | O_CREAT | O_EXCL, 0600);
    struct stat st;
    sv_hash hash;
    int result = fd < 0 ? fd : fill(stage, step, fd, &hash);
    if (result == 0)
        result = replaced ? inherit(stage, replaced, fd) : bring_back(step, fd, "");
    if (result < 0)
        return result;
    if (fchmod(fd, step->now.mode & ALLPERMS) < 0 || fstat(fd, &st) < 0)
        return -errno;
    step->now = sv_path_state_from_stat(&st);
    step->now.hashed = true;
    step->now.hash = hash;
    result = sv_flush_add(&stage->flush, fd);
    return result == 0 && close(sv_fd_steal(&fd)) < 0 ? -errno : result;
}

static int stage_hard_link(stager *stage, sv_step *step, const link_group *group, int dir,
                           const char *name)
{
    const char *first;
    SV_AUTO_CLOSE int from = sv_path_open_parent(stage->apply->root, group->path, &first);
    if (from < 0)
        return from;
    stage->action = "make the hard link";
    step->now = group->first->now;
    if (linkat(from, first, dir, name, 0) < 0)
        return -errno;
    return sv_flush_add_name(&stage->flush, dir, name);
}

static int stage_symlink(stager *stage, sv_step *step, int dir, const char *name)
{
    const char *target = step->entry->target;
    struct stat st;
    if (symlinkat(target, dir, name) < 0)
        return -errno;
    int result =
        S_ISLNK(step->old.mode) ? keep_owner(stage, step, dir, name) : bring_back(step, dir, name);
    if (result < 0 || (result = sv_path_stat(dir, name, &st)) < 0)
        return result;
    step->now = sv_path_state_from_stat(&st);
    step->now.hashed = true;
    step->now.hash = sv_hash_bytes(target, strlen(target));
    return 0;
}

static int stage_directory(sv_step *step, int dir, const char *name)
{
    struct stat st;
    if (mkdirat(dir, name, S_IRWXU) < 0)
        return -errno;
    int result = bring_back(step, dir, name);
    if (result < 0 || (result = sv_path_stat(dir, name, &st)) < 0)
        return result;
    mode_t working = step->now.mode | S_IRWXU | (st.st_mode & S_ISGID);
    if ((result = sv_spot_chmod(dir, name, st.st_mode, working, NULL)) < 0 ||
        (result = sv_path_stat(dir, name, &st)) < 0)
        return result;
    mode_t mode = (st.st_mode & ~(mode_t)S_IRWXU) | (step->now.mode & S_IRWXU);
    step->now = (sv_path_state){.mode = mode, .ino = st.st_ino};
    return 0;
}

static int stage_at(stager *stage, sv_step *step, const char *path)
{
    const char *name = sv_path_name(path);
    int dir = sv_cursor_seek(&stage->cursor, path);
    if (dir < 0)
        return dir;
    if (S_ISLNK(step->now.mode))
        return stage_symlink(stage, step, dir, name);
    if (S_ISDIR(step->now.mode)) {
        sv_strings_add(&stage->directories, path);
        return stage_directory(step, dir, name);
    }
    link_group *group = find_group(stage, step);
    if (!group)
        return stage_file(stage, step, S_ISREG(step->old.mode) ? step : NULL, dir, name);
    if (group->first)
        return stage_hard_link(stage, step, group, dir, name);
    group->first = step;
    group->path = sv_strdup(path);
    return stage_file(stage, step, group->replaced, dir, name);
}

/* Done even if it is open already: the final chmod comes too late to find that it is forbidden. */
static int open_directory(stager *stage, const sv_step *step)
{
    mode_t working = sv_spot_working_mode(step);
    if (step->kind == SV_STEP_RMDIR && working == step->old.mode)
        return 0;
    stage->action = "change the mode of";
    int dir = sv_cursor_seek(&stage->cursor, step->path);
    if (dir < 0)
        return dir;
    int result = sv_spot_chmod(dir, sv_path_name(step->path), step->old.mode, working, NULL);
    return result == 0 ? -ESTALE : result;
}

static int stage_step(stager *stage, const sv_step *top, sv_step *step)
{
    stage->action = "write";
    if (step->kind == SV_STEP_CHMOD || step->kind == SV_STEP_RMDIR)
        return S_ISDIR(step->old.mode) ? open_directory(stage, step) : 0;
    if (!step->now.mode)
        return 0;
    SV_AUTO_FREE char *parent = sv_path_parent(top->path);
    SV_AUTO_FREE char *temporary =
        sv_path_join(parent, sv_spot_temporary(&stage->apply->intent, top).text);
    SV_AUTO_FREE char *path = sv_spot_renamed(top, temporary, step);
    return stage_at(stage, step, path);
}

int sv_apply_stage(sv_apply *apply, const sv_plan *plan, sv_error *err)
{
    sv_intent *intent = &apply->intent;
    SV_AUTO(stager) stage = {.apply = apply, .plan = plan};
    stage.cursor.root = apply->root;
    stage.flush = sv_flush_start(intent->count);
    for (size_t i = 0; i < intent->count; i++)
        find_group(&stage, &intent->steps[i]);

    const sv_step *top = intent->steps;
    for (size_t i = 0; i < intent->count; i++) {
        sv_step *step = &intent->steps[i];
        if (step->kind != SV_STEP_INSIDE)
            top = step;
        int result = stage_step(&stage, top, step);
        if (result < 0 && sv_apply_note(apply, result, stage.action, step->path, err) < 0)
            return -1;
        if (sv_apply_check_conflicts(apply, err) < 0)
            return -1;
        sv_apply_tick(apply);
    }
    for (size_t i = 0; i < stage.directories.count; i++) {
        int result = sv_flush_add_name(&stage.flush, apply->root, stage.directories.items[i]);
        if (result < 0)
            return sv_apply_fail(err, result, "sync", stage.directories.items[i]);
    }
    return sv_apply_flush(apply, &stage.flush, err);
}
