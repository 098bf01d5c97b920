#include "gate/undo/reopen.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>

#include "gate/merge.h"
#include "gate/scratch.h"
#include "gate/server/control.h"
#include "lib/file.h"
#include "lib/path.h"
#include "lib/table.h"
#include "lib/text.h"
#include "scorer/memory/memory.h"

/* Larger contents reach the journal through a file. */
#define MAX_IN_MEMORY (256U << 10)

char *sv_reopen_write_receipt(const sv_target *target, uint64_t seq, const cJSON *note)
{
    SV_AUTO_JSON cJSON *receipt = cJSON_CreateObject();
    SV_AUTO_FREE char *next_time = sv_format("%ju", (uintmax_t)target->next_time);
    sv_json_add_text(receipt, "undoes", target->archive.intent.id);
    sv_json_add_text(receipt, "archive", target->archive.name);
    sv_json_add_text(receipt, "nextTime", next_time);
    sv_json_add_text(receipt, "sandbox", target->sandbox.name);
    cJSON_AddNumberToObject(receipt, "journalSeq", (double)seq);
    cJSON_AddItemToObject(receipt, "note", cJSON_Duplicate(note, true));
    return sv_json_print(receipt);
}

bool sv_reopen_is_receipt(const sv_buf *payload)
{
    return sv_text_starts(sv_buf_text(payload), "{\"undoes\"");
}

/* The mode of the view's directory at path, or 0 if it has none. `shown` is the real mode that it
 * shows unless the agent has changed that. */
static mode_t directory_in_view(const sv_journal *journal, const char *path, mode_t shown)
{
    sv_change change;
    bool touched = sv_changes_find(journal, path, &change);
    bool follows = !touched || (S_ISDIR(shown) && change.now.mode == change.base.mode);
    mode_t mode = follows ? shown : change.now.mode;
    return S_ISDIR(mode) ? mode : 0;
}

/* A directory is put, not pinned: a pin would take along all that it holds, and would go on
 * following the real directory's mode and existence. */
int sv_reopen_pin(const sv_sandbox *sandbox, const sv_journal *journal, const sv_plan *plan,
                  sv_error *err)
{
    SV_AUTO_FREE sv_edit *edits = NULL;
    size_t count = 0;
    for (size_t i = 0; i < plan->count; i++) {
        const sv_plan_entry *entry = &plan->entries[i];
        mode_t mode = directory_in_view(journal, entry->path, entry->old.mode);
        if (entry->old.mode && (mode || !S_ISDIR(entry->old.mode)))
            *SV_APPEND(edits, count) = (sv_edit){
                .kind = mode ? SV_EDIT_PUT : SV_EDIT_PIN, .path = entry->path, .mode = mode};
    }
    if (sv_control_edit(sandbox, edits, count, err) < 0)
        return sv_error_context(err, "cannot keep the change in the sandbox '%s'", sandbox->name);
    return 0;
}

typedef struct {
    sv_target undo;   /* the undo's own record */
    sv_target target; /* and that of the promotion */
    uint64_t since;
    sv_journal *journal;
    sv_map based; /* paths that an earlier try has dealt with */
    bool noted;
    sv_edit *edits;
    size_t count;
    sv_strings texts;
    sv_scratch scratch;
} filing;

static void filing_free(filing *self)
{
    sv_scratch_free(&self->scratch);
    sv_strings_free(&self->texts);
    free(self->edits);
    sv_map_free(&self->based);
    sv_journal_free(&self->journal);
    sv_target_free(&self->target);
    sv_target_free(&self->undo);
}

static int observe(void *context, SV_UNUSED const sv_journal *journal, const sv_record *record,
                   SV_UNUSED sv_error *err)
{
    filing *self = context;
    if (record->seq <= self->since)
        return 0;
    if (record->op == SV_OP_BASE && (record->flags & SV_RECORD_LANDED))
        sv_map_insert(&self->based, record->path);
    self->noted |= record->op == SV_OP_UNDO;
    return 0;
}

static sv_edit *add(filing *self, sv_edit_kind kind, const char *path, mode_t mode)
{
    sv_edit *edit = SV_APPEND(self->edits, self->count);
    *edit = (sv_edit){.kind = kind, .path = path, .mode = mode, .landed = kind == SV_EDIT_BASE};
    return edit;
}

static void give_text(filing *self, sv_edit *edit, sv_buf *text)
{
    edit->size = text->size;
    edit->data = sv_strings_take(&self->texts, sv_buf_steal(text));
}

/* Returns a new file that the edit takes its contents from. */
static int give_file(filing *self, sv_edit *edit, sv_error *err)
{
    if (!self->scratch.path && sv_scratch_open(self->undo.sandbox.project, &self->scratch, err) < 0)
        return -1;
    edit->file =
        sv_strings_take(&self->texts, sv_format("%s/%zu", self->scratch.path, self->count));
    int fd = sv_path_open(self->scratch.fd, sv_path_name(edit->file), O_RDWR | O_CREAT, 0600);
    return fd < 0 ? sv_error_errno(err, fd, "cannot write %s", edit->file) : fd;
}

static int give_old(filing *self, sv_edit *edit, const sv_archive *archive, const sv_step *step,
                    sv_error *err)
{
    SV_AUTO(sv_buf) text = {0};
    SV_AUTO_CLOSE int fd = -1;
    if (!edit->mode || S_ISDIR(edit->mode))
        return 0;
    if (step->old.size > MAX_IN_MEMORY && (fd = give_file(self, edit, err)) < 0)
        return -1;
    int result =
        fd < 0 ? sv_archive_read(archive, step, &text) : sv_archive_copy(archive, step, fd);
    if (fd < 0)
        give_text(self, edit, &text);
    return result < 0
               ? sv_error_errno(err, result, "cannot read the old contents of %s", step->path)
               : 0;
}

static int give_version(filing *self, sv_edit *edit, const sv_version *version, sv_error *err)
{
    SV_AUTO(sv_buf) text = {0};
    SV_AUTO_CLOSE int fd = -1;
    if (version->size > MAX_IN_MEMORY && (fd = give_file(self, edit, err)) < 0)
        return -1;
    int result = fd < 0 ? sv_version_read(self->journal, version, &text)
                        : sv_version_copy(self->journal, version, fd);
    if (fd < 0)
        give_text(self, edit, &text);
    return result < 0 ? sv_error_errno(err, result, "cannot read %s from the journal", edit->path)
                      : 0;
}

/* The new base is the present one less the promotion, so that the pending change is the promotion
 * and what the agent did since, and takes out nothing of a person's. */
static int give_base(filing *self, sv_edit *edit, const sv_step *promoted, sv_error *err)
{
    sv_change change;
    sv_hash hash;
    sv_changes_find(self->journal, edit->path, &change);
    const sv_version *base = &change.base;
    bool comparable = S_ISREG(promoted->old.mode) && S_ISREG(promoted->now.mode) && base->content;
    if (promoted->kind == SV_STEP_CHMOD && comparable)
        return give_version(self, edit, base, err);
    if (comparable && base->size <= SV_MERGE_MAX_FILE &&
        sv_version_hash(self->journal, base, &hash) == 0 &&
        !sv_hash_equal(&hash, &promoted->now.hash)) {
        SV_AUTO(sv_buf) later = {0};
        SV_AUTO(sv_buf) rest = {0};
        const char *obstacle = NULL;
        int result = sv_version_read(self->journal, base, &later);
        if (result < 0)
            return sv_error_errno(err, result, "cannot read %s from the journal", edit->path);
        if (sv_target_merge_out(&self->target, promoted, &later, &rest, &obstacle, err) < 0)
            return -1;
        if (!obstacle) {
            give_text(self, edit, &rest);
            return 0;
        }
    }
    return give_old(self, edit, &self->target.archive, promoted, err);
}

/* A pin is lost if the sandbox was discarded or removed after a crash. */
static int put_if_lost(filing *self, const sv_step *step, sv_error *err)
{
    const sv_project *project = self->undo.sandbox.project;
    sv_change change;
    struct stat st;
    if (!step->old.mode || sv_map_find(&self->based, step->path) ||
        sv_changes_find(self->journal, step->path, &change))
        return 0;
    if (step->kind != SV_STEP_CHMOD || S_ISDIR(step->old.mode))
        return give_old(self, add(self, SV_EDIT_PUT, step->path, step->old.mode),
                        &self->undo.archive, step, err);
    SV_AUTO_CLOSE int real = sv_file_open(project->fd, step->path, &st);
    if (real >= 0)
        add(self, SV_EDIT_PUT, step->path, step->old.mode)->file =
            sv_strings_take(&self->texts, sv_path_join(project->path, step->path));
    return 0;
}

static int rebase(filing *self, const sv_step *step, sv_error *err)
{
    sv_change change;
    const sv_step *promoted = sv_intent_find(&self->target.archive.intent, step->path);
    bool based = sv_map_find(&self->based, step->path);
    bool touched = sv_changes_find(self->journal, step->path, &change);
    /* No record has the contents of a file that only changed its mode. */
    if (!promoted ||
        (promoted->kind == SV_STEP_CHMOD && S_ISREG(step->now.mode) && !change.base.content))
        return 0;
    if (!based &&
        give_base(self, add(self, SV_EDIT_BASE, step->path, step->now.mode), promoted, err) < 0)
        return -1;
    /* A directory with a new base would follow the real one again. */
    mode_t mode = touched ? change.now.mode : based ? 0 : step->old.mode;
    if (S_ISDIR(mode) && step->now.mode)
        add(self, SV_EDIT_PUT, step->path, mode);
    return 0;
}

/* The note comes last, and so says that all of it has been done. */
static int list_edits(filing *self, bool recovered, sv_error *err)
{
    const sv_intent *intent = &self->undo.archive.intent;
    for (size_t i = 0; i < intent->count; i++)
        if (put_if_lost(self, &intent->steps[i], err) < 0)
            return -1;
    for (size_t i = intent->count; i-- > 0;)
        if (rebase(self, &intent->steps[i], err) < 0)
            return -1;
    cJSON *note = cJSON_GetObjectItem(self->undo.receipt, "note");
    sv_json_add_text(note, "id", intent->id);
    cJSON_AddBoolToObject(note, "recovered", recovered);
    sv_edit *edit = add(self, SV_EDIT_NOTE, NULL, 0);
    edit->op = SV_OP_UNDO;
    edit->data = sv_strings_take(&self->texts, sv_json_print(note));
    edit->size = strlen(edit->data);
    return 0;
}

/* History only informs later scores, so it is no reason to keep the undo open. */
static void remember(const filing *self, const sv_listener *listener)
{
    sv_error fault;
    int64_t until = strtoll(sv_json_get_string(self->undo.receipt, "nextTime"), NULL, 10);
    if (sv_history_record_undo(self->undo.sandbox.project->state_fd,
                               (int64_t)self->target.archive.intent.time, until ?: INT64_MAX,
                               sv_json_get_text(self->undo.note, "reason"), &fault) < 0)
        sv_listener_notice(listener, "the undo is missing from the project's history: %s",
                           fault.message);
}

int sv_reopen_file(const sv_project *project, bool recovered, const sv_listener *listener,
                   sv_error *err)
{
    SV_AUTO(filing) self = {0};
    if (sv_target_open(project, SV_ARCHIVE_CURRENT, &self.undo, err) < 0 ||
        sv_target_open(project, sv_json_get_string(self.undo.receipt, "archive"), &self.target,
                       err) < 0)
        return -1;
    self.since = sv_json_get_count(self.undo.receipt, "journalSeq");
    /* With no edits it still seals, which a crash after the note may have cut short. */
    if (sv_control_snapshot(&self.undo.sandbox, observe, &self, &self.journal, err) < 0 ||
        (!self.noted && list_edits(&self, recovered, err) < 0) ||
        sv_control_edit(&self.undo.sandbox, self.edits, self.count, err) < 0)
        return -1;
    remember(&self, listener);
    return 0;
}
