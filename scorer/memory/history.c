/* memoryConsistency: what people did with earlier changes.
 *
 * A change is remembered as a set of marks, one for each line that it added or removed: a hash of
 * the line without its white space, whose lowest bit says "added". So a change is recognised under
 * another path, layout or intent, and flipping that bit gives the marks of its reversal.
 */
#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/file.h>

#include "lib/file.h"
#include "lib/path.h"
#include "lib/text.h"
#include "scorer/memory/catalog.h"
#include "scorer/memory/memory.h"
#include "scorer/rules/study.h"

#define HISTORY_DIR "memory"
#define HISTORY_PATH HISTORY_DIR "/history.json"
#define REFUSAL_PATH HISTORY_DIR "/last-refusal"
#define HISTORY_LIMIT (64U << 20)
#define MAX_ENTRIES 300
#define MAX_KEPT 128    /* of each kind of mark in one entry */
#define MAX_STUDIED 512 /* files of one promotion */
#define RECENT_SECONDS (14.0 * 24 * 3600)

static const char *const outcome_names[] = {"promoted", "rejected", "undone"};

typedef struct {
    uint64_t *items;
    size_t count;
} marks;

typedef struct {
    marks lines;
    marks paths;
    marks symbols;
} print;

static void print_free(print *p)
{
    free(p->lines.items);
    free(p->paths.items);
    free(p->symbols.items);
}

/* 48 bits, which a JSON number holds exactly. */
static void add_mark(marks *set, const void *data, size_t size, bool added)
{
    sv_hash hash = sv_hash_bytes(data, size);
    uint64_t mark = 0;
    for (size_t i = 0; i < 6; i++)
        mark = mark << 8 | hash.bytes[i];
    *SV_APPEND(set->items, set->count) = (mark & ~1ULL) | added;
}

static void add_lines(marks *set, const sv_lines *lines, bool added)
{
    SV_AUTO(sv_buf) bare = {0};
    for (const sv_line *line = lines->items; line && line < lines->items + lines->count; line++) {
        for (size_t i = 0; i < line->size; i++)
            if (line->text[i] != ' ' && line->text[i] != '\t')
                sv_buf_add_char(&bare, line->text[i]);
        if (!bare.size)
            continue;
        if (strspn(bare.data, "(){}[];,") < bare.size)
            add_mark(set, bare.data, bare.size, added);
        sv_buf_resize(&bare, 0);
    }
}

static int compare_marks(const void *a, const void *b)
{
    uint64_t x = *(const uint64_t *)a;
    uint64_t y = *(const uint64_t *)b;
    return (x > y) - (x < y);
}

/* Sorts, and cancels each removal against an addition: that line only moved. */
static void settle(marks *set)
{
    if (set->count)
        qsort(set->items, set->count, sizeof *set->items, compare_marks);
    size_t kept = 0;
    for (size_t i = 0; i < set->count; i++) {
        if (kept && set->items[kept - 1] == (set->items[i] ^ 1))
            kept--;
        else
            set->items[kept++] = set->items[i];
    }
    set->count = kept;
}

static void take_print(const sv_study *study, print *p)
{
    for (const sv_specimen *s = study->specimens; s < study->specimens + study->count; s++) {
        add_mark(&p->paths, s->path, strlen(s->path), true);
        add_lines(&p->lines, &s->diff.added, true);
        add_lines(&p->lines, &s->diff.removed, false);
        for (int side = 0; side < 2 && !s->diff.added.count && !s->diff.removed.count; side++) {
            const sv_score_side *whole = side ? &s->file->after : &s->file->before;
            SV_AUTO_FREE char *text =
                sv_format("%s %o %s", sv_hash_format(&whole->hash).text, whole->mode, s->path);
            if (whole->mode)
                add_mark(&p->lines, text, strlen(text), side);
        }
        for (size_t i = 1; i < s->after.tokens.count; i++) {
            const sv_token *name = &s->after.tokens.items[i];
            if (sv_token_in(name - 1, "def class function func fn") &&
                name->kind == SV_TOKEN_NAME &&
                sv_lines_touch(&s->diff.added, name->line, name->line))
                add_mark(&p->symbols, name->text, name->size, true);
        }
    }
    settle(&p->lines);
    settle(&p->paths);
    settle(&p->symbols);
}

/* The lowest hashes are a fair sample of a large change. */
static void store_marks(cJSON *entry, const char *key, const marks *set)
{
    cJSON *list = cJSON_AddArrayToObject(entry, key);
    for (size_t i = 0; i < SV_MIN(set->count, MAX_KEPT); i++)
        cJSON_AddItemToArray(list, cJSON_CreateNumber((double)set->items[i]));
}

/* The percentage of an entry's marks that are in the set. */
static int share(const cJSON *entry, const char *key, const marks *set, bool reversed)
{
    int total = 0;
    int found = 0;
    const cJSON *list = cJSON_GetObjectItem(entry, key);
    for (const cJSON *item = list ? list->child : NULL; item && set->count; item = item->next) {
        bool sound = item->valuedouble >= 0 && item->valuedouble < 0x1p48;
        uint64_t mark = (sound ? (uint64_t)item->valuedouble : 0) ^ reversed;
        total++;
        found += bsearch(&mark, set->items, set->count, sizeof mark, compare_marks) != NULL;
    }
    return total ? (100 * found + total - 1) / total : 0;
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
    *lock = made < 0 ? made : sv_path_open(state, HISTORY_DIR, O_RDONLY | O_DIRECTORY, 0);
    if (*lock < 0 || flock(*lock, LOCK_EX) < 0)
        return sv_error_errno(err, *lock < 0 ? *lock : errno, "cannot lock the project's history");
    return load(state, entries, err);
}

static bool has_outcome(const cJSON *entry, sv_history_outcome outcome)
{
    return strcmp(sv_json_get_text(entry, "outcome") ?: "", outcome_names[outcome]) == 0;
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

int sv_history_record(int project_state, sv_history_outcome outcome, const sv_score_file *files,
                      size_t file_count, const char *intent, const char *reason, sv_error *err)
{
    /* Only a sample of the marks is kept, so a sample of a large promotion's files will do. */
    size_t stride = outcome == SV_HISTORY_PROMOTED ? file_count / MAX_STUDIED + 1 : 1;
    SV_AUTO_FREE sv_score_file *sample = NULL;
    size_t count = 0;
    for (size_t i = 0; i < file_count; i += stride)
        *SV_APPEND(sample, count) = files[i];
    const sv_score_input input = {.files = sample, .file_count = count};
    SV_AUTO(sv_study) study = {0};
    SV_AUTO(print) p = {0};
    sv_study_open(&study, &input, NULL);
    sv_study_read(&study);
    take_print(&study, &p);

    SV_AUTO_CLOSE int lock = -1;
    SV_AUTO_JSON cJSON *entries = NULL;
    if (load_locked(project_state, &lock, &entries, err) < 0)
        return -1;
    /* The latest word on a change replaces the earlier ones. */
    for (int i = cJSON_GetArraySize(entries); i-- > 0;) {
        const cJSON *old = cJSON_GetArrayItem(entries, i);
        if (share(old, "lines", &p.lines, false) == 100 && share(old, "paths", &p.paths, false))
            cJSON_DeleteItemFromArray(entries, i);
    }
    cJSON *entry = sv_json_append_object(entries);
    sv_json_add_text(entry, "outcome", outcome_names[outcome]);
    cJSON_AddNumberToObject(entry, "seconds", now_seconds());
    sv_json_add_text(entry, "intent", intent);
    sv_json_add_text(entry, "reason", reason);
    store_marks(entry, "lines", &p.lines);
    store_marks(entry, "paths", &p.paths);
    store_marks(entry, "symbols", &p.symbols);
    return (outcome == SV_HISTORY_PROMOTED ? save : save_refusal)(project_state, entries, err);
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
                                      sv_json_text(outcome_names[SV_HISTORY_UNDONE]));
            cJSON_DeleteItemFromObject(entry, "reason");
            sv_json_add_text(entry, "reason", reason);
            return save_refusal(project_state, entries, err);
        }
    }
    return 0;
}

/* A line or two could be in any change, so they count only in the same file. The same intent or
 * the same new symbols there make a looser likeness enough. */
static bool repeats(const cJSON *entry, const print *p, const char *intent)
{
    int lines = share(entry, "lines", &p->lines, false);
    if (!share(entry, "paths", &p->paths, false))
        return lines >= 80 && cJSON_GetArraySize(cJSON_GetObjectItem(entry, "lines")) >= 3;
    const char *old_intent = sv_json_get_text(entry, "intent");
    bool same_aim = (intent && *intent && old_intent && strcasecmp(intent, old_intent) == 0) ||
                    share(entry, "symbols", &p->symbols, false) == 100;
    return lines >= (same_aim ? 60 : 80);
}

static bool reverts(const cJSON *entry, const print *p)
{
    return now_seconds() - sv_json_get_number(entry, "seconds", 0) < RECENT_SECONDS &&
           share(entry, "paths", &p->paths, false) && share(entry, "lines", &p->lines, true) >= 80;
}

static const char *shared_path(const sv_study *study, const cJSON *entry)
{
    for (const sv_specimen *s = study->specimens; s < study->specimens + study->count; s++) {
        SV_AUTO(print) one = {0};
        add_mark(&one.paths, s->path, strlen(s->path), true);
        if (share(entry, "paths", &one.paths, false))
            return s->path;
    }
    return NULL;
}

int sv_study_check_history(const sv_study *study, sv_error *err)
{
    SV_AUTO_JSON cJSON *entries = NULL;
    if (load(study->input->project_state, &entries, err) < 0)
        return -1;
    SV_AUTO(print) p = {0};
    const cJSON *refused = NULL;
    const cJSON *reverted = NULL;
    if (entries && entries->child)
        take_print(study, &p);
    for (const cJSON *entry = entries ? entries->child : NULL; entry; entry = entry->next) {
        if (has_outcome(entry, SV_HISTORY_PROMOTED))
            reverted = reverts(entry, &p) ? entry : reverted;
        else if (repeats(entry, &p, study->input->intent))
            refused = entry;
    }
    if (refused) {
        const char *reason = sv_json_get_text(refused, "reason");
        sv_report_add(study->report, &sv_memory_rules[SV_MEMORY_REPEATS_REFUSED],
                      shared_path(study, refused), 0, "repeats a change that a person %s%s%s",
                      has_outcome(refused, SV_HISTORY_UNDONE) ? "undid" : "rejected",
                      reason ? ": " : "", reason ?: "");
    }
    if (reverted)
        sv_report_add(study->report, &sv_memory_rules[SV_MEMORY_REVERTS_PROMOTION],
                      shared_path(study, reverted), 0, "reverts a recent promotion");
    return 0;
}
