/* A person who finds temporary names after a crash may well delete them, as `git clean` does, and
 * with them the old side of every swap. It is then made again from the record's copy. */
#include "gate/promotion/apply.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

#include "gate/promotion/contents.h"
#include "lib/file.h"
#include "lib/path.h"

static int rebuild_file(int kept, const sv_step *step, int dir, const char *name)
{
    SV_AUTO_CLOSE int fd = sv_path_open(dir, name, O_WRONLY | O_CREAT | O_EXCL, 0600);
    int result = fd < 0 ? fd : sv_contents_restore(kept, step, fd);
    return result < 0 ? result : close(sv_fd_steal(&fd)) < 0 ? -errno : 0;
}

static int rebuild_symlink(int kept, const sv_step *step, int dir, const char *name)
{
    SV_AUTO_FREE char *target = sv_alloc(step->old.size + 1);
    ssize_t count = sv_fd_read_at(kept, target, step->old.size, step->kept_at);
    if (count < 0)
        return (int)count;
    sv_hash hash = sv_hash_bytes(target, (size_t)count);
    if (!sv_hash_equal(&hash, &step->old.hash))
        return -EBADMSG;
    return symlinkat(target, dir, name) < 0 ? -errno : 0;
}

static int create(int kept, const sv_step *step, int dir, const char *name)
{
    if (S_ISDIR(step->old.mode))
        return mkdirat(dir, name, S_IRWXU) < 0 ? -errno : 0;
    return (S_ISLNK(step->old.mode) ? rebuild_symlink : rebuild_file)(kept, step, dir, name);
}

/* Having the contents back matters more than an owner or a label that this user may not set. */
static int dress(const sv_step *step, int dir, const char *name, sv_flush *flush)
{
    bool owned = fchownat(dir, name, (uid_t)step->uid, (gid_t)step->gid, AT_SYMLINK_NOFOLLOW) == 0;
    if (!owned && errno != EPERM && errno != EINVAL)
        return -errno;
    if (S_ISLNK(step->old.mode))
        return 0;
    SV_AUTO_CLOSE int fd = sv_path_open(dir, name, O_RDONLY | O_NONBLOCK, 0);
    int result = fd < 0 ? fd : sv_attributes_write(fd, &step->attributes);
    if (fd < 0 || (result < 0 && result != -EPERM && result != -EACCES))
        return result;
    mode_t mode = step->old.mode & (owned ? ALLPERMS : S_ISVTX | ACCESSPERMS);
    return fchmod(fd, mode) < 0 ? -errno : sv_flush_add(flush, fd);
}

static int build(const sv_apply *apply, const sv_step *top, int dir, const char *draft)
{
    size_t count = S_ISDIR(top->old.mode) ? (size_t)(&apply->intent.steps[top->end] - top) : 1;
    SV_AUTO(sv_cursor) cursor = {.root = dir};
    SV_AUTO(sv_flush) flush = sv_flush_start(count);
    /* Down the tree to create, then back up to set modes that could have barred the way. */
    for (size_t i = 0; i < 2 * count; i++) {
        const sv_step *step = i < count ? top + i : top + (2 * count - 1 - i);
        SV_AUTO_FREE char *path = sv_spot_renamed(top, draft, step);
        int result = sv_cursor_seek(&cursor, path);
        if (result >= 0)
            result = i < count ? create(apply->kept, step, result, sv_path_name(path))
                               : dress(step, result, sv_path_name(path), &flush);
        if (result < 0)
            return result;
    }
    int result = sv_flush_add_name(&flush, dir, "");
    return result < 0 ? result : sv_flush_wait(&flush);
}

static int old_side_lost(const sv_apply *apply, sv_step *step, int dir)
{
    const char *name = sv_path_name(step->path);
    int result = sv_spot_exists(dir, sv_spot_temporary(&apply->intent, step).text);
    if (result != 0)
        return SV_MIN(result, 0);
    if (step->now.mode)
        return sv_spot_is_staged(step, dir, name);
    result = sv_spot_exists(dir, name);
    return result < 0 ? result : !result;
}

int sv_apply_rebuild(const sv_apply *apply, sv_step *step, int dir)
{
    if (!step->old.mode || !(apply->recovering || step->swapped))
        return 0;
    sv_temporary temporary = sv_spot_temporary(&apply->intent, step);
    sv_temporary draft = sv_spot_draft(&apply->intent, step);
    int result = sv_spot_exists(dir, draft.text);
    if (result > 0)
        result = sv_dir_remove(dir, draft.text);
    if (result < 0 || (result = old_side_lost(apply, step, dir)) <= 0 ||
        (result = build(apply, step, dir, draft.text)) < 0)
        return result;
    return renameat2(dir, draft.text, dir, temporary.text, RENAME_NOREPLACE) < 0 ? -errno : 0;
}
