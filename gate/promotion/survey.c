/* The first pass. Whatever would stop the promotion should be found here, while nothing has been
 * written; and whatever would stop its clearing up must be, since by then it is too late. */
#include "gate/promotion/apply.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/magic.h>
#include <string.h>
#include <sys/vfs.h>
#include <unistd.h>

#include "gate/promotion/contents.h"
#include "lib/file.h"
#include "lib/path.h"
#include "lib/table.h"

typedef struct {
    sv_apply *apply;
    sv_cursor cursor;
    sv_map links;    /* how many entries have each link number */
    sv_map opened;   /* directories that staging will make writable */
    sv_map writable; /* directories found fit to change */
    uint64_t kept_size;
} surveyor;

static void surveyor_free(surveyor *survey)
{
    sv_cursor_free(&survey->cursor);
    sv_map_free(&survey->links);
    sv_map_free(&survey->opened);
    sv_map_free(&survey->writable);
}

static bool known_type(mode_t mode)
{
    return !mode || S_ISREG(mode) || S_ISLNK(mode) || S_ISDIR(mode);
}

/* `top` is the entry above this one that comes, goes or changes type, if there is one. */
static const char *entry_fault(const sv_plan_entry *entry, const sv_plan_entry *previous,
                               const sv_plan_entry *top)
{
    if (!*entry->path || !sv_path_valid(entry->path))
        return "it is not a path inside the project";
    if (previous && sv_path_compare(previous->path, entry->path) >= 0)
        return "the plan has it out of order";
    if (!known_type(entry->mode) || !known_type(entry->old.mode))
        return "it is not a file, a symlink or a directory";
    if (S_ISLNK(entry->mode) && !(entry->target && *entry->target))
        return "the symlink has no target";
    if (entry->same_contents && !(S_ISREG(entry->mode) && S_ISREG(entry->old.mode)))
        return "it has no contents to keep";
    if (top &&
        ((entry->mode && !S_ISDIR(top->mode)) || (entry->old.mode && !S_ISDIR(top->old.mode))))
        return "the plan has it inside something that is not a directory";
    return NULL;
}

static int check_plan(const sv_plan *plan, sv_error *err)
{
    const sv_plan_entry *top = NULL;
    for (size_t i = 0; i < plan->count; i++) {
        const sv_plan_entry *entry = &plan->entries[i];
        if (top && !sv_path_beneath(entry->path, top->path))
            top = NULL;
        const char *fault = entry_fault(entry, i ? entry - 1 : NULL, top);
        if (fault)
            return sv_error_set(err, SV_EXIT_FAILED, "cannot promote %s: %s", entry->path, fault);
        if (!top && !(S_ISDIR(entry->old.mode) && S_ISDIR(entry->mode)))
            top = entry;
    }
    return 0;
}

static size_t *link_count(surveyor *survey, const sv_plan_entry *entry)
{
    SV_AUTO_FREE char *key = sv_format("%ju", (uintmax_t)entry->link);
    return &sv_map_insert(&survey->links, key)->count;
}

static mode_t new_mode(const sv_plan_entry *entry)
{
    if (S_ISLNK(entry->mode))
        return S_IFLNK | ACCESSPERMS;
    mode_t mode = entry->mode & ~(mode_t)(S_ISUID | S_ISGID);
    /* On a directory, setgid grants nothing: it is how a shared project keeps its group. */
    return S_ISDIR(mode) && S_ISDIR(entry->old.mode) ? mode | (entry->old.mode & S_ISGID) : mode;
}

/* overlayfs cannot rename a directory of its lower layers, such as a container's image. */
static bool on_overlay(int root, const char *path)
{
    struct statfs fs;
    SV_AUTO_CLOSE int fd = sv_path_open(root, path, O_PATH | O_DIRECTORY, 0);
    return fd >= 0 && fstatfs(fd, &fs) == 0 && fs.f_type == OVERLAYFS_SUPER_MAGIC;
}

/* A chmod in place would reach the file's other names, which may be outside the project. */
static bool has_one_name(surveyor *survey, const sv_plan_entry *entry)
{
    struct stat st;
    return (!entry->link || *link_count(survey, entry) == 1) &&
           sv_path_stat(survey->apply->root, entry->path, &st) == 0 && st.st_nlink == 1;
}

static sv_step_kind choose_kind(surveyor *survey, const sv_plan_entry *entry)
{
    if (S_ISDIR(entry->old.mode) && S_ISDIR(entry->mode))
        return SV_STEP_CHMOD;
    if (S_ISDIR(entry->old.mode) && !entry->mode && on_overlay(survey->apply->root, entry->path))
        return SV_STEP_RMDIR;
    return entry->same_contents && has_one_name(survey, entry) ? SV_STEP_CHMOD : SV_STEP_SWAP;
}

static void list_steps(surveyor *survey, const sv_plan *plan)
{
    sv_intent *intent = &survey->apply->intent;
    const char *top = NULL;
    for (size_t i = 0; i < plan->count; i++)
        if (plan->entries[i].link && S_ISREG(plan->entries[i].mode))
            ++*link_count(survey, &plan->entries[i]);
    for (size_t i = 0; i < plan->count; i++) {
        const sv_plan_entry *entry = &plan->entries[i];
        bool inside = top && sv_path_beneath(entry->path, top);
        sv_step_kind kind = inside ? SV_STEP_INSIDE : choose_kind(survey, entry);
        if (new_mode(entry) == entry->old.mode && (!entry->mode || kind == SV_STEP_CHMOD))
            continue;
        if (kind == SV_STEP_SWAP)
            top = entry->path;
        *SV_APPEND(intent->steps, intent->count) = (sv_step){.path = sv_strdup(entry->path),
                                                             .kind = kind,
                                                             .old.mode = entry->old.mode,
                                                             .now.mode = new_mode(entry),
                                                             .entry = entry};
    }
    sv_intent_index(intent);
}

/* Refuses what not even its owner could rename or remove. */
static int check_attributes(int dir, const char *name, uint64_t forbidden)
{
    struct statx stx;
    if (statx(dir, name, AT_SYMLINK_NOFOLLOW | AT_EMPTY_PATH, 0, &stx) < 0)
        return -errno;
    if (stx.stx_attributes & (STATX_ATTR_IMMUTABLE | STATX_ATTR_APPEND))
        return -EPERM;
    return stx.stx_attributes & forbidden ? -EBUSY : 0;
}

static int check_parent(surveyor *survey, sv_step *step, int dir)
{
    const char *path = survey->cursor.parent;
    struct stat st;
    if (fstat(dir, &st) < 0)
        return -errno;
    step->parent_ino = st.st_ino;
    if (step->kind == SV_STEP_CHMOD || sv_map_find(&survey->writable, path))
        return 0;
    if (faccessat(dir, ".", W_OK | X_OK, AT_EACCESS) < 0) {
        int reason = errno;
        bool will_open = step->kind == SV_STEP_INSIDE || sv_map_find(&survey->opened, path);
        if (reason != EACCES || !will_open || st.st_uid != geteuid())
            return -reason;
    }
    int result = check_attributes(dir, "", 0);
    if (result == 0)
        sv_map_insert(&survey->writable, path);
    return result;
}

static int keep_link(surveyor *survey, sv_step *step, int dir, const char *name)
{
    SV_AUTO_FREE char *target = NULL;
    int result = sv_path_read_link(dir, name, &target);
    if (result < 0)
        return result;
    step->old.size = strlen(target);
    step->old.hash = sv_hash_bytes(target, step->old.size);
    return sv_fd_write_at(survey->apply->kept, target, step->old.size, step->kept_at);
}

static int keep_file(surveyor *survey, sv_step *step, int dir, const char *name)
{
    struct stat st;
    SV_AUTO_CLOSE int fd = sv_file_open(dir, name, &st);
    if (fd < 0)
        return fd;
    int result = sv_contents_copy(fd, 0, survey->apply->kept, step->kept_at, step->old.size,
                                  &step->old.hash);
    if (result < 0)
        return result == -ENODATA ? -ESTALE : result;
    return sv_attributes_read(fd, &step->attributes);
}

static int keep_contents(surveyor *survey, sv_step *step, int dir, const char *name)
{
    struct stat st;
    step->kept_at = survey->kept_size;
    int result = (S_ISLNK(step->old.mode) ? keep_link : keep_file)(survey, step, dir, name);
    survey->kept_size += step->old.size;
    step->old.hashed = true;
    if (result == 0)
        result = sv_path_stat(dir, name, &st);
    return result < 0 ? result : sv_spot_same_identity(&step->old, &st) ? 0 : -ESTALE;
}

static int keep_directory(surveyor *survey, sv_step *step, int dir, const char *name)
{
    sv_apply *apply = survey->apply;
    if (step->kind == SV_STEP_CHMOD || step->kind == SV_STEP_RMDIR)
        sv_map_insert(&survey->opened, step->path);
    if (step->kind == SV_STEP_CHMOD)
        return 0;
    SV_AUTO_CLOSE int fd = sv_path_open(dir, name, O_RDONLY | O_DIRECTORY, 0);
    int result = fd < 0 ? fd : sv_attributes_read(fd, &step->attributes);
    if (result < 0)
        return result;
    return sv_spot_has_no_strangers(&apply->intent, step, SV_SIDE_OLD, fd, "", &apply->conflicts);
}

static int describe_chmod(sv_step *step, int dir, const char *name, const struct stat *st)
{
    int result = sv_spot_hash(dir, name, st, &step->old.hash);
    step->old.hashed = result == 0;
    mode_t mode = step->now.mode;
    step->now = step->old;
    step->now.mode = mode;
    return result == -EACCES && !step->entry->old.hashed ? 0 : result;
}

/* -ESTALE if the path is not as the plan expects. */
static int survey_old(surveyor *survey, sv_step *step, int dir)
{
    const sv_path_state *expected = &step->entry->old;
    const char *name = sv_path_name(step->path);
    struct stat st;
    int result = sv_path_stat(dir, name, &st);
    if (result < 0)
        return result == -ENOENT && !expected->mode ? 0 : result;
    if (st.st_mode != expected->mode ||
        !(S_ISDIR(st.st_mode) || expected->hashed || sv_spot_same_identity(expected, &st)))
        return -ESTALE;
    step->old = sv_path_state_from_stat(&st);
    step->uid = st.st_uid;
    step->gid = st.st_gid;

    result = check_attributes(dir, name, step->kind == SV_STEP_CHMOD ? 0 : STATX_ATTR_MOUNT_ROOT);
    if (result < 0)
        return result;
    if (S_ISDIR(st.st_mode))
        return keep_directory(survey, step, dir, name);
    result = step->kind == SV_STEP_CHMOD ? describe_chmod(step, dir, name, &st)
                                         : keep_contents(survey, step, dir, name);
    if (result == 0 && expected->hashed && !sv_hash_equal(&expected->hash, &step->old.hash))
        return -ESTALE;
    return result;
}

static int survey_step(surveyor *survey, sv_step *step, sv_error *err)
{
    if (step->kind == SV_STEP_INSIDE && !step->old.mode)
        return 0;
    int dir = sv_cursor_seek(&survey->cursor, step->path);
    int result = dir < 0 ? dir : check_parent(survey, step, dir);
    if (result < 0)
        return sv_apply_note(survey->apply, result, "write in the directory of", step->path, err);
    result = survey_old(survey, step, dir);
    if (result >= 0)
        return 0;
    bool forbidden = result == -EPERM || result == -EBUSY;
    return sv_apply_note(survey->apply, result, forbidden ? "change" : "keep a copy of", step->path,
                         err);
}

int sv_apply_survey(sv_apply *apply, const sv_plan *plan, sv_error *err)
{
    SV_AUTO(surveyor) survey = {.apply = apply, .cursor.root = apply->root};
    if (check_plan(plan, err) < 0)
        return -1;
    list_steps(&survey, plan);
    apply->total = 3 * apply->intent.count;
    for (size_t i = 0; i < apply->intent.count; i++) {
        if (survey_step(&survey, &apply->intent.steps[i], err) < 0)
            return -1;
        sv_apply_tick(apply);
    }
    if (sv_apply_check_conflicts(apply, err) < 0)
        return -1;
    if (survey.kept_size &&
        (ftruncate(apply->kept, (off_t)survey.kept_size) < 0 || fsync(apply->kept) < 0))
        return sv_apply_fail(err, errno, "keep a copy of", "the old contents");
    return 0;
}
