/* The values that requests and answers share; call.h declares these. */
#include <inttypes.h>
#include <string.h>
#include <strings.h>

#include "cli/arguments.h"
#include "cli/http/call.h"
#include "lib/hash.h"
#include "lib/path.h"
#include "lib/text.h"

#define DEFAULT_PAGE 100
#define MAX_PAGE 10000

const char *sv_http_query(const sv_http_call *call, const char *key)
{
    const sv_strings *query = &call->request->query;
    for (size_t i = query->count; i > 0; i -= 2)
        if (strcmp(query->items[i - 2], key) == 0)
            return query->items[i - 1];
    return NULL;
}

void sv_http_query_all(const sv_http_call *call, const char *key, sv_strings *values)
{
    const sv_strings *query = &call->request->query;
    for (size_t i = 0; i < query->count; i += 2)
        if (strcmp(query->items[i], key) == 0)
            sv_strings_add(values, query->items[i + 1]);
}

int sv_http_query_number(const sv_http_call *call, const char *key, uint64_t least, uint64_t most,
                         uint64_t *value, sv_error *err)
{
    const char *text = sv_http_query(call, key);
    if (!text || (sv_number_parse(text, value) && *value >= least && *value <= most))
        return 0;
    return sv_http_fail(err, SV_HTTP_INVALID, NULL,
                        "%s must be a whole number from %" PRIu64 " to %" PRIu64 ", not '%s'", key,
                        least, most, text);
}

int sv_http_query_choice(const sv_http_call *call, const char *key, const char *no, const char *yes,
                         bool *value, sv_error *err)
{
    const char *text = sv_http_query(call, key);
    if (!text)
        return 0;
    *value = strcmp(text, yes) == 0;
    if (*value || strcmp(text, no) == 0)
        return 0;
    return sv_http_fail(err, SV_HTTP_INVALID, NULL, "%s must be %s or %s, not '%s'", key, no, yes,
                        text);
}

int sv_http_decode_path(const char *hex, char **path, sv_error *err)
{
    size_t digits = strlen(hex);
    *path = sv_alloc(digits / 2 + 1);
    if (sodium_hex2bin((unsigned char *)*path, digits / 2, hex, digits, NULL, NULL, NULL) == 0 &&
        strlen(*path) * 2 == digits)
        return 0;
    return sv_http_fail(err, SV_HTTP_INVALID, "give two hexadecimal digits for each byte",
                        "pathHex '%s' does not spell a path", hex);
}

int sv_http_query_paths(const sv_http_call *call, sv_strings *paths, sv_error *err)
{
    SV_AUTO(sv_strings) spelled = {0};
    sv_http_query_all(call, "path", paths);
    sv_http_query_all(call, "pathHex", &spelled);
    for (size_t i = 0; i < spelled.count; i++) {
        SV_AUTO_FREE char *path = NULL;
        if (sv_http_decode_path(spelled.items[i], &path, err) < 0)
            return -1;
        sv_strings_add(paths, path);
    }
    return 0;
}

int sv_http_check_path(const char *path, sv_error *err)
{
    if (*path && sv_path_valid(path))
        return 0;
    return sv_http_fail(err, SV_HTTP_INVALID,
                        "give it relative to the project's root, without '.' or '..'",
                        "'%s' is not a path in the project", path);
}

int sv_http_check_candidate(const char *wanted, const sv_candidate *actual, sv_error *err)
{

    if (!wanted)
        return 0;
    if (!sv_candidate_name_valid(wanted))
        return sv_http_fail(err, SV_HTTP_INVALID, "give its hash, or at least 8 digits of it",
                            "'%s' does not name a candidate", wanted);
    if (sv_candidate_has_name(actual, wanted))
        return 0;
    return sv_http_fail(err, SV_HTTP_STALE, "look at what is pending now",
                        "the pending change is no longer candidate %.12s", wanted);
}

int sv_http_query_page(const sv_http_call *call, sv_http_page *page, sv_error *err)
{
    *page = (sv_http_page){.limit = DEFAULT_PAGE};
    if (sv_http_query_number(call, "offset", 0, INT32_MAX, &page->offset, err) < 0 ||
        sv_http_query_number(call, "limit", 1, MAX_PAGE, &page->limit, err) < 0)
        return -1;
    return sv_http_query_choice(call, "order", "oldest", "newest", &page->newest_first, err);
}

void sv_http_add_in_order(cJSON *list, cJSON *item, const sv_http_page *page)
{
    if (!page->newest_first || !list->child) {
        cJSON_AddItemToArray(list, item);
        return;
    }
    /* Some releases of cJSON_InsertItemInArray refuse a new item. The first's prev is the last. */
    item->next = list->child;
    item->prev = list->child->prev;
    list->child->prev = item;
    list->child = item;
}

void sv_http_describe_page(cJSON *object, uint64_t end, uint64_t total)
{
    cJSON_AddNumberToObject(object, "total", (double)total);
    sv_json_add_optional(object, "next", end < total, (double)end);
}

static const char *type_name(mode_t mode)
{
    if (S_ISREG(mode))
        return "file";
    if (S_ISLNK(mode))
        return "symlink";
    return S_ISDIR(mode) ? "directory" : "special";
}

void sv_http_describe_stat(cJSON *object, mode_t mode, uint64_t size)
{
    SV_AUTO_FREE char *digits = sv_format("%04o", mode & 07777);
    sv_json_add_text(object, "type", type_name(mode));
    sv_json_add_text(object, "mode", digits);
    cJSON_AddNumberToObject(object, "size", (double)size);
}
