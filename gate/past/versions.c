/* One pass over the records. For each path and position it keeps the version that the sandbox held,
 * or else the real file as last seen before the position and as first seen after it. */
#include "gate/past/versions.h"

#include <inttypes.h>
#include <string.h>

#include "gate/server/control.h"
#include "journal/tree.h"
#include "lib/path.h"

#define NANOSECONDS 1000000000

typedef struct {
    sv_past_path known; /* `at` has the held versions until the pass is over */
    sv_past_file *before[2];
    sv_past_file *after[2];
} history;

typedef struct {
    sv_past *past;
    sv_past_wanted wanted;
    const void *context;
    const sv_record *record; /* that is about to be applied; NULL at the end */
    uint64_t seq;            /* its number */
    int64_t last_time;
    int64_t times[2]; /* of the positions */
    size_t side;      /* the position that is being captured */
} reader;

int sv_past_check_position(const sv_journal *journal, uint64_t seq, sv_error *err)
{
    if (seq <= sv_journal_seq(journal))
        return 0;
    sv_error_set(err, SV_EXIT_USAGE,
                 "there is no position %" PRIu64 ": the journal ends at %" PRIu64, seq,
                 sv_journal_seq(journal));
    return sv_error_remedy(err, "`sentvibe log` starts each line with its position");
}

void sv_past_walk(const sv_journal *journal, const char *path, sv_past_visit visit, void *context)
{
    const sv_tree *tree = sv_journal_tree(journal);
    sv_place place = sv_tree_place(tree, path);
    sv_change change;
    if (*path && sv_changes_find(journal, path, &change)) {
        const sv_origin *began = place.node ? place.node->origin : NULL;
        SV_AUTO_FREE char *own = sv_strdup(path);
        SV_AUTO_FREE char *from =
            began && began != place.origin && change.seq ? sv_origin_path(began) : NULL;
        change.path = own;
        change.from = from;
        visit(context, &change);
    }
    for (const sv_entry *it = place.node ? place.node->children : NULL; it; it = it->next) {
        SV_AUTO_FREE char *inner = sv_path_join(path, it->name);
        sv_past_walk(journal, inner, visit, context);
    }
    for (const sv_origin *it = place.origin ? place.origin->children : NULL; it; it = it->next) {
        SV_AUTO_FREE char *inner = sv_path_join(path, it->name);
        if (!sv_tree_entry(tree, place.node, it->name))
            sv_past_walk(journal, inner, visit, context);
    }
}

static sv_past_file *copy_file(const sv_change *change, const sv_version *version, uint64_t seen_at)
{
    sv_past_file *file = sv_alloc(sizeof *file);
    *file = (sv_past_file){.version = *version, .seen_at = seen_at};
    file->version.target = file->target = sv_strdup(version->target);
    if (version == &change->now) {
        file->node = change->node;
        file->from = sv_strdup(change->from);
    }
    for (size_t i = 0; version->content && i < version->content->count; i++) {
        const sv_extent *it = &version->content->items[i];
        sv_extents_write(&file->extents, it->at, &(sv_data){it->object, it->offset, it->length, 0});
    }
    file->version.content = version->content ? &file->extents : NULL;
    return file;
}

static void free_file(sv_past_file **pointer)
{
    sv_past_file *file = SV_STEAL(*pointer);
    if (!file)
        return;
    sv_extents_free(&file->extents);
    free(file->target);
    free(file->from);
    free(file);
}

static history *history_of(const reader *self, const sv_change *change)
{
    bool is_dir = S_ISDIR(change->now.mode ? change->now.mode : change->base.mode);
    if (!self->wanted(self->context, change->path, is_dir))
        return NULL;
    sv_map_entry *entry = sv_map_insert(&self->past->paths, change->path);
    if (!entry->value) {
        history *new = sv_alloc(sizeof *new);
        new->known.path = entry->key;
        entry->value = new;
    }
    return entry->value;
}

/* A held path's base is the real file as it was when the sandbox took it over. */
static history *see_base(const reader *self, const sv_change *change)
{
    history *it = history_of(self, change);
    const uint64_t *positions = self->past->positions;
    for (size_t i = 0; it && i < 2; i++)
        if (positions[i] < self->seq - 1 && !it->known.at[i] && !it->after[i])
            it->after[i] = copy_file(change, &change->base, self->seq - 1);
    if (it && (positions[0] < self->seq) != (positions[1] < self->seq))
        it->known.in_range = true;
    return it;
}

static void see_held(void *context, const sv_change *change)
{
    (void)see_base(context, change);
}

static void see_let_go(void *context, const sv_change *change)
{
    const reader *self = context;
    history *it = see_base(self, change);
    bool landed = self->record->flags & SV_RECORD_LANDED;
    for (size_t i = 0; it && i < 2; i++) {
        if (self->past->positions[i] < self->seq)
            continue;
        free_file(&it->before[i]);
        it->before[i] = copy_file(change, landed ? &change->now : &change->base, self->seq);
    }
}

static void capture(void *context, const sv_change *change)
{
    const reader *self = context;
    history *it = see_base(self, change);
    if (!it)
        return;
    it->known.at[self->side] = copy_file(change, &change->now, 0);
    it->known.in_range = true;
}

static void capture_positions(reader *self, const sv_journal *journal)
{
    for (self->side = 0; self->side < 2; self->side++) {
        if (self->past->positions[self->side] != sv_journal_seq(journal))
            continue;
        self->times[self->side] = self->last_time;
        sv_past_walk(journal, "", capture, self);
    }
}

/* A base is read at the last moment: before a record replaces it, or makes the tree forget it. */
static int observe(void *context, const sv_journal *journal, const sv_record *record,
                   SV_UNUSED sv_error *err)
{
    reader *self = context;
    sv_change change;
    self->record = record;
    self->seq = record->seq;
    capture_positions(self, journal);
    self->last_time = record->time;
    if ((record->op == SV_OP_RELEASE || record->op == SV_OP_DISCARD) && record->path) {
        sv_past_walk(journal, record->path, see_let_go, self);
    } else if (record->op == SV_OP_BASE && record->path) {
        SV_AUTO_FREE char *path = sv_strdup(record->path);
        bool held = sv_changes_find(journal, path, &change);
        change.path = path;
        if (held)
            see_held(self, &change);
    } else if (record->op == SV_OP_UNLINK || record->op == SV_OP_RMDIR ||
               record->op == SV_OP_RENAME) {
        SV_AUTO_FREE char *path =
            sv_tree_name_path(sv_journal_tree(journal), record->parent, record->name);
        if (path)
            sv_past_walk(journal, path, see_held, self);
    }
    return 0;
}

/* A file whose ctime is older than the position has not changed since. */
static bool dates_from(const sv_past_file *file, int64_t time)
{
    struct timespec ctime = file->version.ctime;
    return file->version.mode && ctime.tv_sec > 0 && ctime.tv_sec < INT64_MAX / NANOSECONDS &&
           ctime.tv_sec * NANOSECONDS + ctime.tv_nsec <= time;
}

static void choose(history *it, size_t side, int64_t time)
{
    if (it->known.at[side])
        return;
    bool exact = it->after[side] && dates_from(it->after[side], time);
    if (exact)
        it->after[side]->seen_at = 0;
    it->known.at[side] =
        exact || !it->before[side] ? SV_STEAL(it->after[side]) : SV_STEAL(it->before[side]);
}

/* A path that the journal met, though never with a real file behind it, did not exist. */
static void fill_absent(history *it, size_t side)
{
    if (!it->known.at[side])
        it->known.at[side] = sv_alloc(sizeof(sv_past_file));
}

int sv_past_read(const sv_sandbox *sandbox, uint64_t first, uint64_t second, sv_past_wanted wanted,
                 const void *context, sv_past *past, sv_error *err)
{
    *past = (sv_past){.positions = {first, second}};
    reader self = {.past = past, .wanted = wanted, .context = context};
    SV_AUTO_JOURNAL sv_journal *whole = NULL;
    /* A journal at its end takes every version for a current one, and so for unpruned. */
    if (sv_control_snapshot(sandbox, observe, &self, &whole, err) < 0 ||
        sv_journal_read(sandbox->fd, SV_SANDBOX_JOURNAL, 0, NULL, NULL, &past->journal, err) < 0)
        return -1;
    self.record = NULL;
    self.seq = sv_journal_seq(whole) + 1;
    for (size_t i = 0; i < 2; i++) {
        if (past->positions[i] == SV_JOURNAL_END)
            past->positions[i] = self.seq - 1;
        if (sv_past_check_position(whole, past->positions[i], err) < 0)
            return -1;
    }
    capture_positions(&self, whole);
    sv_past_walk(whole, "", see_held, &self);
    const sv_map_entry *entry;
    for (size_t at = 0; (entry = sv_map_next(&past->paths, &at));) {
        for (size_t i = 0; i < 2; i++) {
            choose(entry->value, i, self.times[i]);
            fill_absent(entry->value, i);
        }
    }
    return 0;
}

void sv_past_free(sv_past *past)
{
    const sv_map_entry *entry;
    for (size_t at = 0; (entry = sv_map_next(&past->paths, &at));) {
        history *it = entry->value;
        for (size_t i = 0; i < 2; i++) {
            free_file(&it->known.at[i]);
            free_file(&it->before[i]);
            free_file(&it->after[i]);
        }
        free(it);
    }
    sv_map_free(&past->paths);
    sv_journal_free(&past->journal);
}

const char *sv_past_missing(const sv_past *past, const sv_past_file *file)
{
    if (!S_ISREG(file->version.mode))
        return NULL;
    if (!file->version.content)
        return "not kept";
    return sv_version_is_pruned(past->journal, &file->version) ? "pruned" : NULL;
}

static bool is_path(const void *wanted, const char *path, SV_UNUSED bool is_dir)
{
    return strcmp(wanted, path) == 0;
}

int sv_past_find(const sv_sandbox *sandbox, const char *path, uint64_t seq, sv_past *past,
                 const sv_past_file **file, sv_error *err)
{
    if (sv_past_read(sandbox, seq, seq, is_path, path, past, err) < 0)
        return -1;
    seq = past->positions[0];
    const sv_past_path *known = sv_map_get(&past->paths, path);
    if (!known) {
        sv_error_set(err, SV_EXIT_NO,
                     "the journal holds no version of %s: the sandbox never touched it",
                     *path ? path : ".");
        return sv_error_remedy(err, "the view showed whatever the real tree had there");
    }
    *file = known->at[0];
    mode_t mode = (*file)->version.mode;
    const char *missing = sv_past_missing(past, *file);
    if (!mode) {
        sv_error_set(err, SV_EXIT_NO, "%s did not exist at position %" PRIu64, path, seq);
        return sv_error_remedy(err, "`sentvibe log --path` tells when it came and went");
    }
    if (!S_ISREG(mode) && !S_ISLNK(mode))
        return sv_error_set(err, SV_EXIT_NO, "%s was a %s at position %" PRIu64, path,
                            S_ISDIR(mode) ? "directory" : "special file", seq);
    if (missing)
        return sv_error_set(err, SV_EXIT_NO,
                            "the journal does not hold %s at position %" PRIu64 ": its %" PRIu64
                            " bytes were %s",
                            path, seq, (*file)->version.size, missing);
    return 0;
}
