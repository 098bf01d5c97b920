/* The pending change as pages of files and hunks, read back from the patch that `diff` prints. */
#include "gate/diff.h"

#include <string.h>

#include "cli/http/call.h"
#include "gate/pending.h"
#include "lib/path.h"
#include "lib/text.h"

#define DEFAULT_LINES 2000
#define MAX_LINES 20000
#define PAGE_BYTES ((size_t)2 << 20)
#define LINE_OVERHEAD 48 /* bytes of JSON around a line's text */

typedef struct {
    bool hunks;
    uint64_t line_offset;
    uint64_t line_limit;
    cJSON *files;
    size_t bytes;
} pager;

typedef struct {
    uint64_t start;
    uint64_t count;
    uint64_t at; /* the number of the next line */
} span;

/* One file's patch, being read. */
typedef struct {
    pager *page;
    cJSON *hunks;
    span old, new;
    const char *heading; /* NULL outside a hunk */
    size_t heading_size;
    cJSON *lines;    /* of this hunk, once the page has one of them */
    cJSON *previous; /* the line before, if the page has it */
    uint64_t seen;
    uint64_t shown;
    bool cut;
} reader;

/* Reads "-12,3" or "+12", and returns what follows the next space. */
static const char *read_span(const char *text, span *out)
{
    char *end = NULL;
    out->start = out->at = strtoull(text + 1, &end, 10);
    out->count = *end == ',' ? strtoull(end + 1, &end, 10) : 1;
    return end + 1;
}

static void start_hunk(reader *self, const char *line, const char *end)
{
    const char *rest = read_span(read_span(line + strlen("@@ "), &self->old), &self->new);
    self->heading = SV_MIN(rest + strlen("@@ "), end);
    self->heading_size = (size_t)(end - self->heading);
    self->lines = NULL;
}

static void add_hunk(reader *self)
{
    cJSON *hunk = sv_json_append_object(self->hunks);
    cJSON_AddNumberToObject(hunk, "oldStart", (double)self->old.start);
    cJSON_AddNumberToObject(hunk, "oldLines", (double)self->old.count);
    cJSON_AddNumberToObject(hunk, "newStart", (double)self->new.start);
    cJSON_AddNumberToObject(hunk, "newLines", (double)self->new.count);
    sv_json_add_bytes(hunk, "heading", self->heading, self->heading_size);
    self->lines = cJSON_AddArrayToObject(hunk, "lines");
}

static void read_line(reader *self, char sign, const char *text, size_t size)
{
    static const char *const kinds[] = {"removed", "context", "added"};
    pager *page = self->page;
    bool in_old = sign != '+';
    bool in_new = sign != '-';
    self->previous = NULL;
    self->cut = self->shown == page->line_limit || (self->shown && page->bytes > 2 * PAGE_BYTES);
    if (!self->cut && self->seen++ >= page->line_offset) {
        if (!self->lines)
            add_hunk(self);
        self->previous = sv_json_append_object(self->lines);
        sv_json_add_text(self->previous, "kind", kinds[1 + in_new - in_old]);
        sv_json_add_optional(self->previous, "old", in_old, (double)self->old.at);
        sv_json_add_optional(self->previous, "new", in_new, (double)self->new.at);
        sv_json_add_exact(self->previous, "text", text, size);
        page->bytes += size + LINE_OVERHEAD;
        self->shown++;
    }
    self->old.at += in_old;
    self->new.at += in_new;
}

/* A path that changes its type has two patches, so headers can follow a hunk. */
static void add_hunks(pager *page, const sv_diff_file *file, cJSON *json)
{
    reader self = {.page = page, .hunks = cJSON_AddArrayToObject(json, "hunks")};
    const char *stop = file->patch + file->patch_size;
    for (const char *line = file->patch; line < stop && !self.cut;) {
        const char *end = memchr(line, '\n', (size_t)(stop - line)) ?: stop;
        if (*line == '@')
            start_hunk(&self, line, end);
        else if (*line == '\\' && self.previous)
            cJSON_AddTrueToObject(self.previous, "noNewline");
        else if (self.heading && *line && strchr(" +-", *line))
            read_line(&self, *line, line + 1, (size_t)(end - line) - 1);
        else if (*line == 'd')
            self.heading = NULL;
        line = end + 1;
    }
    sv_json_add_optional(json, "nextLine", self.cut, (double)self.seen);
}

static void add_side(cJSON *json, const char *key, const sv_side *side)
{
    if (side->mode)
        sv_http_describe_stat(cJSON_AddObjectToObject(json, key), side->mode, side->size);
    else
        cJSON_AddNullToObject(json, key);
}

static int add_patch(void *context, const sv_diff_file *file, SV_UNUSED sv_error *err)
{
    pager *page = context;
    cJSON *json = page->files->child->prev;
    cJSON_AddNumberToObject(json, "added", (double)file->added);
    cJSON_AddNumberToObject(json, "removed", (double)file->removed);
    cJSON_AddBoolToObject(json, "binary", file->binary);
    if (page->hunks)
        add_hunks(page, file, json);
    return 0;
}

static int add_file(pager *page, const sv_candidate *candidate, const sv_candidate_entry *entry,
                    sv_veil *veil, sv_error *err)
{
    const sv_candidate_entry *source =
        entry->from ? sv_candidate_find(candidate, entry->from) : NULL;
    bool hidden = sv_veil_hides_entry(veil, entry);
    cJSON *json = sv_json_append_object(page->files);
    sv_candidate_entry_describe(entry, json);
    add_side(json, "before", &(source ?: entry)->before);
    add_side(json, "after", &entry->after);
    cJSON_AddBoolToObject(json, "hidden", hidden);
    if (hidden)
        return add_patch(page, &(sv_diff_file){.entry = entry, .patch = ""}, err);
    return sv_diff_entry(candidate, entry, add_patch, page, err);
}

static bool is_wanted(const sv_candidate_entry *entry, const sv_strings *paths)
{
    bool wanted = !paths->count;
    for (size_t i = 0; i < paths->count && !wanted; i++)
        wanted = sv_path_beneath(entry->path, paths->items[i]) != NULL;
    return wanted && !entry->implied;
}

static int read_options(const sv_http_call *call, pager *page, sv_strings *paths, sv_error *err)
{
    if (sv_http_query_choice(call, "hunks", "false", "true", &page->hunks, err) < 0 ||
        sv_http_query_number(call, "lineOffset", 0, INT32_MAX, &page->line_offset, err) < 0 ||
        sv_http_query_number(call, "lineLimit", 1, MAX_LINES, &page->line_limit, err) < 0 ||
        sv_http_query_paths(call, paths, err) < 0)
        return -1;
    for (size_t i = 0; i < paths->count; i++)
        if (sv_http_check_path(paths->items[i], err) < 0)
            return -1;
    return 0;
}

int sv_http_diff(sv_http_call *call, sv_error *err)
{
    SV_AUTO(sv_strings) paths = {0};
    SV_AUTO(sv_veil) veil = {0};
    SV_AUTO(sv_pending) pending = {0};
    const sv_candidate *candidate = &pending.candidate;
    pager page = {.hunks = true, .line_limit = DEFAULT_LINES};
    sv_http_page range;
    if (sv_http_query_page(call, &range, err) < 0 || read_options(call, &page, &paths, err) < 0 ||
        sv_http_open(call, SV_HTTP_ABSENT_FAILS, err) < 0 ||
        sv_http_load_veil(call, &veil, err) < 0 ||
        sv_pending_read(&call->gate, NULL, &pending, err) < 0 ||
        sv_http_check_candidate(sv_http_query(call, "candidate"), candidate, err) < 0)
        return -1;
    sv_hash_text hash = sv_hash_format(&candidate->hash);
    call->answer = cJSON_CreateObject();
    sv_json_add_text(call->answer, "candidate", candidate->count ? hash.text : NULL);
    cJSON_AddNumberToObject(call->answer, "journalSeq", (double)candidate->seq);
    page.files = cJSON_AddArrayToObject(call->answer, "files");
    uint64_t total = 0;
    uint64_t shown = 0;
    for (size_t i = 0; i < candidate->count; i++) {
        const sv_candidate_entry *entry = &candidate->entries[i];
        if (!is_wanted(entry, &paths) || total++ < range.offset || shown == range.limit ||
            page.bytes > PAGE_BYTES)
            continue;
        if (add_file(&page, candidate, entry, &veil, err) < 0)
            return -1;
        shown++;
    }
    sv_http_describe_page(call->answer, range.offset + shown, total);
    return 0;
}
