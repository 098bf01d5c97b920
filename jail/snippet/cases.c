#include "jail/snippet/cases.h"

#include <ctype.h>
#include <string.h>

#include "jail/snippet/source.h"
#include "lib/text.h"

#define EXAMPLE                                                                                    \
    "[{\"id\": \"t1\", \"name\": \"ten\", \"input\": \"10\\n\", \"expected\": \"55\\n\"}]"

enum {
    ID,
    NAME,
    INPUT,
    EXPECTED,
    KEYS
};
static const char *const keys[KEYS] = {"id", "name", "input", "expected"};

static int read_member(const cJSON *member, sv_case *item, sv_error *err)
{
    char **const fields[KEYS] = {&item->id, &item->name, &item->input, &item->expected};
    for (size_t key = 0; key < KEYS; key++) {
        if (strcmp(member->string, keys[key]) != 0 || cJSON_IsNull(member))
            continue;
        if (*fields[key])
            return sv_error_set(err, SV_EXIT_USAGE, "\"%s\" is given twice", keys[key]);
        if (cJSON_IsString(member))
            *fields[key] = sv_strdup(member->valuestring);
        else if (cJSON_IsNumber(member) && key <= NAME)
            *fields[key] = sv_json_print(member);
        else
            return sv_error_set(err, SV_EXIT_USAGE, "\"%s\" must be a string, in double quotes",
                                keys[key]);
    }
    return 0;
}

/* Other keys are the user's own notes, unless one may be the input under another name. */
static int check_other_key(const char *key, const sv_case *item, sv_error *err)
{
    for (size_t i = 0; i < KEYS; i++)
        if (strcmp(key, keys[i]) == 0)
            return 0;
    if (item->input && item->expected)
        return 0;
    const char *nearest = sv_text_nearest(key, keys, KEYS);
    return sv_error_set(err, SV_EXIT_USAGE, "\"%s\" is not a known key; did you mean \"%s\"?", key,
                        nearest ?: keys[item->expected ? INPUT : EXPECTED]);
}

/* Points *fault at the member to blame, if there is one. */
static int read_case(const cJSON *object, sv_cases *cases, const cJSON **fault, sv_error *err)
{
    sv_case *item = SV_APPEND(cases->items, cases->count);
    if (!cJSON_IsObject(object))
        return sv_error_set(err, SV_EXIT_USAGE, "it must be an object");
    for (*fault = object->child; *fault; *fault = (*fault)->next)
        if (read_member(*fault, item, err) < 0)
            return -1;
    for (*fault = object->child; *fault; *fault = (*fault)->next)
        if (check_other_key((*fault)->string, item, err) < 0)
            return -1;
    *fault = object->child;
    if (!item->expected)
        return sv_error_set(err, SV_EXIT_USAGE, "\"expected\" is missing");
    if (!item->id)
        item->id = sv_format("%zu", cases->count);
    if (!item->name)
        item->name = sv_strdup(item->id);
    return 0;
}

/* `text` is what the list was parsed from, or NULL. */
static int read_list(const char *name, const sv_buf *text, const cJSON *list, sv_cases *cases,
                     sv_error *err)
{
    if (!cJSON_IsArray(list) || !list->child) {
        sv_error_set(err, SV_EXIT_USAGE, "%s: %s", name,
                     cJSON_IsArray(list) ? "the list has no cases" : "the cases must be a list");
        return sv_error_remedy(err, "write them as %s", EXAMPLE);
    }
    for (const cJSON *object = list->child; object; object = object->next) {
        const cJSON *fault = NULL;
        if (read_case(object, cases, &fault, err) == 0)
            continue;
        if (text && fault)
            sv_error_context(err, "%s:%d: case %zu", name,
                             sv_json_line(text->data, text->size, list, fault), cases->count);
        else
            sv_error_context(err, "%s: case %zu", name, cases->count);
        return sv_error_remedy(err, "write them as %s", EXAMPLE);
    }
    return 0;
}

int sv_cases_from_json(const char *name, const cJSON *list, sv_cases *cases, sv_error *err)
{
    return read_list(name, NULL, list, cases, err);
}

/* cJSON would end the string there, and the case would test something else. */
static int refuse_nul(const char *name, const char *text, sv_error *err)
{
    int line = 1;
    for (const char *at = text; *at; at += sv_text_starts(at, "\\\\") ? 2 : 1) {
        line += *at == '\n';
        if (sv_text_starts(at, "\\u0000")) {
            sv_error_set(err, SV_EXIT_USAGE, "%s:%d: a case cannot hold \\u0000", name, line);
            return sv_error_remedy(err, "for binary data, use `sentvibe exec --input`");
        }
    }
    return 0;
}

int sv_cases_parse(const char *name, const char *data, size_t size, sv_cases *cases, sv_error *err)
{
    SV_AUTO(sv_buf) text = {0};
    SV_AUTO_JSON cJSON *list = NULL;
    if (sv_source_decode(name, data, size, &text, err) < 0 ||
        refuse_nul(name, sv_buf_text(&text), err) < 0)
        return -1;
    if (!*sv_json_skip_blank(sv_buf_text(&text)))
        list = cJSON_CreateArray();
    else if (sv_json_parse_relaxed(name, text.data, text.size, &list, err) < 0)
        return -1;
    return read_list(name, &text, list, cases, err);
}

static size_t trimmed(const char *text, size_t size)
{
    while (size && isspace((unsigned char)text[size - 1]))
        size--;
    return size;
}

/* Takes the next line from [*at, end), without its trailing white space; NULL after the last. */
static const char *take_line(const char **at, const char *end, size_t *size)
{
    const char *line = *at;
    *size = 0;
    if (line == end)
        return NULL;
    const char *newline = memchr(line, '\n', (size_t)(end - line));
    *at = newline ? newline + 1 : end;
    *size = trimmed(line, (size_t)(*at - line));
    return line;
}

sv_case_difference sv_cases_first_difference(const sv_case *item)
{
    const char *expected = item->expected;
    const char *actual = sv_buf_text(&item->outcome.output);
    const char *expected_end = expected + trimmed(expected, strlen(expected));
    const char *actual_end = actual + trimmed(actual, item->outcome.output.size);
    for (sv_case_difference at = {.line = 1};; at.line++) {
        at.expected = take_line(&expected, expected_end, &at.expected_size);
        at.actual = take_line(&actual, actual_end, &at.actual_size);
        if (!at.expected && !at.actual)
            return (sv_case_difference){0};
        if (!at.expected || !at.actual || at.expected_size != at.actual_size ||
            memcmp(at.expected, at.actual, at.actual_size) != 0)
            return at;
    }
}

int sv_cases_run(sv_cases *cases, const sv_snippet_request *request, sv_error *err)
{
    SV_AUTO_SNIPPET sv_snippet *snippet = NULL;
    if (sv_snippet_open(request, &snippet, err) < 0)
        return -1;
    cases->passed = 0;
    for (size_t i = 0; i < cases->count; i++) {
        sv_case *item = &cases->items[i];
        size_t size = item->input ? strlen(item->input) : 0;
        sv_snippet_outcome_free(&item->outcome);
        if (sv_snippet_run(snippet, item->input, size, &item->outcome, err) < 0)
            return sv_error_context(err, "case %s", item->id);
        item->passed =
            item->outcome.verdict == SV_SNIPPET_OK && !sv_cases_first_difference(item).line;
        cases->passed += item->passed;
    }
    return 0;
}

int sv_cases_score(const sv_cases *cases)
{
    if (!cases->passed)
        return 0;
    if (cases->passed == cases->count)
        return 100;
    int score = (int)((200 * cases->passed + cases->count) / (2 * cases->count));
    return SV_MAX(1, SV_MIN(score, 99));
}

static void describe(const sv_case *item, cJSON *object)
{
    const sv_snippet_outcome *outcome = &item->outcome;
    sv_json_add_text(object, "testId", item->id);
    sv_json_add_text(object, "name", item->name);
    cJSON_AddBoolToObject(object, "passed", item->passed);
    sv_json_add_text(object, "expected", item->expected);
    sv_json_add_bytes(object, "actual", sv_buf_text(&outcome->output), outcome->output.size);
    cJSON_AddNumberToObject(object, "timeMs", (double)outcome->time_ms);
    sv_json_add_text(object, "verdict", sv_snippet_verdict_name(outcome->verdict));
    if (outcome->verdict == SV_SNIPPET_OK)
        return;
    SV_AUTO_FREE char *error = sv_snippet_outcome_error(outcome);
    sv_json_add_text(object, "error", error);
    sv_json_add_text(object, "limit", outcome->limit);
}

cJSON *sv_cases_json(const sv_cases *cases)
{
    cJSON *json = cJSON_CreateObject();
    cJSON_AddBoolToObject(json, "passed", cases->passed == cases->count);
    cJSON_AddNumberToObject(json, "score", sv_cases_score(cases));
    cJSON *results = cJSON_AddArrayToObject(json, "testResults");
    for (size_t i = 0; i < cases->count; i++)
        describe(&cases->items[i], sv_json_append_object(results));
    return json;
}

void sv_cases_free(sv_cases *cases)
{
    for (size_t i = 0; i < cases->count; i++) {
        sv_case *item = &cases->items[i];
        free(item->id);
        free(item->name);
        free(item->input);
        free(item->expected);
        sv_snippet_outcome_free(&item->outcome);
    }
    free(cases->items);
    *cases = (sv_cases){0};
}
