/* Each step of the promotion has three states: the old one, the one that landed, and the real one.
 * Where the last two differ, a person has been at work, and that is never taken out. */
#include "gate/undo/reversal.h"

#include <errno.h>
#include <string.h>

#include "gate/merge.h"
#include "gate/promotion/spot.h"
#include "lib/file.h"
#include "lib/path.h"

#define MAX_NAMED_BYTES 1200

struct sv_reversal_item {
    const sv_step *step;
    sv_plan_entry entry; /* its `old` is the real state */
    bool planned;
    bool merged;
    sv_buf text; /* what was merged, or a symlink's target */
    const char *conflict;
};

static bool same_type(mode_t a, mode_t b)
{
    return (a & S_IFMT) == (b & S_IFMT);
}

static bool same_contents(const sv_path_state *a, const sv_path_state *b)
{
    return same_type(a->mode, b->mode) &&
           (!a->mode || S_ISDIR(a->mode) || sv_hash_equal(&a->hash, &b->hash));
}

static int read_real(int root, const char *path, sv_path_state *real)
{
    struct stat st;
    int result = sv_path_stat(root, path, &st);
    if (result < 0)
        return result == -ENOENT ? 0 : result;
    *real = sv_path_state_from_stat(&st);
    if (!S_ISREG(st.st_mode) && !S_ISLNK(st.st_mode))
        return 0;
    result = sv_spot_hash(root, path, &st, &real->hash);
    real->hashed = result == 0;
    return result == -EACCES ? 0 : result;
}

static void plan(sv_reversal_item *item, mode_t mode)
{
    item->entry.mode = mode;
    item->planned = true;
}

/* Names that were one file become one again. An inode number alone could be another mount's. */
static uint64_t link_number(const sv_path_state *old)
{
    uint64_t number;
    memcpy(&number, old->hash.bytes, sizeof number);
    return S_ISREG(old->mode) ? number ^ old->ino : 0;
}

static int restore(const sv_reversal *self, sv_reversal_item *item, mode_t mode, sv_error *err)
{
    plan(item, mode);
    item->entry.link = mode == item->step->old.mode ? link_number(&item->step->old) : 0;
    item->entry.restores = item->step;
    if (!S_ISLNK(mode))
        return 0;
    int result = sv_archive_read(&self->target->archive, item->step, &item->text);
    item->entry.target = sv_buf_text(&item->text);
    return result < 0
               ? sv_error_errno(err, result, "cannot read the old target of %s", item->step->path)
               : 0;
}

static int merge_out(sv_reversal *self, sv_reversal_item *item, mode_t mode, sv_error *err)
{
    const char *path = item->step->path;
    SV_AUTO(sv_buf) real = {0};
    int result = sv_file_read(self->target->sandbox.project->fd, path, SV_MERGE_MAX_FILE, &real);
    if (result == -EFBIG) {
        item->conflict = "it was edited since, and at over 64 MiB is too large to merge";
        return 0;
    }
    if (result < 0)
        return sv_error_errno(err, result, "cannot read %s", path);
    /* The swap must expect the very bytes that were merged. */
    item->entry.old.hash = sv_hash_bytes(sv_buf_text(&real), real.size);
    item->merged = true;
    plan(item, mode);
    sv_strings_add(&self->merged, path);
    return sv_target_merge_out(self->target, item->step, &real, &item->text, &item->conflict, err);
}

/* All three states are regular files, or all are directories. */
static int decide_in_place(sv_reversal *self, sv_reversal_item *item, sv_error *err)
{
    const sv_step *step = item->step;
    const sv_path_state *real = &item->entry.old;
    mode_t mode = real->mode == step->now.mode ? step->old.mode : real->mode;
    if (!same_contents(&step->old, &step->now) && !same_contents(real, &step->old))
        return same_contents(real, &step->now) ? restore(self, item, mode, err)
                                               : merge_out(self, item, mode, err);
    if (mode != real->mode) {
        plan(item, mode);
        item->entry.same_contents = S_ISREG(mode);
        item->entry.link = same_contents(real, &step->old) ? link_number(&step->old) : 0;
    }
    return 0;
}

static int decide(sv_reversal *self, sv_reversal_item *item, sv_error *err)
{
    const sv_step *step = item->step;
    const sv_path_state *real = &item->entry.old;
    bool kept_type = same_type(step->old.mode, step->now.mode);
    if (kept_type && same_type(real->mode, step->old.mode) && !S_ISLNK(real->mode))
        return decide_in_place(self, item, err);
    if (same_contents(real, &step->old))
        return 0;
    if (same_contents(real, &step->now) || (!real->mode && !kept_type))
        return restore(self, item, step->old.mode, err);
    if (!real->mode)
        return 0;
    if (!step->now.mode)
        item->conflict = "its name has been taken since";
    else if (!step->old.mode)
        item->conflict = "the promotion added it, and it was changed since";
    else
        item->conflict = "it was replaced since";
    return 0;
}

static const sv_reversal_item *find_planned(const sv_reversal *self, const char *path)
{
    const sv_archive *archive = &self->target->archive;
    const sv_step *step = sv_intent_find(&archive->intent, path);
    const sv_reversal_item *item = step ? &self->items[step - archive->intent.steps] : NULL;
    return item && item->planned ? item : NULL;
}

static void check_parent(const sv_reversal *self, sv_reversal_item *item)
{
    struct stat st;
    if (!item->planned || item->entry.old.mode)
        return;
    SV_AUTO_FREE char *parent = sv_path_parent(item->step->path);
    if (!find_planned(self, parent) &&
        (sv_path_stat(self->target->sandbox.project->fd, parent, &st) < 0 || !S_ISDIR(st.st_mode)))
        item->conflict = "its directory is gone: make that again";
}

/* A directory goes only if all that it holds goes. */
static int check_emptied(sv_reversal *self, sv_reversal_item *item, sv_error *err)
{
    const char *path = item->step->path;
    if (!item->planned || !S_ISDIR(item->entry.old.mode) || S_ISDIR(item->entry.mode))
        return 0;
    SV_AUTO(sv_strings) names = {0};
    int result = sv_dir_list(self->target->sandbox.project->fd, path, &names);
    if (result < 0)
        return sv_error_errno(err, result, "cannot list %s", path);
    for (size_t i = 0; i < names.count && item->planned; i++) {
        SV_AUTO_FREE char *inner = sv_path_join(path, names.items[i]);
        const sv_reversal_item *child = find_planned(self, inner);
        item->planned = child && !child->entry.mode;
    }
    if (!item->planned && item->entry.mode)
        item->conflict = "it was no directory before, and now holds other files";
    return 0;
}

static int refuse_conflicts(const sv_reversal *self, sv_error *err)
{
    SV_AUTO(sv_buf) names = {0};
    size_t unnamed = 0;
    for (const sv_reversal_item *item = self->items; item && item < self->items + self->count;
         item++) {
        if (item->conflict && names.size >= MAX_NAMED_BYTES)
            unnamed++;
        else if (item->conflict)
            sv_buf_printf(&names, "%s%s (%s)", names.size ? ", " : "", item->step->path,
                          item->conflict);
    }
    if (!names.size)
        return 0;
    if (unnamed)
        sv_buf_printf(&names, " and %zu more", unnamed);
    sv_error_set(err, SV_EXIT_CONFLICT, "nothing was undone, because of later work in %s",
                 sv_buf_text(&names));
    return sv_error_remedy(err, "move those paths aside, or take the later edits out, and undo "
                                "again");
}

static int fill(void *context, const sv_plan_entry *entry, int fd)
{
    const sv_reversal *self = context;
    const sv_reversal_item *item = entry->source;
    if (item->merged)
        return sv_fd_write(fd, sv_buf_text(&item->text), item->text.size);
    return sv_archive_copy(&self->target->archive, item->step, fd);
}

static void show_progress(void *context, size_t done, size_t total)
{
    const sv_reversal *self = context;
    sv_listener_measure(self->listener, "undoing", done, total);
}

static void list_entries(sv_reversal *self)
{
    size_t count = 0;
    for (size_t i = 0; i < self->count; i++) {
        if (self->items[i].planned)
            *SV_APPEND(self->entries, count) = self->items[i].entry;
        else
            sv_strings_add(&self->spared, self->items[i].step->path);
    }
    self->plan = (sv_plan){.entries = self->entries,
                           .count = count,
                           .fill = fill,
                           .progress = show_progress,
                           .context = self};
}

int sv_reversal_plan(sv_target *target, const sv_listener *listener, sv_reversal *reversal,
                     sv_error *err)
{
    const sv_intent *intent = &target->archive.intent;
    *reversal = (sv_reversal){.target = target, .listener = listener, .count = intent->count};
    reversal->items = sv_alloc((intent->count + 1) * sizeof *reversal->items);
    for (size_t i = 0; i < intent->count; i++) {
        sv_reversal_item *item = &reversal->items[i];
        item->step = &intent->steps[i];
        item->entry = (sv_plan_entry){.path = item->step->path, .source = item};
        int result = read_real(target->sandbox.project->fd, item->step->path, &item->entry.old);
        if (result == -ESTALE)
            item->conflict = "it is being written";
        else if (result < 0)
            return sv_error_errno(err, result, "cannot read %s", item->step->path);
        else if (decide(reversal, item, err) < 0)
            return -1;
        check_parent(reversal, item);
    }
    for (size_t i = intent->count; i-- > 0;)
        if (check_emptied(reversal, &reversal->items[i], err) < 0)
            return -1;
    list_entries(reversal);
    return refuse_conflicts(reversal, err);
}

void sv_reversal_free(sv_reversal *reversal)
{
    for (size_t i = 0; i < reversal->count; i++)
        sv_buf_free(&reversal->items[i].text);
    free(reversal->items);
    free(reversal->entries);
    sv_strings_free(&reversal->merged);
    sv_strings_free(&reversal->spared);
}
