#include "cli/mcp/shelf.h"

#include <string.h>

#include "lib/text.h"

#define MAX_CUTS_LISTED 16
#define PAGE_ROOM (SV_MCP_MAX_RESULT - 500)

typedef struct {
    size_t text; /* bytes */
    size_t items;
} allowance;

/* The first under which a document fits is used. */
static const allowance allowances[] = {
    {12000, 200}, {12000, 40}, {8000, 40}, {4000, 100}, {4000, 20}, {2000, 20}, {2000, 10},
    {1000, 10},   {500, 10},   {500, 5},   {200, 3},    {100, 1},   {100, 0},
};

typedef struct {
    allowance limits;
    int result;
    cJSON *rest;
} cutter;

static size_t printed_size(const cJSON *json)
{
    SV_AUTO_FREE char *text = sv_json_print(json);
    return strlen(text);
}

/* The arguments of read_more. */
static cJSON *place(int result, const char *at, size_t offset)
{
    cJSON *json = cJSON_CreateObject();
    cJSON_AddNumberToObject(json, "result", result);
    sv_json_add_text(json, "at", at);
    cJSON_AddNumberToObject(json, "offset", (double)offset);
    return json;
}

/* A list comes before its items, so that a flood of cut texts cannot hide a cut list. */
static void note_cut(const cutter *c, const char *at, size_t offset, bool is_list)
{
    cJSON *cut = place(c->result, at, offset);
    if (is_list && c->rest->child)
        cJSON_InsertItemInArray(c->rest, 0, cut);
    else
        cJSON_AddItemToArray(c->rest, cut);
    cJSON_DeleteItemFromArray(c->rest, MAX_CUTS_LISTED);
}

/* The end of a program's output has the cause of a failure, so most of what stays of it is there.
 */
static cJSON *cut_text(const cutter *c, const cJSON *value, const char *at)
{
    const char *text = value->valuestring;
    const char *key = value->string ?: "";
    size_t size = strlen(text);
    if (size <= c->limits.text)
        return sv_json_text(text);
    bool is_output = strcmp(key, "output") == 0 || strcmp(key, "error") == 0;
    size_t head = sv_text_char_start(text, is_output ? c->limits.text / 4 : c->limits.text);
    size_t tail = is_output ? sv_text_char_start(text, size - c->limits.text * 3 / 4) : size;
    SV_AUTO_FREE char *kept = sv_format("%.*s\n[%zu bytes left out, from offset %zu]\n%s",
                                        (int)head, text, tail - head, head, text + tail);
    note_cut(c, at, head, false);
    return sv_json_text(kept);
}

static cJSON *cut(const cutter *c, const cJSON *value, const char *at)
{
    if (cJSON_IsString(value))
        return cut_text(c, value, at);
    cJSON *copy = cJSON_Duplicate(value, false);
    bool is_list = cJSON_IsArray(value);
    size_t index = 0;
    for (const cJSON *item = value->child; item; item = item->next, index++) {
        if (is_list && index == c->limits.items) {
            note_cut(c, at, index, true);
            break;
        }
        SV_AUTO_FREE char *below =
            is_list ? sv_format("%s/%zu", at, index) : sv_format("%s/%s", at, item->string);
        if (is_list)
            cJSON_AddItemToArray(copy, cut(c, item, below));
        else
            cJSON_AddItemToObject(copy, item->string, cut(c, item, below));
    }
    return copy;
}

/* Adds `truncated` to the copy, if that is an object. */
static cJSON *shorten(const cJSON *value, int result, const char *at)
{
    cJSON *copy = NULL;
    for (size_t i = 0; i < SV_COUNT(allowances) && (!copy || printed_size(copy) > PAGE_ROOM); i++) {
        cutter c = {allowances[i], result, cJSON_CreateArray()};
        cJSON_Delete(copy);
        copy = cut(&c, value, at);
        if (!cJSON_IsObject(copy)) {
            cJSON_Delete(c.rest);
            continue;
        }
        cJSON *note = cJSON_AddObjectToObject(copy, "truncated");
        sv_json_add_text(note, "message",
                         "Long texts and lists were cut. To read on, call read_more with an entry "
                         "of `rest` as its arguments.");
        cJSON_AddItemToObject(note, "rest", c.rest);
    }
    return copy;
}

cJSON *sv_mcp_shelf_fit(sv_mcp_shelf *shelf, cJSON *document)
{
    if (printed_size(document) <= SV_MCP_MAX_RESULT)
        return document;
    cJSON **slot = &shelf->kept[++shelf->latest % SV_MCP_SHELF_SIZE];
    cJSON_Delete(*slot);
    *slot = document;
    return shorten(document, shelf->latest, "");
}

/* No key of a document has a slash or a tilde, so a pointer needs no escapes. */
static const cJSON *follow(const cJSON *value, const char *at)
{
    while (value && *at == '/') {
        const char *end = strchrnul(at + 1, '/');
        SV_AUTO_FREE char *key = sv_memdup(at + 1, (size_t)(end - at - 1));
        char *rest;
        long index = strtol(key, &rest, 10);
        if (cJSON_IsArray(value))
            value = *key && !*rest && index == (int)index ? cJSON_GetArrayItem(value, (int)index)
                                                          : NULL;
        else
            value = cJSON_GetObjectItemCaseSensitive(value, key);
        at = end;
    }
    return *at ? NULL : value;
}

/* These two add "value" to the page, and return the offset that follows it. */

static size_t page_text(const char *text, size_t total, size_t offset, cJSON *page)
{
    size_t start = sv_text_char_start(text, offset);
    for (size_t size = PAGE_ROOM;; size = size * 4 / 5) {
        size_t end = sv_text_char_start(text, SV_MIN(start + size, total));
        cJSON_DeleteItemFromObject(page, "value");
        sv_json_add_bytes(page, "value", text + start, end - start);
        if (printed_size(page) <= PAGE_ROOM)
            return end;
    }
}

static size_t page_list(const cJSON *list, int result, const char *at, size_t offset, cJSON *page)
{
    cJSON *items = cJSON_AddArrayToObject(page, "value");
    size_t used = 0;
    for (const cJSON *item = cJSON_GetArrayItem(list, (int)offset); item; item = item->next) {
        used += printed_size(item) + 1;
        if (used > PAGE_ROOM && items->child)
            break;
        SV_AUTO_FREE char *below = sv_format("%s/%zu", at, offset++);
        cJSON_AddItemToArray(items, used > PAGE_ROOM ? shorten(item, result, below)
                                                     : cJSON_Duplicate(item, true));
    }
    return offset;
}

int sv_mcp_shelf_read(const sv_mcp_shelf *shelf, int result, const char *at, size_t offset,
                      cJSON **page, sv_error *err)
{
    if (result < 1 || result > shelf->latest || result <= shelf->latest - SV_MCP_SHELF_SIZE) {
        sv_error_set(err, SV_EXIT_USAGE, "result %d is not among those that are kept", result);
        return sv_error_remedy(err, "call the tool that gave it again");
    }
    const cJSON *value = follow(shelf->kept[result % SV_MCP_SHELF_SIZE], at);
    const char *text = cJSON_GetStringValue(value);
    if (!text && !cJSON_IsArray(value))
        return sv_error_set(err, SV_EXIT_USAGE, "result %d has no text or list at '%.200s'", result,
                            at);
    size_t total = text ? strlen(text) : (size_t)cJSON_GetArraySize(value);
    if (offset > total)
        return sv_error_set(err, SV_EXIT_USAGE, "the offset is past the end, which is %zu", total);
    *page = cJSON_CreateObject();
    size_t next =
        text ? page_text(text, total, offset, *page) : page_list(value, result, at, offset, *page);
    cJSON_AddNumberToObject(*page, "total", (double)total);
    cJSON_AddItemToObject(*page, "next",
                          next < total ? place(result, at, next) : cJSON_CreateNull());
    return 0;
}

void sv_mcp_shelf_free(sv_mcp_shelf *shelf)
{
    for (size_t i = 0; i < SV_MCP_SHELF_SIZE; i++)
        sv_json_free(&shelf->kept[i]);
}
