/* The file that says what people did with earlier changes. */
#include <errno.h>
#include <fcntl.h>
#include <string.h>

#include "lib/clock.h"
#include "lib/file.h"
#include "lib/lock.h"
#include "lib/path.h"
#include "scorer/memory/lineage.h"
#include "scorer/memory/work.h"

#define HISTORY_DIR "memory"
#define HISTORY_PATH HISTORY_DIR "/history.json"
#define REFUSAL_PATH HISTORY_DIR "/last-refusal"
#define HISTORY_LIMIT (64U << 20)
#define MAX_ENTRIES 300
#define MAX_KEPT 128    /* of each kind of mark in one entry */
#define MAX_STUDIED 512 /* files of one promotion */
#define MAX_PROMOTED_PARTS 32
#define MAX_REFUSED_PARTS 256
#define MAX_PART_MARKS 20
#define MAX_TEXT_BYTES 2000

void sv_imprint_take(sv_imprint *imprint, const sv_study *study)
{
    for (const sv_specimen *s = study->specimens; s < study->specimens + study->count; s++) {
        sv_imprint_add(imprint, s->path, &s->diff);
        for (int side = 0; side < 2 && !s->diff.added.count && !s->diff.removed.count; side++) {
            const sv_score_side *whole = side ? &s->file->after : &s->file->before;
            SV_AUTO_FREE char *text =
                sv_format("%s %o %s", sv_hash_format(&whole->hash).text, whole->mode, s->path);
            if (whole->mode)
                sv_marks_add(&imprint->lines, sv_mark_of(text, strlen(text), side));
        }
    }
    sv_imprint_settle(imprint);
}

static int load(int state, cJSON **entries, sv_error *err)
{
    SV_AUTO(sv_buf) text = {0};
    int result = sv_file_read(state, HISTORY_PATH, HISTORY_LIMIT, &text);
    if (result < 0 && result != -ENOENT)
        return sv_error_errno(err, result, "cannot read the project's history");
    *entries = result < 0 ? cJSON_CreateArray() : cJSON_Parse(sv_buf_text(&text));
    if (*entries && cJSON_IsArray(*entries))
        return 0;
    sv_error_set(err, SV_EXIT_FAILED, "the project's history is damaged");
    return sv_error_remedy(err, "delete " HISTORY_PATH " in the project's state directory");
}

static int load_locked(int state, int *lock, cJSON **entries, sv_error *err)
{
    int made = sv_path_make_dirs(state, HISTORY_DIR, 0700);
    *lock = made < 0 ? made : sv_lock_directory(state, HISTORY_DIR, LOCK_EX);
    if (*lock < 0)
        return sv_error_errno(err, *lock, "cannot lock the project's history");
    return load(state, entries, err);
}

static bool has_outcome(const cJSON *entry, sv_history_outcome outcome)
{
    return strcmp(sv_json_get_string(entry, "outcome"), sv_work_names[outcome]) == 0;
}

/* Promotions are many and soon stop mattering, so they never crowd out a refusal. */
static int save(int state, cJSON *entries, sv_error *err)
{
    int kept[2] = {0};
    for (int i = cJSON_GetArraySize(entries); i-- > 0;)
        if (++kept[has_outcome(cJSON_GetArrayItem(entries, i), SV_HISTORY_PROMOTED)] > MAX_ENTRIES)
            cJSON_DeleteItemFromArray(entries, i);
    SV_AUTO_FREE char *text = sv_json_print(entries);
    int result = sv_file_replace(state, HISTORY_PATH, text, strlen(text), 0600, SV_FILE_DURABLE);
    return result < 0 ? sv_error_errno(err, result, "cannot write the project's history") : 0;
}

static double now_seconds(void)
{
    return (double)sv_time_now() / 1e9;
}

/* A file of its own, since every command reads it. */
static int save_refusal(int state, cJSON *entries, sv_error *err)
{
    if (save(state, entries, err) < 0)
        return -1;
    SV_AUTO_FREE char *text = sv_format("%jd\n", (intmax_t)sv_time_now());
    int result = sv_file_replace(state, REFUSAL_PATH, text, strlen(text), 0600, SV_FILE_DURABLE);
    return result < 0 ? sv_error_errno(err, result, "cannot write the project's history") : 0;
}

int64_t sv_history_last_refusal(int project_state)
{
    SV_AUTO(sv_buf) text = {0};
    (void)sv_file_read(project_state, REFUSAL_PATH, 32, &text);
    return strtoll(sv_buf_text(&text), NULL, 10);
}

static void store_sample(cJSON *entry, const char *key, const sv_marks *set, size_t limit)
{
    SV_AUTO_FREE char *sample = sv_sample_take(set, limit);
    cJSON_AddStringToObject(entry, key, sample);
}

static void store_text(cJSON *entry, const char *key, const char *text)
{
    if (text)
        sv_json_add_bytes(entry, key, text, strnlen(text, MAX_TEXT_BYTES));
}

/* What each file gained, so that one of them is known when it comes back without the rest. */
static void store_parts(cJSON *entry, const sv_study *study, size_t limit)
{
    cJSON *parts = cJSON_AddArrayToObject(entry, "parts");
    for (const sv_specimen *s = study->specimens; limit && s < study->specimens + study->count;
         s++) {
        SV_AUTO(sv_marks) added = {0};
        size_t bytes = sv_marks_add_lines(&added, &s->diff.added, true);
        if (!added.count)
            continue;
        sv_marks_settle(&added);
        cJSON *part = sv_json_append_object(parts);
        store_sample(part, "lines", &added, MAX_PART_MARKS);
        cJSON_AddNumberToObject(part, "bytes", (double)bytes);
        cJSON_AddBoolToObject(part, "new", !s->origin->mode);
        limit--;
    }
}

/* The latest word on a change replaces the earlier ones, but refusing more takes back no refusal
 * of less. */
static void drop_superseded(cJSON *entries, const sv_imprint *imprint, bool refused)
{
    for (cJSON *old = cJSON_GetArrayItem(entries, 0), *next; old; old = next) {
        next = old->next;
        bool smaller = sv_json_get_number(old, "lineCount", 0) < (double)imprint->lines.count;
        if (!(refused && smaller) &&
            sv_sample_share(sv_json_get_string(old, "lines"), &imprint->lines, false) == 100 &&
            sv_sample_share(sv_json_get_string(old, "pathMarks"), &imprint->path_marks, false))
            cJSON_Delete(cJSON_DetachItemViaPointer(entries, old));
    }
}

static void store_imprint(cJSON *entry, const sv_imprint *imprint)
{
    sv_json_add_text(entry, "paths", sv_buf_text(&imprint->paths));
    sv_json_add_text(entry, "symbols", sv_buf_text(&imprint->symbols));
    store_sample(entry, "pathMarks", &imprint->path_marks, MAX_KEPT);
    store_sample(entry, "lines", &imprint->lines, MAX_KEPT);
    cJSON_AddNumberToObject(entry, "lineCount", (double)imprint->lines.count);
}

int sv_history_record(int project_state, sv_history_outcome outcome, const sv_score_file *files,
                      size_t file_count, const char *intent, const char *reason, sv_error *err)
{
    /* Only a sample of the marks is kept, so a sample of a large promotion's files will do. */
    bool refused = outcome != SV_HISTORY_PROMOTED;
    size_t stride = refused ? 1 : file_count / MAX_STUDIED + 1;
    SV_AUTO_FREE sv_score_file *sample = NULL;
    size_t count = 0;
    for (size_t i = 0; i < file_count; i += stride)
        *SV_APPEND(sample, count) = files[i];
    const sv_score_input input = {.files = sample, .file_count = count};
    SV_AUTO(sv_study) study = {0};
    SV_AUTO(sv_imprint) imprint = {0};
    sv_study_open(&study, &input, NULL);
    sv_study_read(&study);
    sv_imprint_take(&imprint, &study);

    SV_AUTO_CLOSE int lock = -1;
    SV_AUTO_JSON cJSON *entries = NULL;
    if (load_locked(project_state, &lock, &entries, err) < 0 ||
        (!refused && sv_lineage_record(project_state, files, file_count, err) < 0))
        return -1;
    drop_superseded(entries, &imprint, refused);
    cJSON *entry = sv_json_append_object(entries);
    sv_json_add_text(entry, "outcome", sv_work_names[outcome]);
    cJSON_AddNumberToObject(entry, "seconds", now_seconds());
    store_text(entry, "intent", intent);
    store_text(entry, "reason", reason);
    store_imprint(entry, &imprint);
    store_parts(entry, &study, refused ? MAX_REFUSED_PARTS : MAX_PROMOTED_PARTS);
    return (refused ? save_refusal : save)(project_state, entries, err);
}

int sv_history_record_undo(int project_state, int64_t from, int64_t until, const char *reason,
                           sv_error *err)
{
    SV_AUTO_CLOSE int lock = -1;
    SV_AUTO_JSON cJSON *entries = NULL;
    if (load_locked(project_state, &lock, &entries, err) < 0)
        return -1;
    for (int i = cJSON_GetArraySize(entries); i-- > 0;) {
        cJSON *entry = cJSON_GetArrayItem(entries, i);
        double time = sv_json_get_number(entry, "seconds", 0) * 1e9;
        if (has_outcome(entry, SV_HISTORY_PROMOTED) && time >= (double)from &&
            time < (double)until) {
            cJSON_ReplaceItemInObject(entry, "outcome",
                                      sv_json_text(sv_work_names[SV_HISTORY_UNDONE]));
            cJSON_DeleteItemFromObject(entry, "reason");
            sv_json_add_text(entry, "reason", reason);
            return save_refusal(project_state, entries, err);
        }
    }
    return 0;
}

/* A number that a damaged file cannot put out of range. */
static int64_t count_of(const cJSON *entry, const char *key)
{
    double number = sv_json_get_number(entry, key, 0);
    return number > 0 && number < 0x1p40 ? (int64_t)number : 0;
}

int sv_works_add_history(sv_works *works, int project_state, sv_error *err)
{
    if (load(project_state, &works->history, err) < 0)
        return -1;
    for (const cJSON *entry = works->history->child; entry; entry = entry->next) {
        sv_work *work = sv_works_append(works, SV_WORK_REJECTED);
        if (has_outcome(entry, SV_HISTORY_PROMOTED))
            work->kind = SV_WORK_PROMOTED;
        else if (has_outcome(entry, SV_HISTORY_UNDONE))
            work->kind = SV_WORK_UNDONE;
        work->seconds = count_of(entry, "seconds");
        work->title = sv_json_get_string(entry, "intent");
        work->detail = sv_json_get_string(entry, "reason");
        work->paths = sv_json_get_string(entry, "paths");
        work->symbols = sv_json_get_string(entry, "symbols");
        work->lines = sv_json_get_string(entry, "lines");
        work->line_count = (size_t)count_of(entry, "lineCount");
        work->entry = entry;
    }
    return 0;
}
