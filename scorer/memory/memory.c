/* The file of recorded decisions. */
#include "scorer/memory/memory.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <string.h>
#include <sys/file.h>

#include "lib/file.h"
#include "lib/path.h"
#include "lib/text.h"
#include "scorer/source/regex.h"

#define MEMORY_DIR ".sentvibe"
#define MEMORY_LIMIT (4U << 20)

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

static int read_member(const cJSON *member, sv_decision *decision, sv_error *err)
{
    if (strcmp(member->string, "id") == 0) {
        decision->id = member->valueint;
        return is_id(member) ? 0 : sv_error_set(err, SV_EXIT_USAGE, "\"id\" must be 1 or more");
    }
    for (size_t i = 0; i < SV_COUNT(fields); i++) {
        if (strcmp(member->string, fields[i].key) != 0)
            continue;
        if (!cJSON_IsString(member) && !cJSON_IsNull(member))
            return sv_error_set(err, SV_EXIT_USAGE, "\"%s\" must be a string", member->string);
        free(*field_of(decision, i));
        *field_of(decision, i) = sv_strdup(cJSON_GetStringValue(member));
        return 0;
    }
    sv_error_set(err, SV_EXIT_USAGE, "unknown key \"%s\"", member->string);
    return sv_error_remedy(err, "the keys are id, text, forbid, require, in and time");
}

static int read_decision(const cJSON *json, sv_decision *decision, sv_error *err)
{
    if (!cJSON_IsObject(json))
        return sv_error_set(err, SV_EXIT_USAGE, "it must be an object");
    for (const cJSON *member = json->child; member; member = member->next)
        if (read_member(member, decision, err) < 0)
            return -1;
    return check_decision(decision, err);
}

/* A decision written by hand may have no id, and a merge of two branches may repeat one. */
static void number_decisions(sv_memory *memory)
{
    for (size_t i = 0; i < memory->count; i++)
        memory->last_id = SV_MAX(memory->last_id, memory->items[i].id);
    for (size_t i = 0; i < memory->count; i++) {
        bool taken = memory->items[i].id == 0;
        for (size_t j = 0; j < i && !taken; j++)
            taken = memory->items[j].id == memory->items[i].id;
        if (taken)
            memory->items[i].id = ++memory->last_id;
    }
}

int sv_memory_load(int project, sv_memory *memory, sv_error *err)
{
    *memory = (sv_memory){0};
    SV_AUTO(sv_buf) text = {0};
    int result = sv_file_read(project, SV_MEMORY_PATH, MEMORY_LIMIT, &text);
    if (result == -ENOENT || result == -ENOTDIR)
        return 0;
    if (result < 0) {
        sv_error_set(err, SV_EXIT_USAGE, "cannot read " SV_MEMORY_PATH ": %s", strerror(-result));
        return sv_error_remedy(err, "make it a readable regular file, not a symlink");
    }
    SV_AUTO_JSON cJSON *json = NULL;
    if (sv_json_parse_relaxed(SV_MEMORY_PATH, sv_buf_text(&text), text.size, &json, err) < 0)
        return -1;
    const cJSON *list = cJSON_GetObjectItemCaseSensitive(json, "decisions");
    if (!list || !cJSON_IsArray(list)) {
        sv_error_set(err, SV_EXIT_USAGE, SV_MEMORY_PATH ": there is no list of \"decisions\"");
        return sv_error_remedy(err, "correct the file, or delete it to start again");
    }
    for (const cJSON *item = list->child; item; item = item->next)
        if (read_decision(item, SV_APPEND(memory->items, memory->count), err) < 0)
            return sv_error_context(err, SV_MEMORY_PATH ": decision %zu", memory->count);
    const cJSON *last = cJSON_GetObjectItemCaseSensitive(json, "lastId");
    memory->last_id = last && is_id(last) ? last->valueint : 0;
    number_decisions(memory);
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

/* One decision a line, so that the file reads well in a diff. */
static int save(int project, const sv_memory *memory, sv_error *err)
{
    SV_AUTO(sv_buf) text = {0};
    sv_buf_printf(&text, "{\n  \"lastId\": %d,\n  \"decisions\": [", memory->last_id);
    for (size_t i = 0; i < memory->count; i++) {
        SV_AUTO_JSON cJSON *json = sv_decision_to_json(&memory->items[i]);
        SV_AUTO_FREE char *line = sv_json_print(json);
        sv_buf_printf(&text, "%s\n    %s", i ? "," : "", line);
    }
    sv_buf_add_text(&text, "\n  ]\n}\n");
    if (text.size > MEMORY_LIMIT) {
        sv_error_set(err, SV_EXIT_USAGE, SV_MEMORY_PATH " is full");
        return sv_error_remedy(err, "remove decisions that no longer hold");
    }
    int result = sv_path_make_dirs(project, MEMORY_DIR, 0777);
    if (result >= 0)
        result =
            sv_file_replace(project, SV_MEMORY_PATH, text.data, text.size, 0666, SV_FILE_DURABLE);
    return result < 0 ? sv_error_errno(err, result, "cannot write " SV_MEMORY_PATH) : 0;
}

/* The lock is on the project's directory, so that no lock file appears in the tree. */
static int load_locked(int project, int *lock, sv_memory *memory, sv_error *err)
{
    *lock = sv_path_open(project, "", O_RDONLY | O_DIRECTORY, 0);
    if (*lock < 0 || flock(*lock, LOCK_EX) < 0)
        return sv_error_errno(err, *lock < 0 ? *lock : errno, "cannot lock " SV_MEMORY_PATH);
    return sv_memory_load(project, memory, err);
}

int sv_memory_add(int project, const char *text, const char *forbid, const char *require,
                  const char *in, int *id, sv_error *err)
{
    SV_AUTO_CLOSE int lock = -1;
    SV_AUTO(sv_memory) memory = {0};
    if (load_locked(project, &lock, &memory, err) < 0)
        return -1;
    sv_decision *decision = SV_APPEND(memory.items, memory.count);
    *decision = (sv_decision){.id = ++memory.last_id,
                              .text = sv_strdup(text),
                              .forbid = sv_strdup(forbid),
                              .require = sv_strdup(require),
                              .in = sv_strdup(in),
                              .time = sv_strdup(sv_time_format(sv_time_now()).text)};
    if (check_decision(decision, err) < 0)
        return -1;
    *id = decision->id;
    return save(project, &memory, err);
}

static void drop(sv_memory *memory, size_t index)
{
    decision_free(&memory->items[index]);
    memory->count--;
    memmove(&memory->items[index], &memory->items[index + 1],
            (memory->count - index) * sizeof *memory->items);
}

int sv_memory_remove(int project, int id, sv_error *err)
{
    SV_AUTO_CLOSE int lock = -1;
    SV_AUTO(sv_memory) memory = {0};
    if (load_locked(project, &lock, &memory, err) < 0)
        return -1;
    for (size_t i = 0; i < memory.count; i++) {
        if (memory.items[i].id == id) {
            drop(&memory, i);
            return save(project, &memory, err);
        }
    }
    sv_error_set(err, SV_EXIT_USAGE, "there is no decision %d", id);
    return sv_error_remedy(err, "'sentvibe memory list' shows their numbers");
}

static bool mentions_all(const sv_decision *decision, const char *query)
{
    SV_AUTO_FREE char *all = sv_format("%s\n%s\n%s\n%s", decision->text, decision->forbid ?: "",
                                       decision->require ?: "", decision->in ?: "");
    SV_AUTO_FREE char *words = sv_strdup(query);
    char *rest = NULL;
    for (char *word = strtok_r(words, " \t\n", &rest); word; word = strtok_r(NULL, " \t\n", &rest))
        if (!strcasestr(all, word))
            return false;
    return true;
}

void sv_memory_search(sv_memory *memory, const char *query)
{
    for (size_t i = memory->count; i-- > 0;)
        if (!mentions_all(&memory->items[i], query))
            drop(memory, i);
}
