#include "gate/git/pins.h"

#include <errno.h>
#include <string.h>

#include "gate/git/index.h"
#include "gate/git/tips.h"
#include "gate/server/control.h"
#include "lib/file.h"
#include "lib/path.h"
#include "lib/text.h"

/* A file that does not exist cannot be pinned, yet one that a person's git makes later must not
 * show: a branch that was only in packed-refs would move under the index. A base with nothing over
 * it hides the path, and as a directory it is no file that was deleted. */
#define ABSENT S_IFDIR

static const struct {
    const char *name;
    bool own; /* to a worktree */
    bool is_file;
} pinned[] = {
    {"HEAD", true, true},         {"index", true, true},
    {"packed-refs", false, true}, {"logs/refs/stash", false, true},
    {"refs", false, false},       {"reftable", false, false},
};

typedef struct {
    const sv_git_view *view;
    const sv_git_dir *dir;
    int root;
    sv_strings places; /* the rows of `pinned`, as paths */
    char *imports;
    sv_map released;
    sv_edit *edits;
    size_t count;
    sv_strings paths; /* of the edits */
} plan;

static void plan_free(plan *self)
{
    sv_strings_free(&self->places);
    sv_strings_free(&self->paths);
    sv_map_free(&self->released);
    free(self->imports);
    free(self->edits);
}

static void add(plan *self, sv_edit_kind kind, const char *path)
{
    *SV_APPEND(self->edits, self->count) = (sv_edit){
        .kind = kind,
        .path = sv_strings_take(&self->paths, sv_strdup(path)),
        .mode = kind == SV_EDIT_BASE ? ABSENT : 0,
        .seq = sv_journal_seq(self->view->journal),
    };
}

static bool is_pinned_place(const plan *self, const char *path)
{
    for (size_t i = 0; i < self->places.count; i++)
        if (sv_path_beneath(path, self->places.items[i]))
            return !sv_path_beneath(path, self->imports) && !sv_text_ends(path, ".lock");
    return false;
}

static bool same_bytes(const sv_buf *a, const sv_buf *b)
{
    return a->size == b->size && memcmp(sv_buf_text(a), sv_buf_text(b), a->size) == 0;
}

static bool is_agents(const plan *self, const sv_change *change)
{
    if (!sv_git_is_written(change))
        return false;
    SV_AUTO(sv_buf) base = {0};
    SV_AUTO(sv_buf) now = {0};
    SV_AUTO_FREE char *index = sv_path_join(self->dir->own, "index");
    SV_AUTO_FREE char *objects = sv_path_join(self->dir->common, "objects");
    bool is_index = strcmp(change->path, index) == 0;
    int result = sv_git_read_version(self->view, &change->base, &base);
    /* It was replaced before it was pinned. Staging would have left an object. */
    if (result == -ENODATA && is_index)
        return sv_git_view_has_written(self->view, objects);
    if (result < 0 || sv_git_read_version(self->view, &change->now, &now) < 0)
        return true;
    return is_index ? !sv_git_index_same(&base, &now) : !same_bytes(&base, &now);
}

static bool agent_has_acted(const plan *self)
{
    const sv_changes *changes = &self->view->changes;
    for (size_t i = 0; i < changes->count; i++)
        if (is_pinned_place(self, changes->items[i].path) && is_agents(self, &changes->items[i]))
            return true;
    return false;
}

static bool is_outdated(const plan *self, const sv_change *change)
{
    struct stat st;
    bool exists = sv_path_stat(self->root, change->path, &st) == 0;
    if (change->base.mode == ABSENT || !change->base.mode)
        return exists;
    if (!exists || S_ISDIR(change->base.mode))
        return !exists || !S_ISDIR(st.st_mode);
    if (sv_version_same_file(&change->base, &st))
        return false;
    SV_AUTO(sv_buf) base = {0};
    SV_AUTO(sv_buf) real = {0};
    return sv_git_read_version(self->view, &change->base, &base) < 0 ||
           sv_git_read_real(self->view, change->path, &real) < 0 || !same_bytes(&base, &real);
}

/* git holds one of these while it changes the index or the branch that is checked out. */
static const char *const locks[] = {"index.lock", "HEAD.lock"};

static bool is_locked(const plan *self, bool in_view)
{
    for (size_t i = 0; i < SV_COUNT(locks); i++) {
        struct stat st;
        sv_change change;
        SV_AUTO_FREE char *path = sv_path_join(self->dir->own, locks[i]);
        if (in_view ? sv_changes_find(self->view->journal, path, &change) && change.now.mode
                    : sv_path_stat(self->root, path, &st) == 0)
            return true;
    }
    return false;
}

/* The agent's git may have run since the journal was read. Then nothing must move. Each of its
 * commands takes a lock in the directory itself, but an edit cannot name a view's root. */
static void expect_no_news(plan *self)
{
    static const char *const witnesses[] = {"", "HEAD", "index", "logs/HEAD"};
    for (size_t i = 0; i < SV_COUNT(witnesses); i++) {
        SV_AUTO_FREE char *path = sv_path_join(self->dir->own, witnesses[i]);
        if (*path)
            add(self, SV_EDIT_EXPECT, path);
    }
}

/* A release, unlike a discard, spares a ref that the agent has written since. */
static void release_outdated(plan *self)
{
    const sv_changes *changes = &self->view->changes;
    for (size_t i = changes->count; i-- > 0;) {
        const sv_change *change = &changes->items[i];
        if (!is_pinned_place(self, change->path) || !is_outdated(self, change))
            continue;
        if (!self->count)
            expect_no_news(self);
        add(self, SV_EDIT_RELEASE, change->path);
        sv_map_insert(&self->released, change->path);
    }
}

static bool is_live(const plan *self, const char *path)
{
    sv_change change;
    return sv_map_find(&self->released, path) ||
           !sv_changes_find(self->view->journal, path, &change);
}

static void pin_file(plan *self, const char *path)
{
    struct stat st;
    if (!sv_path_valid(path) || !is_live(self, path))
        return;
    if (sv_path_stat(self->root, path, &st) < 0)
        add(self, SV_EDIT_BASE, path);
    else if (S_ISREG(st.st_mode))
        add(self, SV_EDIT_PIN, path);
}

static int pin_entry(void *context, const sv_walk_entry *entry)
{
    plan *self = context;
    if (!is_pinned_place(self, entry->path))
        return SV_WALK_SKIP;
    if (S_ISREG(entry->st.st_mode) && is_live(self, entry->path))
        add(self, SV_EDIT_PIN, entry->path);
    return 0;
}

/* Branches that have no file of their own: the packed ones, and one without a commit yet. */
static void pin_fileless_branches(plan *self)
{
    SV_AUTO(sv_buf) packed = {0};
    SV_AUTO(sv_buf) head = {0};
    SV_AUTO(sv_map) refs = {0};
    SV_AUTO_FREE char *packed_path = sv_path_join(self->dir->common, "packed-refs");
    SV_AUTO_FREE char *head_path = sv_path_join(self->dir->own, "HEAD");
    (void)sv_git_read_real(self->view, packed_path, &packed);
    (void)sv_git_read_real(self->view, head_path, &head);
    sv_git_parse_packed(&packed, &refs);
    SV_AUTO_FREE char *current = sv_git_parse_head(&head);
    if (current)
        sv_map_insert(&refs, current);
    size_t cursor = 0;
    for (sv_map_entry *entry; (entry = sv_map_next(&refs, &cursor));) {
        struct stat st;
        if (!sv_text_starts(entry->key, "refs/heads/"))
            continue;
        SV_AUTO_FREE char *path = sv_path_join(self->dir->common, entry->key);
        if (sv_path_stat(self->root, path, &st) == -ENOENT)
            pin_file(self, path);
    }
}

static void pin_live(plan *self)
{
    for (size_t i = 0; i < SV_COUNT(pinned); i++) {
        if (pinned[i].is_file)
            pin_file(self, self->places.items[i]);
        else
            (void)sv_dir_walk(self->root, self->places.items[i], pin_entry, self);
    }
    pin_fileless_branches(self);
}

static int update_dir(const sv_git_view *view, const sv_git_dir *dir, sv_error *err)
{
    SV_AUTO(plan) self = {.view = view, .dir = dir, .root = view->sandbox->project->fd};
    self.imports = sv_path_join(dir->common, SV_GIT_IMPORTS);
    for (size_t i = 0; i < SV_COUNT(pinned); i++)
        sv_strings_take(&self.places,
                        sv_path_join(pinned[i].own ? dir->own : dir->common, pinned[i].name));
    sv_change head;
    if (sv_changes_find(view->journal, self.places.items[0], &head) && !head.now.mode)
        return 0;

    /* Halfway through a person's command the real files disagree. Its end is another change. */
    bool may_move = !is_locked(&self, false) && !agent_has_acted(&self);
    bool busy = may_move && is_locked(&self, true);
    if (may_move && !busy)
        release_outdated(&self);
    pin_live(&self);
    if (self.count && sv_control_edit(view->sandbox, self.edits, self.count, err) < 0)
        return err->errnum == EAGAIN ? SV_GIT_PINS_BUSY
                                     : sv_error_context(err, "cannot pin git's HEAD and index");
    return busy ? SV_GIT_PINS_BUSY : 0;
}

int sv_git_pins_update(const sv_git_views *views, sv_error *err)
{
    int outcome = 0;
    for (const sv_git_view *view = views->items; view < views->items + views->count; view++) {
        for (size_t i = 0; i < view->dir_count; i++) {
            int result = view->dirs[i].embedded ? 0 : update_dir(view, &view->dirs[i], err);
            if (result < 0)
                return -1;
            outcome |= result;
        }
    }
    return outcome;
}

int sv_git_pin(const sv_sandbox *sandbox, sv_journal *journal, sv_error *err)
{
    SV_AUTO(sv_git_views) views = {0};
    sv_git_views_open(&views, sandbox, journal);
    if (views.count == 1 && !views.items[0].dir_count)
        return 0;
    return sv_git_views_read(&views, err) < 0 || sv_git_pins_update(&views, err) < 0 ? -1 : 0;
}
