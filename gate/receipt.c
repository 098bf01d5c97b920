#include "gate/receipt.h"

#include <string.h>
#include <unistd.h>

#include "gate/cut.h"
#include "gate/notes.h"
#include "gate/server/control.h"
#include "lib/path.h"
#include "lib/user.h"
#include "scorer/memory/memory.h"

/* A record has a size limit. The records after the note name every path in any case. */
#define MAX_NOTE_PATH_BYTES (1U << 20)

void sv_receipt_describe_person(const char *who, const char *reason, cJSON *note)
{
    SV_AUTO_FREE char *name = who ? sv_strdup(who) : sv_user_name();
    sv_json_add_text(note, "who", name);
    sv_json_add_text(note, "reason", reason);
}

void sv_receipt_describe_change(const sv_candidate *candidate, cJSON *note)
{
    sv_json_add_text(note, "candidate", sv_hash_format(&candidate->hash).text);
    cJSON_AddNumberToObject(note, "journalSeq", (double)candidate->seq);
    cJSON_AddBoolToObject(note, "whole", candidate->paths.count == 0);
    cJSON_AddNumberToObject(note, "changeCount", (double)candidate->listed);
    cJSON *changes = cJSON_AddArrayToObject(note, "changes");
    size_t bytes = 0;
    for (size_t i = 0; i < candidate->count && bytes < MAX_NOTE_PATH_BYTES; i++) {
        const sv_candidate_entry *entry = &candidate->entries[i];
        if (entry->implied)
            continue;
        sv_candidate_entry_describe(entry, sv_json_append_object(changes));
        bytes += strlen(entry->path) + (entry->from ? strlen(entry->from) : 0) + 16;
    }
}

static void describe_promotion(const sv_verdict *verdict, const sv_approval *approval, cJSON *note)
{
    const char *how = verdict->report.score < SV_SCORE_REVIEWABLE ? "forced" : "approved";
    cJSON_AddNumberToObject(note, "score", verdict->report.score);
    sv_json_add_text(note, "how", approval ? how : "automatic");
    sv_receipt_describe_person(approval ? approval->who : NULL, approval ? approval->reason : NULL,
                               note);
    sv_json_add_text(note, "intent", verdict->intent);
    sv_receipt_describe_change(&verdict->candidate, note);
}

static void describe_side(cJSON *object, const char *key, const sv_side *side)
{
    cJSON *item = cJSON_AddObjectToObject(object, key);
    cJSON_AddNumberToObject(item, "mode", side->mode);
    cJSON_AddNumberToObject(item, "size", (double)side->size);
    sv_json_add_text(item, "hash", sv_hash_format(&side->hash).text);
}

char *sv_receipt_write(const sv_verdict *verdict, const sv_approval *approval)
{
    const sv_candidate *candidate = &verdict->candidate;
    SV_AUTO_JSON cJSON *receipt = cJSON_CreateObject();
    sv_json_add_text(receipt, "sandbox", candidate->sandbox->name);
    describe_promotion(verdict, approval, cJSON_AddObjectToObject(receipt, "note"));

    SV_AUTO_FREE size_t *finished = NULL;
    size_t count = 0;
    sv_cut_list_finished(candidate, &finished, &count);
    cJSON *paths = cJSON_AddArrayToObject(receipt, "paths");
    for (size_t i = 0; i < count; i++) {
        const char *path = candidate->changes.items[finished[i]].path;
        const sv_candidate_entry *entry = sv_candidate_find(candidate, path);
        cJSON *item = sv_json_append_object(paths);
        sv_json_add_path(item, "path", path);
        if (entry) {
            describe_side(item, "before", &entry->before);
            describe_side(item, "after", &entry->after);
        }
    }
    return sv_json_print(receipt);
}

typedef struct {
    cJSON *json;
    cJSON *note;
    sv_edit *edits; /* the first is kept for the note */
    size_t edit_count;
    sv_trial_files files; /* owns the paths; without contents */
} receipt;

static void receipt_free(receipt *self)
{
    cJSON_Delete(self->json);
    free(self->edits);
    sv_trial_files_free(&self->files);
}

static sv_score_side read_side(const cJSON *object, const char *key)
{
    const cJSON *item = cJSON_GetObjectItem(object, key);
    const char *hash = sv_json_get_text(item, "hash");
    sv_score_side side = {.mode = (mode_t)sv_json_get_count(item, "mode"),
                          .size = sv_json_get_count(item, "size")};
    if (hash)
        (void)sv_hash_parse(hash, &side.hash);
    return side;
}

static int compare_files(const void *a, const void *b)
{
    return sv_path_compare(((const sv_score_file *)a)->path, ((const sv_score_file *)b)->path);
}

static void read_paths(receipt *self, const sv_promotion_outcome *outcome)
{
    uint64_t seq = sv_json_get_count(self->note, "journalSeq");
    for (const cJSON *item = sv_json_get_first(self->json, "paths"); item; item = item->next) {
        char *path = sv_json_get_path(item, "path");
        if (!path)
            continue;
        sv_strings_take(&self->files.contents, path);
        /* A person's edit won there, so the sandbox's version has to stay pending. */
        if (sv_strings_contain(&outcome->spared, path))
            continue;
        bool landed = cJSON_HasObjectItem(item, "after");
        *SV_APPEND(self->edits, self->edit_count) =
            (sv_edit){.kind = landed ? SV_EDIT_SETTLE : SV_EDIT_RELEASE, .path = path, .seq = seq};
        if (landed)
            *SV_APPEND(self->files.items, self->files.count) =
                (sv_score_file){.path = path,
                                .before = read_side(item, "before"),
                                .after = read_side(item, "after")};
    }
    if (self->files.count)
        qsort(self->files.items, self->files.count, sizeof(sv_score_file), compare_files);
}

static int find_noted(const sv_sandbox *sandbox, const char *id, bool *noted, sv_error *err)
{
    SV_AUTO(sv_notes) notes = {0};
    SV_AUTO_JOURNAL sv_journal *journal = NULL;
    if (sv_notes_read(sandbox, &notes, &journal, err) < 0)
        return -1;
    SV_AUTO_JSON cJSON *last = cJSON_Parse(notes.promotion ? notes.promotion : "");
    const char *last_id = sv_json_get_text(last, "id");
    *noted = last_id && strcmp(last_id, id) == 0;
    return 0;
}

static int journal_receipt(const sv_project *project, receipt *self, const char *id, bool recovered,
                           bool *noted, sv_error *err)
{
    SV_AUTO(sv_sandbox) sandbox = {0};
    /* A sandbox that was removed since has no journal to tell. */
    if (sv_sandbox_open(project, sv_json_get_text(self->json, "sandbox"), SV_SANDBOX_EXISTING,
                        &sandbox, err) < 0)
        return err->status == SV_EXIT_USAGE && !err->errnum ? 0 : -1;
    if (recovered && find_noted(&sandbox, id, noted, err) < 0)
        return -1;
    sv_json_add_text(self->note, "id", id);
    cJSON_AddBoolToObject(self->note, "recovered", recovered);
    SV_AUTO_FREE char *text = sv_json_print(self->note);
    self->edits[0] =
        (sv_edit){.kind = SV_EDIT_NOTE, .op = SV_OP_PROMOTE, .data = text, .size = strlen(text)};
    size_t skip = *noted ? 1 : 0;
    if (sv_control_edit(&sandbox, self->edits + skip, self->edit_count - skip, err) < 0)
        return -1;
    bool clean = !recovered && sv_json_get_bool(self->note, "whole");
    return clean ? sv_notes_mark_clean(&sandbox, err) : 0;
}

int sv_receipt_file(const sv_project *project, const sv_promotion_outcome *outcome,
                    const sv_trial_files *files, const sv_listener *listener, sv_error *err)
{
    SV_AUTO(receipt) self = {.json = cJSON_Parse(sv_buf_text(&outcome->payload))};
    self.note = cJSON_GetObjectItem(self.json, "note");
    if (!cJSON_IsObject(self.note) || !sv_json_get_text(self.json, "sandbox"))
        return sv_error_set(err, SV_EXIT_FAILED, "the record of promotion %s is not readable",
                            outcome->id);
    (void)SV_APPEND(self.edits, self.edit_count);
    read_paths(&self, outcome);

    bool noted = false;
    if (journal_receipt(project, &self, outcome->id, !files, &noted, err) < 0)
        return -1;
    if (!files)
        files = &self.files;
    /* History only informs later scores, so it is no reason to keep the promotion open. */
    sv_error fault;
    if (!noted && sv_history_record(project->state_fd, SV_HISTORY_PROMOTED, files->items,
                                    files->count, sv_json_get_text(self.note, "intent"),
                                    sv_json_get_text(self.note, "reason"), &fault) < 0)
        sv_listener_notice(listener, "the promotion is missing from the project's history: %s",
                           fault.message);
    return 0;
}
