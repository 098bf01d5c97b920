/* The cut is a few passes over one array, which has a slot for each touched path in tree order.
 * Going forwards, a slot's parent has been seen; going backwards, all its children have. */
#include "gate/cut.h"

#include <errno.h>
#include <string.h>

#include "gate/ignore.h"
#include "gate/merge.h"
#include "lib/file.h"
#include "lib/path.h"
#include "scorer/source/language.h"

static const char *const reasons[] = {
    [SV_STAYS_IGNORED] = "ignored",
    [SV_STAYS_LITTER] = "litter",
    [SV_STAYS_GIT] = "git",
    [SV_STAYS_SPECIAL] = "special",
};

typedef struct slot {
    sv_candidate_entry entry;
    sv_fate fate;
    sv_stays stays;
    struct slot *parent;
    struct slot *partner; /* the other name of a rename */
    struct slot *source;  /* where its file came from, be it by a rename or over another file */
    struct slot *target;  /* where its old file went */
    bool chosen;
    bool holds_entry;
    bool holds_left;
    bool relinked; /* unchanged, and an entry only so that a new name can share its inode */
} slot;

typedef struct {
    sv_candidate *candidate;
    slot *slots;
    size_t count;
} cutter;

static int compare_slot(const void *path, const void *item)
{
    return sv_path_compare(path, ((const slot *)item)->entry.path);
}

static slot *find(const cutter *cut, const char *path)
{
    return bsearch(path, cut->slots, cut->count, sizeof *cut->slots, compare_slot);
}

bool sv_cut_covers(const sv_candidate *candidate, const char *path)
{
    for (size_t i = 0; i < candidate->paths.count; i++)
        if (sv_path_beneath(path, candidate->paths.items[i]))
            return true;
    return candidate->paths.count == 0;
}

static void lay_out(cutter *cut)
{
    for (size_t i = 0; i < cut->count; i++) {
        const sv_change *change = &cut->candidate->changes.items[i];
        slot *parent = i ? &cut->slots[i - 1] : NULL;
        while (parent && !sv_path_beneath(change->path, parent->entry.path))
            parent = parent->parent;
        cut->slots[i] = (slot){.entry = {.path = change->path, .change = change}, .parent = parent};
    }
}

/* What the journal alone shows to be no change. A base without times was set by an undo, and
 * differs from the file that is pinned over it. */
static bool is_idle(const sv_change *change)
{
    bool only_pinned = !change->seq && !change->from && change->base.ctime.tv_sec;
    return change->base.mode == change->now.mode &&
           (!change->now.mode || S_ISDIR(change->now.mode) || only_pinned);
}

static bool counts_anyway(const cutter *cut, const sv_change *change, sv_stays why)
{
    mode_t mode = change->now.mode ? change->now.mode : change->base.mode;
    if (!S_ISREG(mode) && !S_ISLNK(mode))
        return false;
    bool may_be_tracked =
        why == SV_STAYS_IGNORED && change->base.mode && sv_ignore_is_blind(cut->candidate->ignore);
    return may_be_tracked || sv_strings_contain(&cut->candidate->paths, change->path);
}

/* A path that changes type stays behind only if both its sides would, or if one is special. */
static int find_stays(const cutter *cut, const sv_change *change, sv_stays *why, sv_error *err)
{
    sv_ignore *ignore = cut->candidate->ignore;
    mode_t mode = change->now.mode ? change->now.mode : change->base.mode;
    if (sv_ignore_check(ignore, change->path, mode, why, err) < 0)
        return -1;
    if (change->base.mode && ((change->base.mode ^ mode) & S_IFMT) && *why != SV_STAYS_SPECIAL) {
        sv_stays was;
        if (sv_ignore_check(ignore, change->path, change->base.mode, &was, err) < 0)
            return -1;
        if (was == SV_STAYS_SPECIAL || (!was && S_ISDIR(mode)))
            *why = was;
    }
    if ((*why == SV_STAYS_IGNORED || *why == SV_STAYS_LITTER) && counts_anyway(cut, change, *why))
        *why = SV_STAYS_NOT;
    return 0;
}

/* A file that moves to an ignored name must not be deleted here and left behind there. If its old
 * name holds a file again, the new one is only an editor's backup. */
static int follow_move(const cutter *cut, const sv_change *change, sv_stays *why, sv_error *err)
{
    const slot *old = change->from ? find(cut, change->from) : NULL;
    if (!old || S_ISDIR(change->now.mode) || (*why != SV_STAYS_IGNORED && *why != SV_STAYS_LITTER))
        return 0;
    mode_t successor = old->entry.change->now.mode;
    if (S_ISREG(successor))
        return 0;
    sv_stays was;
    if (find_stays(cut, old->entry.change, &was, err) < 0)
        return -1;
    if (!was)
        *why = SV_STAYS_NOT;
    return 0;
}

static int classify(const cutter *cut, slot *it, sv_error *err)
{
    const sv_change *change = it->entry.change;
    if (is_idle(change) && !S_ISDIR(change->now.mode))
        return 0;
    if (find_stays(cut, change, &it->stays, err) < 0 ||
        follow_move(cut, change, &it->stays, err) < 0)
        return -1;
    if (it->stays) {
        it->fate = is_idle(change) ? SV_FATE_SAME : SV_FATE_LEFT;
        return 0;
    }
    if (sv_merge_entry(cut->candidate, &it->entry, err) < 0)
        return -1;
    if (it->entry.conflict || !sv_side_equal(&it->entry.before, &it->entry.after))
        it->fate = SV_FATE_ENTRY;
    return 0;
}

static void pair_move(const cutter *cut, slot *it)
{
    const sv_candidate_entry *entry = &it->entry;
    if (it->fate != SV_FATE_ENTRY || S_ISDIR(entry->after.mode) || !entry->change->from)
        return;
    slot *old = find(cut, entry->change->from);
    /* With a new file under the old name, the one that moved is only a backup. */
    if (!old || old->fate != SV_FATE_ENTRY || old->target ||
        (old->entry.after.mode && !old->entry.change->from))
        return;
    it->source = old;
    old->target = it;
    if (!entry->conflict && !entry->before.mode && !old->entry.after.mode &&
        !((old->entry.before.mode ^ entry->after.mode) & S_IFMT)) {
        it->partner = old;
        old->partner = it;
    }
}

/* Half of a move would take a file out of the real tree, so a chain of them goes as a whole. */
static void choose(slot *it)
{
    it->chosen = true;
    for (slot *next = it->target; next && !next->chosen; next = next->target)
        next->chosen = true;
    for (slot *next = it->source; next && !next->chosen; next = next->source)
        next->chosen = true;
}

static void narrow(const cutter *cut)
{
    slot *end = cut->slots + cut->count;
    for (slot *it = cut->slots; it < end; it++)
        if (sv_cut_covers(cut->candidate, it->entry.path))
            choose(it);
    for (slot *it = end; it-- > cut->slots;) {
        slot *parent = it->parent;
        /* A directory that is not in the real tree yet comes with what is chosen beneath it. */
        if (it->chosen && it->fate == SV_FATE_ENTRY && it->entry.after.mode && parent &&
            !S_ISDIR(parent->entry.before.mode))
            parent->chosen = true;
        if (!it->chosen && it->fate != SV_FATE_LEFT)
            it->fate = SV_FATE_LATER;
    }
}

/* A promotion links only files that it writes, so after `ln f g` it writes f again. A real file
 * with other names is left alone, since that would part it from them. */
static void relink(const cutter *cut, const slot *it)
{
    const sv_change *change = it->entry.change;
    bool lands = it->fate == SV_FATE_ENTRY && S_ISREG(it->entry.after.mode) && !it->entry.merged;
    slot *old = lands && change->from ? find(cut, change->from) : NULL;
    struct stat st;
    if (!old || old->entry.change->node != change->node || old->entry.conflict ||
        !sv_side_equal(&old->entry.before, &old->entry.after) ||
        old->entry.before.mode != it->entry.after.mode ||
        !sv_side_equal(&old->entry.before, &it->entry.after) ||
        sv_path_stat(cut->candidate->sandbox->project->fd, change->from, &st) < 0 ||
        st.st_nlink != 1)
        return;
    old->fate = SV_FATE_ENTRY;
    old->relinked = true;
}

/* A directory that the sandbox only passed through, or left behind, may be needed after all. */
static int require_directory(const cutter *cut, slot *dir, sv_candidate_entry *child, sv_error *err)
{
    sv_candidate_entry *entry = &dir->entry;
    if (dir->stays && dir->fate != SV_FATE_ENTRY && sv_merge_entry(cut->candidate, entry, err) < 0)
        return -1;
    if (S_ISDIR(entry->before.mode))
        return 0;
    if (!entry->before.mode && !entry->conflict)
        entry->after = (sv_side){.mode = entry->change->now.mode & (S_IFMT | 0777)};
    if (!S_ISDIR(entry->after.mode) || dir->stays == SV_STAYS_SPECIAL) {
        entry->conflict = "it is no longer a directory in the real tree";
        entry->after = (sv_side){.mode = entry->change->now.mode};
    }
    dir->fate = SV_FATE_ENTRY;
    if (entry->conflict && !child->conflict)
        child->conflict = "the directory that holds it is in conflict";
    return 0;
}

static int would_be_empty(const cutter *cut, const char *path, bool *empty, sv_error *err)
{
    SV_AUTO(sv_strings) names = {0};
    int result = sv_dir_list(cut->candidate->sandbox->project->fd, path, &names);
    if (result < 0 && result != -ENOENT)
        return sv_error_errno(err, result, "cannot list %s in the real tree", path);
    *empty = true;
    for (size_t i = 0; i < names.count && *empty; i++) {
        SV_AUTO_FREE char *inner = sv_path_join(path, names.items[i]);
        const slot *child = find(cut, inner);
        *empty = child && child->fate == SV_FATE_ENTRY && !child->entry.after.mode;
    }
    return 0;
}

/* An agent's own sandbox makes these to mount over, and leaves them there when it is cut short. */
static bool is_mount_point(const sv_candidate_entry *entry)
{
    return S_ISDIR(entry->after.mode) && !entry->change->from &&
           sv_words_have(".agents .aws .claude .codex .gemini .opencode", entry->path);
}

/* Whether a directory comes or goes depends on what is in it. */
static int decide_directory(const cutter *cut, slot *it, sv_error *err)
{
    sv_candidate_entry *entry = &it->entry;
    if (it->fate != SV_FATE_ENTRY || entry->conflict)
        return 0;
    if (!entry->before.mode && !it->holds_entry && (it->holds_left || is_mount_point(entry)))
        it->fate = SV_FATE_LEFT;
    if (!S_ISDIR(entry->before.mode) || S_ISDIR(entry->after.mode))
        return 0;
    bool empty = false;
    if (would_be_empty(cut, entry->path, &empty, err) < 0)
        return -1;
    if (!empty && entry->after.mode)
        entry->conflict = "it would replace a directory that still holds other files";
    else if (!empty)
        it->fate = SV_FATE_SAME;
    return 0;
}

static int decide_directories(const cutter *cut, sv_error *err)
{
    for (slot *it = cut->slots + cut->count; it-- > cut->slots;) {
        if (decide_directory(cut, it, err) < 0)
            return -1;
        slot *parent = it->parent;
        if (!parent)
            continue;
        parent->holds_entry |= it->fate == SV_FATE_ENTRY;
        parent->holds_left |= it->fate == SV_FATE_LEFT && it->entry.change->now.mode;
        if (it->fate == SV_FATE_ENTRY && it->entry.after.mode &&
            require_directory(cut, parent, &it->entry, err) < 0)
            return -1;
    }
    return 0;
}

static void add_entry(sv_candidate *candidate, slot *it)
{
    sv_candidate_entry *entry = SV_APPEND(candidate->entries, candidate->count);
    *entry = it->entry;
    it->entry.merged_text = (sv_buf){0};
    bool renamed = it->partner && !entry->conflict && !it->partner->entry.conflict;
    if (renamed && entry->after.mode)
        entry->from = it->partner->entry.path;
    entry->kind = sv_candidate_entry_kind(entry);
    entry->implied = !entry->conflict &&
                     (entry->kind == SV_KIND_ADDED || entry->kind == SV_KIND_DELETED) &&
                     (renamed || it->holds_entry);
    entry->implied |= it->relinked;
    candidate->listed += !entry->implied;
    candidate->conflicts += entry->conflict != NULL;
}

/* A file is counted under the topmost directory that stays behind with it. */
static void add_left_behind(sv_candidate *candidate, const slot *it)
{
    const sv_change *change = it->entry.change;
    if (S_ISDIR(change->now.mode ? change->now.mode : change->base.mode) || !it->chosen)
        return;
    while (it->parent && it->parent->stays && !it->parent->holds_entry)
        it = it->parent;
    size_t count = candidate->left_behind_count;
    sv_left_behind *last = count ? &candidate->left_behind[count - 1] : NULL;
    if (!last || strcmp(last->path, it->entry.path) != 0) {
        last = SV_APPEND(candidate->left_behind, candidate->left_behind_count);
        *last = (sv_left_behind){.path = sv_strdup(it->entry.path), .reason = reasons[it->stays]};
    }
    last->files++;
}

static int run_passes(cutter *cut, sv_error *err)
{
    sv_candidate *candidate = cut->candidate;
    lay_out(cut);
    for (size_t i = 0; i < cut->count; i++)
        if (classify(cut, &cut->slots[i], err) < 0)
            return -1;
    for (size_t i = 0; i < cut->count; i++)
        pair_move(cut, &cut->slots[i]);
    narrow(cut);
    for (size_t i = 0; i < cut->count; i++)
        relink(cut, &cut->slots[i]);
    if (decide_directories(cut, err) < 0)
        return -1;
    for (size_t i = 0; i < cut->count; i++) {
        slot *it = &cut->slots[i];
        candidate->fates[i] = (unsigned char)it->fate;
        if (it->fate == SV_FATE_ENTRY)
            add_entry(candidate, it);
        else if (it->fate == SV_FATE_LEFT)
            add_left_behind(candidate, it);
    }
    return 0;
}

int sv_cut_changes(sv_candidate *candidate, sv_error *err)
{
    size_t count = candidate->changes.count;
    SV_AUTO_FREE slot *slots = sv_realloc(NULL, count + 1, sizeof *slots);
    cutter cut = {candidate, slots, count};
    candidate->fates = sv_alloc(count + 1);
    int result = run_passes(&cut, err);
    for (size_t i = 0; i < count; i++)
        sv_buf_free(&slots[i].entry.merged_text);
    return result;
}

void sv_cut_list_finished(const sv_candidate *candidate, size_t **indexes, size_t *count)
{
    const char *deleted = NULL;
    for (size_t i = 0; i < candidate->changes.count; i++) {
        const sv_change *change = &candidate->changes.items[i];
        bool finished = candidate->fates[i] == SV_FATE_SAME || candidate->fates[i] == SV_FATE_ENTRY;
        /* Ignored files keep a deleted directory in the real tree, so the view shows them again. */
        if (deleted && sv_path_beneath(change->path, deleted))
            finished = candidate->fates[i] != SV_FATE_LATER;
        else if (finished && !change->now.mode)
            deleted = change->path;
        if (finished && !sv_path_beneath(change->path, ".git"))
            *SV_APPEND(*indexes, *count) = i;
    }
    for (size_t i = 0; i < *count / 2; i++) {
        size_t first = (*indexes)[i];
        (*indexes)[i] = (*indexes)[*count - 1 - i];
        (*indexes)[*count - 1 - i] = first;
    }
}
