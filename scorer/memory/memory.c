/* The file of recorded decisions. */
#include "scorer/memory/memory.h"

#include <ctype.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <string.h>

#include "lib/clock.h"
#include "lib/file.h"
#include "lib/lock.h"
#include "lib/path.h"
#include "lib/table.h"
#include "lib/text.h"
#include "scorer/memory/splice.h"
#include "scorer/source/regex.h"

#define MEMORY_DIR ".sentvibe"
#define MEMORY_LIMIT (4U << 20)
#define EMPTY_MEMORY "{\n  \"decisions\": []\n}\n"
#define FIRST_ID 100000
#define IDS 900000

static const struct {
    const char *key;
    size_t offset;
} fields[] = {
    {"text", offsetof(sv_decision, text)},       {"forbid", offsetof(sv_decision, forbid)},
    {"require", offsetof(sv_decision, require)}, {"in", offsetof(sv_decision, in)},
    {"time", offsetof(sv_decision, time)},
};

static char **field_of(const sv_decision *decision, size_t field)
{
    return (char **)((const char *)decision + fields[field].offset);
}

static void decision_free(sv_decision *decision)
{
    for (size_t i = 0; i < SV_COUNT(fields); i++)
        free(*field_of(decision, i));
}

void sv_memory_free(sv_memory *memory)
{
    for (size_t i = 0; i < memory->count; i++)
        decision_free(&memory->items[i]);
    free(memory->items);
    *memory = (sv_memory){0};
}

static int check_pattern(const char *pattern, sv_error *err)
{
    SV_AUTO(sv_regex) regex = {0};
    if (pattern && !*pattern)
        return sv_error_set(err, SV_EXIT_USAGE, "an empty pattern would match everything");
    return pattern ? sv_regex_compile(pattern, &regex, err) : 0;
}

static int check_decision(const sv_decision *decision, sv_error *err)
{
    if (!decision->text || !decision->text[strspn(decision->text, " \t\r\n")]) {
        sv_error_set(err, SV_EXIT_USAGE, "a decision needs a text");
        return sv_error_remedy(err, "say what was decided, and why");
    }
    for (size_t i = 0; i < SV_COUNT(fields); i++) {
        const char *value = *field_of(decision, i);
        if (value && !sv_text_is_utf8(value, strlen(value)))
            return sv_error_set(err, SV_EXIT_USAGE, "\"%s\" is not UTF-8", fields[i].key);
    }
    if (decision->in && !*decision->in)
        return sv_error_set(err, SV_EXIT_USAGE, "an empty path pattern would match nothing");
    return check_pattern(decision->forbid, err) < 0 ? -1 : check_pattern(decision->require, err);
}

static bool is_id(const cJSON *json)
{
    return cJSON_IsNumber(json) && json->valuedouble >= 1 && json->valuedouble < INT_MAX / 2.0;
}

/* The file as it was read. Its decisions are in the order of its list. */
typedef struct {
    sv_buf text;
    cJSON *root;
    const cJSON *list;
    sv_memory memory;
    int lock;
} document;

static void document_free(document *self)
{
    sv_buf_free(&self->text);
    cJSON_Delete(self->root);
    sv_memory_free(&self->memory);
    sv_fd_close(&self->lock);
}

static int locate(const document *self, const cJSON *where, sv_error *err)
{
    if (!*err->remedy)
        sv_error_remedy(err, "correct the file");
    return sv_error_context(err, SV_MEMORY_PATH ":%d",
                            sv_json_line(self->text.data, self->text.size, self->root, where));
}

/* People may add keys of their own, but a misspelt one would leave a decision unenforced. */
static int check_other_key(const cJSON *object, const char *key, sv_error *err)
{
    static const char *const conditions[] = {"forbid", "require"};
    const char *meant = sv_text_nearest(key, conditions, SV_COUNT(conditions));
    if (meant && tolower((unsigned char)*key) != *meant)
        meant = NULL;
    if (strcasecmp(key, "in") == 0)
        meant = "in";
    if (!meant || cJSON_GetObjectItemCaseSensitive(object, meant))
        return 0;
    return sv_error_set(err, SV_EXIT_USAGE, "unknown key \"%s\"; did you mean \"%s\"?", key, meant);
}

static int check_single(const cJSON *object, const cJSON *member, sv_error *err)
{
    if (cJSON_GetObjectItemCaseSensitive(object, member->string) == member)
        return 0;
    return sv_error_set(err, SV_EXIT_USAGE, "\"%s\" is given twice", member->string);
}

static int read_member(const cJSON *object, const cJSON *member, sv_decision *decision,
                       sv_error *err)
{
    if (strcmp(member->string, "id") == 0) {
        decision->id = member->valueint;
        if (!is_id(member))
            return sv_error_set(err, SV_EXIT_USAGE, "\"id\" must be a number, or be left out");
        return check_single(object, member, err);
    }
    for (size_t i = 0; i < SV_COUNT(fields); i++) {
        if (strcmp(member->string, fields[i].key) != 0)
            continue;
        if (!cJSON_IsString(member) && !cJSON_IsNull(member))
            return sv_error_set(err, SV_EXIT_USAGE, "\"%s\" must be a string", member->string);
        if (check_single(object, member, err) < 0)
            return -1;
        *field_of(decision, i) = sv_strdup(cJSON_GetStringValue(member));
        return 0;
    }
    return check_other_key(object, member->string, err);
}

static int read_decision(document *self, const cJSON *json, sv_error *err)
{
    sv_decision *decision = SV_APPEND(self->memory.items, self->memory.count);
    if (!cJSON_IsObject(json) || !json->child) {
        sv_error_set(err, SV_EXIT_USAGE, "decision %zu must be an object with a \"text\"",
                     self->memory.count);
        return locate(self, self->list, err);
    }
    for (const cJSON *member = json->child; member; member = member->next)
        if (read_member(json, member, decision, err) < 0)
            return locate(self, member, err);
    return check_decision(decision, err) < 0 ? locate(self, json->child, err) : 0;
}

/* Of all that it says, which leaves out when it was said. */
static sv_hash essence(const sv_decision *decision)
{
    const char *const parts[] = {decision->text, decision->forbid, decision->require, decision->in};
    sv_hasher hasher;
    sv_hasher_start(&hasher);
    for (size_t i = 0; i < SV_COUNT(parts); i++)
        sv_hasher_add_text(&hasher, parts[i] ?: "");
    return sv_hasher_finish(&hasher);
}

static bool claim(sv_map *taken, int id)
{
    SV_AUTO_FREE char *key = sv_format("%d", id);
    return sv_map_insert(taken, key)->count++ == 0;
}

/* An id comes from what the decision says, and not from a counter that two branches would both
 * advance. One that was written by hand may have none, or a copied one. */
static void number_decisions(sv_memory *memory)
{
    SV_AUTO(sv_map) taken = {0};
    SV_AUTO(sv_map) tried = {0}; /* how far equal decisions have searched already */
    for (size_t i = 0; i < memory->count; i++)
        if (!claim(&taken, memory->items[i].id))
            memory->items[i].id = 0;
    for (size_t i = 0; i < memory->count; i++) {
        if (memory->items[i].id)
            continue;
        sv_hash hash = essence(&memory->items[i]);
        int number = hash.bytes[0] << 16 | hash.bytes[1] << 8 | hash.bytes[2];
        size_t *steps = &sv_map_insert(&tried, sv_hash_format(&hash).text)->count;
        do
            memory->items[i].id = FIRST_ID + (number + (int)(*steps)++) % IDS;
        while (!claim(&taken, memory->items[i].id));
    }
}

static int parse(document *self, sv_error *err)
{
    if (!*sv_json_skip_blank(sv_buf_text(&self->text)) &&
        strlen(sv_buf_text(&self->text)) == self->text.size) {
        sv_error_set(err, SV_EXIT_USAGE, SV_MEMORY_PATH ":1: the file is empty");
        return sv_error_remedy(err, "restore it, or delete it to start again");
    }
    if (sv_json_parse_settings(SV_MEMORY_PATH, sv_buf_text(&self->text), self->text.size,
                               &self->root, err) < 0)
        return -1;
    self->list = cJSON_GetObjectItemCaseSensitive(self->root, "decisions");
    if (!self->list || !cJSON_IsArray(self->list)) {
        sv_error_set(err, SV_EXIT_USAGE, "there is no list of \"decisions\"");
        sv_error_remedy(err, "correct the file, or delete it to start again");
        return locate(self, self->list, err);
    }
    for (const cJSON *member = self->list->next; member; member = member->next)
        if (strcmp(member->string, "decisions") == 0 && check_single(self->root, member, err) < 0)
            return locate(self, member, err);
    for (const cJSON *item = self->list->child; item; item = item->next)
        if (read_decision(self, item, err) < 0)
            return -1;
    number_decisions(&self->memory);
    return 0;
}

static int load(int project, document *self, sv_error *err)
{
    int result = sv_file_read(project, SV_MEMORY_PATH, MEMORY_LIMIT, &self->text);
    if (result == -ENOENT || result == -ENOTDIR) {
        sv_buf_add_text(&self->text, EMPTY_MEMORY);
    } else if (result < 0) {
        sv_error_set(err, SV_EXIT_USAGE, "cannot read " SV_MEMORY_PATH ": %s",
                     result == -ELOOP ? "it is reached through a symlink" : strerror(-result));
        return sv_error_remedy(err, "make it a readable regular file of under 4 MiB");
    }
    return parse(self, err);
}

static int compare_times(const void *a, const void *b)
{
    const sv_decision *x = a;
    const sv_decision *y = b;
    return strcmp(x->time ?: "", y->time ?: "") ?: (x->id > y->id) - (x->id < y->id);
}

int sv_memory_load(int project, sv_memory *memory, sv_error *err)
{
    *memory = (sv_memory){0};
    SV_AUTO(document) file = {.lock = -1};
    if (load(project, &file, err) < 0)
        return -1;
    *memory = file.memory;
    file.memory = (sv_memory){0};
    if (memory->count)
        qsort(memory->items, memory->count, sizeof *memory->items, compare_times);
    return 0;
}

cJSON *sv_decision_to_json(const sv_decision *decision)
{
    cJSON *json = cJSON_CreateObject();
    cJSON_AddNumberToObject(json, "id", decision->id);
    for (size_t i = 0; i < SV_COUNT(fields); i++)
        sv_json_add_text(json, fields[i].key, *field_of(decision, i));
    return json;
}

static char *format_decision(const sv_decision *decision)
{
    sv_buf line = {0};
    sv_buf_printf(&line, "{\"id\": %d", decision->id);
    for (size_t i = 0; i < SV_COUNT(fields); i++) {
        SV_AUTO_JSON cJSON *json = sv_json_text(*field_of(decision, i));
        SV_AUTO_FREE char *value = sv_json_print(json);
        if (*field_of(decision, i))
            sv_buf_printf(&line, ", \"%s\": %s", fields[i].key, value);
    }
    sv_buf_add_char(&line, '}');
    return sv_buf_steal(&line);
}

/* The text is read again first, so that no edit can leave a file that stops every command. */
static int save(int project, const sv_buf *text, sv_error *err)
{
    if (text->size > MEMORY_LIMIT) {
        sv_error_set(err, SV_EXIT_USAGE, SV_MEMORY_PATH " is full");
        return sv_error_remedy(err, "remove decisions that no longer hold");
    }
    SV_AUTO(document) again = {.lock = -1};
    sv_buf_add(&again.text, text->data, text->size);
    if (parse(&again, err) < 0)
        return sv_error_context(err, "nothing was written, as the result would be faulty");
    struct stat old;
    bool existed = sv_path_stat(project, SV_MEMORY_PATH, &old) >= 0;
    mode_t mode = existed ? old.st_mode & 0777 : 0666;
    int result = sv_path_make_dirs(project, MEMORY_DIR, 0777);
    if (result >= 0)
        result =
            sv_file_replace(project, SV_MEMORY_PATH, text->data, text->size, mode, SV_FILE_DURABLE);
    if (result < 0)
        return sv_error_errno(err, result, "cannot write " SV_MEMORY_PATH);
    /* The umask may have narrowed what a team set. */
    SV_AUTO_CLOSE int fd = existed ? sv_file_open(project, SV_MEMORY_PATH, &old) : -1;
    if (fd >= 0)
        (void)fchmod(fd, mode);
    return 0;
}

/* The lock is on the project's directory, so that no lock file appears in the tree. */
static int load_locked(int project, document *self, sv_error *err)
{
    self->lock = sv_lock_directory(project, "", LOCK_EX);
    if (self->lock < 0)
        return sv_error_errno(err, self->lock, "cannot lock " SV_MEMORY_PATH);
    return load(project, self, err);
}

/* In the order of the ids, so that two branches seldom add at the same place; but never last,
 * which would alter the line before. Keeping both sides of a conflict is then always right. */
static size_t place_of(const sv_memory *memory, size_t others, int id)
{
    size_t place = 0;
    while (place + 1 < others && memory->items[place].id < id)
        place++;
    return place;
}

int sv_memory_add(int project, const char *text, const char *forbid, const char *require,
                  const char *in, int *id, sv_error *err)
{
    SV_AUTO(document) file = {.lock = -1};
    if (load_locked(project, &file, err) < 0)
        return -1;
    size_t others = file.memory.count;
    sv_decision *decision = SV_APPEND(file.memory.items, file.memory.count);
    *decision = (sv_decision){.text = sv_strdup(text),
                              .forbid = sv_strdup(forbid),
                              .require = sv_strdup(require),
                              .in = sv_strdup(in),
                              .time = sv_strdup(sv_time_format(sv_time_now()).text)};
    if (check_decision(decision, err) < 0)
        return -1;
    sv_hash said = essence(decision);
    for (size_t i = 0; i < others; i++) {
        sv_hash other = essence(&file.memory.items[i]);
        *id = file.memory.items[i].id;
        if (sv_hash_equal(&said, &other))
            return 0;
    }
    number_decisions(&file.memory);
    *id = decision->id;
    SV_AUTO_FREE char *line = format_decision(decision);
    sv_splice_insert(&file.text, file.root, file.list, place_of(&file.memory, others, *id), line);
    return save(project, &file.text, err);
}

int sv_memory_remove(int project, int id, sv_error *err)
{
    SV_AUTO(document) file = {.lock = -1};
    if (load_locked(project, &file, err) < 0)
        return -1;
    for (size_t i = 0; i < file.memory.count; i++) {
        if (file.memory.items[i].id == id) {
            sv_splice_remove(&file.text, file.root, file.list, i);
            return save(project, &file.text, err);
        }
    }
    sv_error_set(err, SV_EXIT_USAGE, "there is no decision %d", id);
    return sv_error_remedy(err, "`sentvibe memory list` shows their numbers");
}
