/* The routes that read the journal: its records, and files as they were. */
#include <string.h>

#include "cli/http/call.h"
#include "gate/past/query.h"
#include "lib/text.h"

#define MAX_SHOWN_FILE ((uint64_t)4 << 20)

typedef struct {
    sv_http_page page;
    uint64_t before;
    bool brief;
    cJSON *records;
    uint64_t total;
} collector;

static cJSON *copy_briefly(const cJSON *record)
{
    cJSON *copy = cJSON_CreateObject();
    for (const cJSON *item = record->child; item; item = item->next)
        if (!(item->type & (cJSON_Array | cJSON_Object)) || strcmp(item->string, "argv") == 0)
            cJSON_AddItemToObject(copy, item->string, cJSON_Duplicate(item, true));
    return copy;
}

static uint64_t seq_of(const cJSON *record)
{
    return (uint64_t)sv_json_get_number(record, "seq", 0);
}

/* Holds no more than a page, however long the journal is. */
static void collect(void *context, const cJSON *record)
{
    collector *self = context;
    if (seq_of(record) >= self->before)
        return;
    bool full = ++self->total > self->page.limit;
    if (full && !self->page.newest_first)
        return;
    if (full)
        cJSON_Delete(cJSON_DetachItemViaPointer(self->records, self->records->child->prev));
    sv_http_add_in_order(self->records,
                         self->brief ? copy_briefly(record) : cJSON_Duplicate(record, true),
                         &self->page);
}

static int read_filters(const sv_http_call *call, sv_query *query, sv_error *err)
{
    SV_AUTO(sv_strings) paths = {0};
    SV_AUTO(sv_strings) ops = {0};
    sv_http_query_all(call, "op", &ops);
    if (sv_http_query_paths(call, &paths, err) < 0 || sv_query_choose_ops(query, &ops, err) < 0)
        return -1;
    for (size_t i = 0; i < paths.count; i++)
        sv_patterns_add(&query->paths, paths.items[i]);
    return sv_http_query_number(call, "since", 0, INT64_MAX, &query->since, err);
}

int sv_http_journal(sv_http_call *call, sv_error *err)
{
    call->answer = cJSON_CreateObject();
    collector self = {.before = INT64_MAX,
                      .records = cJSON_AddArrayToObject(call->answer, "records")};
    SV_AUTO(sv_query) query = {.show = collect, .context = &self};
    if (sv_http_query_page(call, &self.page, err) < 0 ||
        sv_http_query_number(call, "before", 0, INT64_MAX, &self.before, err) < 0 ||
        sv_http_query_choice(call, "brief", "false", "true", &self.brief, err) < 0 ||
        read_filters(call, &query, err) < 0 || sv_http_open(call, SV_HTTP_ABSENT_FAILS, err) < 0 ||
        sv_query_run(&query, &call->sandbox, err) < 0)
        return -1;
    bool more = self.total > self.page.limit;
    cJSON_AddNumberToObject(call->answer, "total", (double)self.total);
    sv_json_add_optional(call->answer, "next", more,
                         (double)(more ? seq_of(self.records->child->prev) : 0));
    cJSON_AddNumberToObject(call->answer, "journalSeq", (double)sv_journal_seq(query.journal));
    return 0;
}

static int describe_file(const sv_past *past, const char *path, const sv_past_file *file,
                         cJSON *json, sv_error *err)
{
    SV_AUTO(sv_buf) bytes = {0};
    sv_hash hash;
    const sv_version *version = &file->version;
    bool shown = version->size <= MAX_SHOWN_FILE;
    int result = sv_version_hash(past->journal, version, &hash);
    if (result == 0 && shown)
        result = sv_version_read(past->journal, version, &bytes);
    if (result < 0)
        return sv_error_errno(err, result, "cannot read %s from the journal", path);
    sv_json_add_path(json, "path", path);
    cJSON_AddNumberToObject(json, "seq", (double)past->positions[0]);
    sv_http_describe_stat(json, version->mode, shown ? bytes.size : version->size);
    sv_json_add_text(json, "hash", sv_hash_format(&hash).text);
    cJSON_AddBoolToObject(json, "exact", !file->seen_at);
    cJSON_AddBoolToObject(json, "binary", sv_text_is_binary(sv_buf_text(&bytes), bytes.size));
    if (shown)
        sv_json_add_exact(json, "contents", sv_buf_text(&bytes), bytes.size);
    else
        cJSON_AddNullToObject(json, "contents");
    return 0;
}

int sv_http_file(sv_http_call *call, sv_error *err)
{
    SV_AUTO(sv_strings) paths = {0};
    SV_AUTO(sv_veil) veil = {0};
    SV_AUTO(sv_past) past = {0};
    const sv_past_file *file = NULL;
    uint64_t seq = SV_JOURNAL_END;
    if (sv_http_query_paths(call, &paths, err) < 0)
        return -1;
    if (paths.count != 1)
        return sv_http_fail(err, SV_HTTP_INVALID, NULL, "give one path, or one pathHex");
    const char *path = paths.items[0];
    if (sv_http_check_path(path, err) < 0 ||
        sv_http_query_number(call, "at", 0, INT64_MAX, &seq, err) < 0 ||
        sv_http_open(call, SV_HTTP_ABSENT_FAILS, err) < 0 ||
        sv_http_load_veil(call, &veil, err) < 0)
        return -1;
    if (sv_past_find(&call->sandbox, path, seq, &past, &file, err) < 0)
        return err->status == SV_EXIT_NO ? sv_http_recast(err, SV_HTTP_NOT_FOUND) : -1;
    if (sv_veil_load_past(&veil, &past, err) < 0)
        return -1;
    if (sv_veil_hides_past(&veil, &past, path))
        return sv_http_fail(err, SV_HTTP_FORBIDDEN, NULL, "denyRead hides %s", path);
    call->answer = cJSON_CreateObject();
    return describe_file(&past, path, file, call->answer, err);
}
