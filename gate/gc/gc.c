#include "gate/gc/gc.h"

#include "gate/ignore.h"
#include "gate/server/control.h"
#include "journal/prune.h"
#include "journal/tree.h"
#include "lib/path.h"

/* So that one record can list them all. */
#define RANGES_PER_RECORD 100000

/* Data that the current tree does not use. */
typedef struct {
    sv_data data;
    uint64_t node; /* 0 for a base */
} old_data;

typedef struct {
    const sv_journal *now;
    sv_ignore *ignore;
    sv_ranges used;
    sv_map verdicts; /* by path: count is 1 if it stays behind, and 2 if not */
    sv_buf kept;     /* a bit for each node id */
    old_data *old;
    size_t old_count;
} survey;

static void survey_free(survey *self)
{
    if (self->ignore)
        sv_ignore_free(self->ignore);
    sv_ranges_free(&self->used);
    sv_map_free(&self->verdicts);
    sv_buf_free(&self->kept);
    free(self->old);
}

static void keep(survey *self, uint64_t id)
{
    while (self->kept.size <= id / 8)
        sv_buf_add_char(&self->kept, 0);
    self->kept.data[id / 8] = (char)(self->kept.data[id / 8] | 1 << id % 8);
}

static bool is_kept(const survey *self, uint64_t id)
{
    return id / 8 < self->kept.size && (self->kept.data[id / 8] & 1 << id % 8);
}

/* When in doubt, a file is part of the project. */
static bool stays_behind(survey *self, const char *path)
{
    sv_map_entry *verdict = sv_map_insert(&self->verdicts, path);
    sv_stays why = SV_STAYS_NOT;
    sv_error ignored;
    if (!verdict->count)
        verdict->count =
            sv_ignore_check(self->ignore, path, S_IFREG, &why, &ignored) == 0 && why ? 1 : 2;
    return verdict->count == 1;
}

/* The node, and all beneath it, is about to be at path. */
static void note_name(survey *self, const sv_node *node, const char *path)
{
    if (node && S_ISREG(node->mode) && !stays_behind(self, path))
        keep(self, node->id);
    for (const sv_entry *child = node ? node->children : NULL; child; child = child->next) {
        SV_AUTO_FREE char *inner = sv_path_join(path, child->name);
        note_name(self, child->node, inner);
    }
}

static void note_names(survey *self, const sv_tree *tree, const sv_record *record, const char *path,
                       const char *to)
{
    if (record->path && (record->flags & SV_RECORD_LANDED)) {
        const sv_node *landed = sv_tree_place(tree, record->path).node;
        if (landed)
            keep(self, landed->id);
    } else if (path && to) {
        note_name(self, sv_tree_place(tree, path).node, to);
        if (record->flags & SV_RECORD_EXCHANGE)
            note_name(self, sv_tree_place(tree, to).node, path);
    } else if (path && record->node) {
        note_name(self, sv_tree_node(tree, record->node), path);
    } else if (path && S_ISREG(record->mode) && !stays_behind(self, path)) {
        keep(self, record->seq);
    }
}

static int observe(void *context, const sv_journal *journal, const sv_record *record,
                   SV_UNUSED sv_error *err)
{
    survey *self = context;
    const sv_tree *tree = sv_journal_tree(journal);
    SV_AUTO_FREE char *path = sv_tree_name_path(tree, record->parent, record->name);
    SV_AUTO_FREE char *to = sv_tree_name_path(tree, record->to_parent, record->to_name);
    note_names(self, tree, record, path, to);

    const sv_data *data = &record->data;
    if (!sv_record_has_data(record) || (record->flags & SV_RECORD_LANDED) ||
        sv_ranges_overlap(&self->used, data->object, data->offset, data->length) ||
        sv_journal_has_pruned(self->now, data->object, data->offset, data->length))
        return 0;
    const char *based = record->op == SV_OP_BASE ? record->path : to ? to : path;
    bool is_base = record->op == SV_OP_BASE || (record->flags & SV_RECORD_BASE);
    if (is_base ? based && stays_behind(self, based) : record->node || path)
        *SV_APPEND(self->old, self->old_count) = (old_data){*data, is_base        ? 0
                                                                   : record->node ? record->node
                                                                                  : record->seq};
    /* A file that never had a name here could be anything. */
    else if (!is_base)
        keep(self, record->seq);
    return 0;
}

static void choose(const survey *self, uint64_t budget, sv_ranges *doomed, sv_gc_result *result)
{
    for (size_t i = self->old_count; i-- > 0;) {
        const old_data *old = &self->old[i];
        if (is_kept(self, old->node))
            continue;
        if (!result->erased_bytes && result->kept_bytes + old->data.length <= budget) {
            result->kept_bytes += old->data.length;
            continue;
        }
        result->erased_bytes += old->data.length;
        sv_ranges_add(doomed, old->data.object, old->data.offset, old->data.length);
    }
    sv_ranges_tidy(doomed);
}

static int plan(const sv_sandbox *sandbox, uint64_t budget, sv_ranges *doomed, sv_gc_result *result,
                sv_error *err)
{
    SV_AUTO_JOURNAL sv_journal *now = NULL;
    SV_AUTO_JOURNAL sv_journal *replayed = NULL;
    if (sv_journal_read(sandbox->fd, SV_SANDBOX_JOURNAL, SV_JOURNAL_END, NULL, NULL, &now, err) < 0)
        return -1;
    SV_AUTO(survey) self = {.now = now, .ignore = sv_ignore_new(sandbox->project, now)};
    sv_ranges_in_use(sv_journal_tree(now), &self.used);
    if (sv_journal_read(sandbox->fd, SV_SANDBOX_JOURNAL, sv_journal_seq(now), observe, &self,
                        &replayed, err) < 0)
        return -1;
    choose(&self, budget, doomed, result);
    return 0;
}

int sv_gc_sandbox(const sv_sandbox *sandbox, uint64_t budget, sv_gc_result *result, sv_error *err)
{
    SV_AUTO(sv_ranges) doomed = {0};
    *result = (sv_gc_result){0};
    if (plan(sandbox, budget, &doomed, result, err) < 0)
        return -1;
    for (size_t at = 0; at < doomed.count; at += RANGES_PER_RECORD) {
        SV_AUTO(sv_buf) list = {0};
        sv_ranges_format(doomed.items + at, SV_MIN(doomed.count - at, RANGES_PER_RECORD), &list);
        sv_edit edit = {.kind = SV_EDIT_PRUNE, .data = list.data, .size = list.size};
        if (sv_control_edit(sandbox, &edit, 1, err) < 0)
            return -1;
    }
    return 0;
}
