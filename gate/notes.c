#include "gate/notes.h"

#include <errno.h>
#include <inttypes.h>
#include <string.h>

#include "gate/repository.h"
#include "gate/server/control.h"
#include "journal/tree.h"
#include "lib/clock.h"
#include "lib/file.h"
#include "lib/path.h"
#include "lib/text.h"
#include "scorer/memory/memory.h"

#define MARKS_FILE "marks.json"
#define MAX_MARKS_FILE 65536

/* Microseconds fit a JSON number exactly. */
#define NANOSECONDS_PER_MARK 1000

static void add_start(sv_notes *notes, int64_t time)
{
    if (notes->start_count == SV_NOTES_STARTS)
        memmove(notes->starts, notes->starts + 1, --notes->start_count * sizeof *notes->starts);
    notes->starts[notes->start_count++] = time;
}

/* Marks only sharpen two reasons for review, so a sandbox without them is still usable. */
static void read_marks(const sv_sandbox *sandbox, sv_notes *notes)
{
    SV_AUTO(sv_buf) text = {0};
    (void)sv_file_read(sandbox->fd, MARKS_FILE, MAX_MARKS_FILE, &text);
    SV_AUTO_JSON cJSON *marks = cJSON_Parse(sv_buf_text(&text));
    for (const cJSON *start = sv_json_get_first(marks, "starts"); start; start = start->next)
        if (start->valuedouble > 0 && start->valuedouble < (double)INT64_MAX / 2000)
            add_start(notes, (int64_t)start->valuedouble * NANOSECONDS_PER_MARK);
    notes->start_branch = sv_json_get_path(marks, "branch");
    notes->branch = sv_git_real_branch(sandbox->project, &notes->branch_since);
}

static int write_marks(const sv_sandbox *sandbox, bool starts_now, bool clean, sv_error *err)
{
    SV_AUTO(sv_notes) notes = {0};
    read_marks(sandbox, &notes);
    if (starts_now)
        add_start(&notes, sv_time_now());

    SV_AUTO_JSON cJSON *marks = cJSON_CreateObject();
    const char *branch = clean ? notes.branch : notes.start_branch;
    if (branch)
        sv_json_add_path(marks, "branch", branch);
    cJSON *starts = cJSON_AddArrayToObject(marks, "starts");
    for (size_t i = 0; i < notes.start_count; i++) {
        SV_AUTO_FREE char *digits = sv_format("%" PRId64, notes.starts[i] / NANOSECONDS_PER_MARK);
        cJSON_AddItemToArray(starts, cJSON_CreateRaw(digits));
    }
    SV_AUTO_FREE char *text = sv_json_print(marks);
    int result = sv_file_replace(sandbox->fd, MARKS_FILE, text, strlen(text), 0600, SV_FILE_ATOMIC);
    return result < 0 ? sv_error_errno(err, result, "cannot write %s/" MARKS_FILE, sandbox->path)
                      : 0;
}

int sv_notes_mark_start(const sv_sandbox *sandbox, bool clean, sv_error *err)
{
    return write_marks(sandbox, true, clean, err);
}

int sv_notes_mark_clean(const sv_sandbox *sandbox, sv_error *err)
{
    return write_marks(sandbox, false, true, err);
}

static int64_t nanoseconds(struct timespec time)
{
    return time.tv_sec * 1000000000LL + time.tv_nsec;
}

bool sv_notes_was_landed(const sv_notes *notes, const sv_change *change)
{
    const int64_t *landed = sv_map_get(&notes->landed, change->path);
    return landed && nanoseconds(change->base.ctime) <= *landed;
}

/* A base is known by its ctime, because the journal drops the inode number of a fresh one. */
int64_t sv_notes_edited_since(const sv_notes *notes, const sv_change *change)
{
    SV_AUTO_FREE char *key = sv_format("%" PRId64, nanoseconds(change->base.ctime));
    const sv_map_entry *entry = sv_map_find(&notes->edited, key);
    return entry && !sv_notes_was_landed(notes, change) ? (int64_t)entry->count : 0;
}

static char *base_key(const char *path, struct timespec ctime)
{
    return sv_format("%" PRId64 " %s", nanoseconds(ctime), path);
}

bool sv_notes_git_removed(const sv_notes *notes, const sv_change *change)
{
    SV_AUTO_FREE char *key = base_key(change->path, change->base.ctime);
    return sv_map_find(&notes->removed_by_git, key) != NULL;
}

/* git unlinks a file to restore it, too. */
static void observe_git_unlink(sv_notes *notes, const sv_journal *journal, const sv_record *record)
{
    SV_AUTO_FREE char *path =
        sv_tree_name_path(sv_journal_tree(journal), record->parent, record->name);
    if (!path)
        return;

    sv_change change;
    bool touched = sv_changes_find(journal, path, &change);
    SV_AUTO_FREE char *key = base_key(path, touched ? change.base.ctime : record->ctime);
    sv_map_insert(&notes->removed_by_git, key);
}

static void observe_promotion(sv_notes *notes, const sv_record *record)
{
    free(notes->promotion);
    notes->promotion = sv_strdup(record->text);
    sv_map_free(&notes->merged);
    notes->merged = (sv_map){0};
    SV_AUTO_JSON cJSON *note = cJSON_Parse(record->text);
    for (const cJSON *item = sv_json_get_first(note, "changes"); item; item = item->next) {
        SV_AUTO_FREE char *path = sv_json_get_path(item, "path");
        if (path && sv_json_get_bool(item, "merged"))
            sv_map_insert(&notes->merged, path);
    }
}

/* A merged file has a person's lines, which the agent may never have read. */
static void observe_landing(sv_notes *notes, const sv_record *record)
{
    if (sv_map_find(&notes->merged, record->path))
        return;
    sv_map_entry *entry = sv_map_insert(&notes->landed, record->path);
    if (!entry->value)
        entry->value = sv_alloc(sizeof record->time);
    *(int64_t *)entry->value = record->time;
}

static void observe_base(sv_notes *notes, const sv_record *record)
{
    size_t count = notes->start_count;
    while (count && notes->starts[count - 1] > record->time)
        count--;
    if (!count || nanoseconds(record->ctime) <= notes->starts[count - 1])
        return;
    SV_AUTO_FREE char *key = sv_format("%" PRId64, nanoseconds(record->ctime));
    sv_map_entry *entry = sv_map_insert(&notes->edited, key);
    if (!entry->count)
        entry->count = (size_t)SV_MAX(sv_time_split(notes->starts[count - 1]).tv_sec, 1);
}

/* A path's own number moves on with each write, so it cannot show later what was pending now. */
static void observe_switch(sv_notes *notes, const sv_journal *journal)
{
    if (!notes->branch || !notes->start_branch || strcmp(notes->branch, notes->start_branch) == 0)
        return;
    SV_AUTO(sv_changes) changes = {0};
    sv_changes_list(journal, &changes);
    for (size_t i = 0; i < changes.count; i++)
        if (changes.items[i].seq)
            sv_map_insert(&notes->carried, changes.items[i].path);
}

static void forget_carried(sv_notes *notes, const sv_record *record)
{
    const char *path = record->path ? record->path : "";
    if (record->op == SV_OP_DISCARD && !*path) {
        sv_map_free(&notes->carried);
        notes->carried = (sv_map){0};
    } else if (sv_map_find(&notes->carried, path)) {
        sv_map_remove(&notes->carried, path);
    }
}

static void observe_resolution(sv_notes *notes, const sv_record *record)
{
    if (!record->path)
        return;
    if (record->op == SV_OP_RESOLVE)
        sv_map_insert(&notes->resolved, record->path);
    else if ((record->flags & SV_RECORD_LANDED) && sv_map_find(&notes->resolved, record->path))
        sv_map_remove(&notes->resolved, record->path);
}

static void forget_verdicts(sv_notes *notes)
{
    for (size_t i = 0; i < SV_NOTES_VERDICTS; i++)
        free(SV_STEAL(notes->verdicts[i]));
}

static void observe_verdict(sv_notes *notes, const sv_record *record)
{
    free(notes->verdicts[SV_NOTES_VERDICTS - 1]);
    for (size_t i = SV_NOTES_VERDICTS - 1; i > 0; i--) {
        notes->verdicts[i] = notes->verdicts[i - 1];
        notes->verdict_seqs[i] = notes->verdict_seqs[i - 1];
    }
    notes->verdicts[0] = sv_strdup(record->text);
    notes->verdict_seqs[0] = record->seq;
}

static int observe(void *context, const sv_journal *journal, const sv_record *record,
                   SV_UNUSED sv_error *err)
{
    sv_notes *notes = context;
    if (record->time < notes->branch_since)
        notes->before_branch = record->seq;
    else if (record->seq == notes->before_branch + 1)
        observe_switch(notes, journal);
    if (record->op == SV_OP_DISCARD || record->op == SV_OP_RELEASE)
        forget_carried(notes, record);
    if ((record->op == SV_OP_PIN || (record->flags & SV_RECORD_BASE)) && S_ISREG(record->mode))
        observe_base(notes, record);
    if (record->op == SV_OP_UNLINK && record->command && strcmp(record->command, "git") == 0)
        observe_git_unlink(notes, journal, record);
    observe_resolution(notes, record);
    sv_holds_observe(&notes->holds, journal, record);
    sv_tally_observe(&notes->tally, record);
    if (record->op == SV_OP_REJECT || record->op == SV_OP_UNDO) {
        forget_verdicts(notes);
    } else if (record->op == SV_OP_VERDICT && record->time > notes->last_refusal) {
        observe_verdict(notes, record);
    } else if (record->op == SV_OP_PROMOTE) {
        observe_promotion(notes, record);
    } else if ((record->flags & SV_RECORD_LANDED) && record->path) {
        observe_landing(notes, record);
    }
    return 0;
}

static int observe_hold(void *holds, const sv_journal *journal, const sv_record *record,
                        SV_UNUSED sv_error *err)
{
    sv_holds_observe(holds, journal, record);
    return 0;
}

static int read_later(const sv_journal *journal, sv_journal_observer observer, void *context,
                      sv_error *err)
{
    if (!sv_journal_seq(journal) || sv_journal_peek(journal, observer, context, err) == 0)
        return 0;
    /* The last record may be half written. */
    return err->errnum == EBADMSG ? 0 : -1;
}

int sv_notes_read_later_holds(const sv_journal *journal, sv_holds *holds, sv_error *err)
{
    return read_later(journal, observe_hold, holds, err);
}

static int observe_tally(void *tally, SV_UNUSED const sv_journal *journal, const sv_record *record,
                         SV_UNUSED sv_error *err)
{
    sv_tally_observe(tally, record);
    return 0;
}

int sv_notes_read_later_submissions(const sv_journal *journal, sv_tally *tally, sv_error *err)
{
    return read_later(journal, observe_tally, tally, err);
}

static int observe_discard(void *paths, SV_UNUSED const sv_journal *journal,
                           const sv_record *record, SV_UNUSED sv_error *err)
{
    if (record->op == SV_OP_DISCARD || record->op == SV_OP_REWIND)
        sv_strings_add(paths, record->op == SV_OP_DISCARD && record->path ? record->path : "");
    return 0;
}

int sv_notes_read_later_discards(const sv_journal *journal, sv_strings *paths, sv_error *err)
{
    return read_later(journal, observe_discard, paths, err);
}

static int observe_text(void *context, SV_UNUSED const sv_journal *journal, const sv_record *record,
                        SV_UNUSED sv_error *err)
{
    sv_record *sought = context;
    if (sv_op_is_note(record->op) && record->text && strcmp(record->text, sought->text) == 0)
        sought->seq = record->seq;
    return 0;
}

uint64_t sv_notes_find_later(const sv_journal *journal, const char *text)
{
    sv_error ignored;
    sv_record sought = {.text = text};
    (void)read_later(journal, observe_text, &sought, &ignored);
    return sought.seq;
}

int sv_notes_read(const sv_sandbox *sandbox, sv_notes *notes, sv_journal **journal, sv_error *err)
{
    *notes = (sv_notes){.last_refusal = sv_history_last_refusal(sandbox->project->state_fd)};
    read_marks(sandbox, notes);
    return sv_control_snapshot(sandbox, observe, notes, journal, err);
}

void sv_notes_free(sv_notes *notes)
{
    forget_verdicts(notes);
    sv_holds_free(&notes->holds);
    sv_tally_free(&notes->tally);
    free(notes->promotion);
    free(notes->start_branch);
    free(notes->branch);
    size_t cursor = 0;
    for (sv_map_entry *entry; (entry = sv_map_next(&notes->landed, &cursor));)
        free(entry->value);
    sv_map_free(&notes->landed);
    sv_map_free(&notes->merged);
    sv_map_free(&notes->removed_by_git);
    sv_map_free(&notes->resolved);
    sv_map_free(&notes->carried);
    sv_map_free(&notes->edited);
    *notes = (sv_notes){0};
}
