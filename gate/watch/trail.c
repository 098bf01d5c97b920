#include "gate/watch/trail.h"

#include <string.h>

#include "gate/server/control.h"
#include "journal/tree.h"
#include "lib/clock.h"
#include "lib/json.h"
#include "lib/path.h"
#include "lib/text.h"

/* Ignore rules are kept for a burst of records, and read anew for the next. */
#define RULES_KEPT_MS 1000

/* The most that a record of each kind can stir. */
static const sv_stir reach[SV_OP_LIMIT] = {
    [SV_OP_CREATE] = SV_STIR_CHANGED,   [SV_OP_MKDIR] = SV_STIR_CHANGED,
    [SV_OP_SYMLINK] = SV_STIR_CHANGED,  [SV_OP_LINK] = SV_STIR_CHANGED,
    [SV_OP_UNLINK] = SV_STIR_CHANGED,   [SV_OP_RMDIR] = SV_STIR_CHANGED,
    [SV_OP_RENAME] = SV_STIR_CHANGED,   [SV_OP_WRITE] = SV_STIR_CHANGED,
    [SV_OP_TRUNCATE] = SV_STIR_CHANGED, [SV_OP_PUNCH] = SV_STIR_CHANGED,
    [SV_OP_CHMOD] = SV_STIR_CHANGED,    [SV_OP_BASE] = SV_STIR_CHANGED,
    [SV_OP_RELEASE] = SV_STIR_CHANGED,  [SV_OP_DISCARD] = SV_STIR_CHANGED,
    [SV_OP_RUN] = SV_STIR_LOOK,         [SV_OP_PROMOTE] = SV_STIR_LOOK,
    [SV_OP_UNDO] = SV_STIR_LOOK,        [SV_OP_REWIND] = SV_STIR_LOOK,
    [SV_OP_RESOLVE] = SV_STIR_LOOK,
};

static int compare_files(const void *a, const void *b)
{
    const sv_unfinished_file *first = a;
    const sv_unfinished_file *second = b;
    return (first->node > second->node) - (first->node < second->node);
}

const sv_unfinished_file *sv_trail_unfinished(const sv_trail *trail, uint64_t node)
{
    const sv_unfinished *files = &trail->unfinished;
    const sv_unfinished_file key = {.node = node};
    return files->count ? bsearch(&key, files->items, files->count, sizeof key, compare_files)
                        : NULL;
}

/* When in doubt it counts: that costs only a look. */
static bool path_counts(sv_trail *trail, const sv_journal *journal, const char *path, mode_t mode)
{
    sv_stays why;
    sv_error ignored;
    if (!*path)
        return true;
    if (!trail->ignore) {
        trail->ignore = sv_ignore_new(trail->sandbox->project, journal);
        trail->ignore_until = sv_time_monotonic_ms() + RULES_KEPT_MS;
    }
    return sv_ignore_check(trail->ignore, path, mode, &why, &ignored) < 0 || !why ||
           (why == SV_STAYS_IGNORED && sv_ignore_is_blind(trail->ignore));
}

/* Under any of its names, and under its first: a file that moves to an ignored name still counts.
 */
static bool node_counts(sv_trail *trail, const sv_journal *journal, uint64_t id)
{
    const sv_node *node = sv_tree_node(sv_journal_tree(journal), id);
    if (!node || !node->names)
        return false;
    for (const sv_entry *entry = node->names; entry; entry = entry->next_name) {
        SV_AUTO_FREE char *path = sv_entry_path(entry);
        if (path && path_counts(trail, journal, path, node->mode))
            return true;
    }
    SV_AUTO_FREE char *first = node->origin ? sv_origin_path(node->origin) : NULL;
    return first && !sv_tree_place(sv_journal_tree(journal), first).node &&
           path_counts(trail, journal, first, node->mode);
}

static bool name_counts(sv_trail *trail, const sv_journal *journal, uint64_t parent,
                        const char *name, mode_t mode)
{
    SV_AUTO_FREE char *path = sv_tree_name_path(sv_journal_tree(journal), parent, name);
    return !path || path_counts(trail, journal, path, mode);
}

/* Of what the record names, as far as the ignore rules care. */
static mode_t type_of(const sv_tree *tree, const sv_record *record)
{
    const sv_node *node = NULL;
    if (record->name) {
        const sv_entry *entry =
            sv_tree_entry(tree, sv_tree_node(tree, record->parent), record->name);
        node = entry ? entry->node : NULL;
    } else if (record->path) {
        node = sv_tree_place(tree, record->path).node;
    }
    bool is_dir =
        record->op == SV_OP_MKDIR || record->op == SV_OP_RMDIR || (node && S_ISDIR(node->mode));
    return is_dir ? S_IFDIR : S_IFREG;
}

static bool record_counts(sv_trail *trail, const sv_journal *journal, const sv_record *record)
{
    mode_t type = type_of(sv_journal_tree(journal), record);
    if (record->name)
        return name_counts(trail, journal, record->parent, record->name, type) ||
               (record->to_name &&
                name_counts(trail, journal, record->to_parent, record->to_name, type));
    if (record->path)
        return path_counts(trail, journal, record->path, type);
    const sv_unfinished_file *file = sv_trail_unfinished(trail, record->node);
    return !(file && file->open_ms >= trail->patience_ms) &&
           node_counts(trail, journal, record->node);
}

/* A run that joined another may have less network than that one, and never more. */
static void note_run(sv_trail *trail, const char *text)
{
    SV_AUTO_JSON cJSON *note = cJSON_Parse(text);
    if (sv_json_get_bool(note, "joined"))
        return;
    free(trail->intent);
    trail->intent = sv_strdup(sv_json_get_text(note, "intent"));
    trail->no_network = strcmp(sv_json_get_string(note, "net"), "none") == 0;
}

static int observe(void *context, const sv_journal *journal, const sv_record *record,
                   SV_UNUSED sv_error *err)
{
    sv_trail *trail = context;
    sv_stir most = record->op < SV_OP_LIMIT ? reach[record->op] : SV_STIR_LOOK;
    if (record->op == SV_OP_RUN && record->text)
        note_run(trail, record->text);
    if (most > trail->stir && (most == SV_STIR_LOOK || record_counts(trail, journal, record)))
        trail->stir = most;
    return 0;
}

static void forget_rules(sv_trail *trail)
{
    sv_ignore_free(SV_STEAL(trail->ignore));
}

static void forget_journal(sv_trail *trail)
{
    forget_rules(trail);
    sv_journal_free(&trail->journal);
}

static int read_on(sv_trail *trail, sv_error *err)
{
    if (trail->journal && sv_journal_seq(trail->journal))
        return sv_journal_read_more(trail->journal, SV_JOURNAL_END, observe, trail, err);
    /* It may not have existed until now. */
    forget_journal(trail);
    return sv_journal_read(trail->sandbox->fd, SV_SANDBOX_JOURNAL, SV_JOURNAL_END, observe, trail,
                           &trail->journal, err);
}

/* Closing a file makes no record, and yet ends its writing. */
static void find_closed(sv_trail *trail, const sv_unfinished *before)
{
    for (size_t i = 0; i < before->count && trail->stir < SV_STIR_CHANGED; i++)
        if (!sv_trail_unfinished(trail, before->items[i].node) &&
            node_counts(trail, trail->journal, before->items[i].node))
            trail->stir = SV_STIR_CHANGED;
}

sv_stir sv_trail_advance(sv_trail *trail, bool wants_bell)
{
    sv_error ignored;
    SV_AUTO(sv_unfinished) before = trail->unfinished;
    sv_unfinished *files = &trail->unfinished;
    *files = (sv_unfinished){0};
    trail->stir = SV_STIR_NONE;
    sv_fd_close(&trail->bell);
    if (sv_time_monotonic_ms() > trail->ignore_until)
        forget_rules(trail);
    if (sv_control_unfinished(trail->sandbox, files, wants_bell ? &trail->bell : NULL, &ignored) <
        0)
        return SV_STIR_LOST;
    if (files->count)
        qsort(files->items, files->count, sizeof *files->items, compare_files);
    if (read_on(trail, &ignored) < 0) {
        forget_journal(trail);
        return SV_STIR_LOST;
    }
    sv_journal_rest(trail->journal);
    find_closed(trail, &before);
    return trail->stir;
}

void sv_trail_free(sv_trail *trail)
{
    forget_journal(trail);
    sv_unfinished_free(&trail->unfinished);
    sv_fd_close(&trail->bell);
    free(SV_STEAL(trail->intent));
}
