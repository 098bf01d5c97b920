/* libgit2 finds the hunks and encodes binary contents. The headers are written here, because a
 * patch between two buffers knows nothing of modes, renames or absent files. */
#include "gate/diff.h"

#include <string.h>

#include "gate/repository.h"
#include "journal/sizes.h"
#include "lib/path.h"
#include "lib/text.h"

#define MAX_READABLE_FILE (64U << 20)
#define SHORT_ID 7

typedef struct {
    const char *path;
    unsigned mode; /* as git has it; 0 for no file */
    sv_buf data;
} half;

typedef struct {
    sv_diff_style style;
    bool unread; /* too large to show, so the halves have no data */
    sv_buf text;
    sv_diff_file file;
} writer;

static void half_free(half *side)
{
    sv_buf_free(&side->data);
}

static unsigned git_mode(mode_t mode)
{
    if (S_ISREG(mode))
        return mode & S_IXUSR ? GIT_FILEMODE_BLOB_EXECUTABLE : GIT_FILEMODE_BLOB;
    return S_ISLNK(mode) ? GIT_FILEMODE_LINK : 0;
}

static bool is_plain(unsigned char c)
{
    return c >= ' ' && c < 0x7f && c != '"' && c != '\\';
}

static void add_name(sv_buf *out, const char *prefix, const char *path)
{
    const unsigned char *bytes = (const unsigned char *)path;
    size_t plain = 0;
    while (is_plain(bytes[plain]))
        plain++;
    if (!bytes[plain]) {
        sv_buf_printf(out, "%s%s", prefix, path);
        return;
    }
    sv_buf_printf(out, "\"%s", prefix);
    for (; *bytes; bytes++) {
        static const char named[] = "\t\n\"\\";
        const char *at = strchr(named, *bytes);
        if (at)
            sv_buf_printf(out, "\\%c", "tn\"\\"[at - named]);
        else
            sv_buf_printf(out, is_plain(*bytes) ? "%c" : "\\%03o", *bytes);
    }
    sv_buf_add_char(out, '"');
}

static void add_label(sv_buf *out, const char *lead, const char *prefix, const half *side)
{
    sv_buf_add_text(out, lead);
    if (side->mode)
        add_name(out, prefix, side->path);
    else
        sv_buf_add_text(out, "/dev/null");
}

static void add_header(sv_buf *out, const half *old, const half *new)
{
    sv_buf_add_text(out, "diff --git ");
    add_name(out, "a/", old->path);
    sv_buf_add_char(out, ' ');
    add_name(out, "b/", new->path);
    if (!old->mode)
        sv_buf_printf(out, "\nnew file mode %o", new->mode);
    else if (!new->mode)
        sv_buf_printf(out, "\ndeleted file mode %o", old->mode);
    else if (old->mode != new->mode)
        sv_buf_printf(out, "\nold mode %o\nnew mode %o", old->mode, new->mode);
    if (strcmp(old->path, new->path) != 0) {
        add_label(out, "\nrename from ", "", old);
        add_label(out, "\nrename to ", "", new);
    }
    sv_buf_add_char(out, '\n');
}

static void add_id(sv_buf *out, const half *side, int digits)
{
    git_oid id = {0};
    if (side->mode)
        (void)git_odb_hash(&id, sv_buf_text(&side->data), side->data.size, GIT_OBJECT_BLOB);
    sv_buf_printf(out, "%.*s", digits, git_oid_tostr_s(&id));
}

/* git applies a binary patch only when it has both ids in full. */
static void add_index(sv_buf *out, const half *old, const half *new, int digits)
{
    sv_buf_add_text(out, "index ");
    add_id(out, old, digits);
    sv_buf_add_text(out, "..");
    add_id(out, new, digits);
    if (old->mode == new->mode)
        sv_buf_printf(out, " %o", new->mode);
    sv_buf_add_char(out, '\n');
}

static int add_line(SV_UNUSED const git_diff_delta *delta, SV_UNUSED const git_diff_hunk *hunk,
                    const git_diff_line *line, void *context)
{
    writer *write = context;
    if (line->origin == GIT_DIFF_LINE_FILE_HDR)
        return 0;
    write->file.added += line->origin == GIT_DIFF_LINE_ADDITION;
    write->file.removed += line->origin == GIT_DIFF_LINE_DELETION;
    if (strchr(" +-", line->origin))
        sv_buf_add_char(&write->text, line->origin);
    sv_buf_add(&write->text, line->content, line->content_len);
    return 0;
}

static int add_body(writer *write, const half *old, const half *new, bool binary, sv_error *err)
{
    git_diff_options options;
    (void)git_diff_options_init(&options, GIT_DIFF_OPTIONS_VERSION);
    options.flags = binary ? GIT_DIFF_FORCE_BINARY | GIT_DIFF_SHOW_BINARY
                           : GIT_DIFF_FORCE_TEXT | GIT_DIFF_INDENT_HEURISTIC;
    git_patch *patch = NULL;
    int result = git_patch_from_buffers(&patch, sv_buf_text(&old->data), old->data.size, NULL,
                                        sv_buf_text(&new->data), new->data.size, NULL, &options);
    if (result == 0)
        result = git_patch_print(patch, add_line, write);
    git_patch_free(patch);
    return result < 0 ? sv_git_error(err, "compare the versions of", new->path) : 0;
}

static void add_file_line(sv_buf *out, const char *lead, const char *prefix, const half *side)
{
    add_label(out, lead, prefix, side);
    /* The tab tells patch(1) where a name with a space ends. */
    sv_buf_add_text(out, side->mode && strchr(side->path, ' ') ? "\t\n" : "\n");
}

static int add_patch(writer *write, const half *old, const half *new, bool same, sv_error *err)
{
    sv_buf *out = &write->text;
    if (old->mode == new->mode && (!old->mode || (same && strcmp(old->path, new->path) == 0)))
        return 0;
    add_header(out, old, new);
    if (same)
        return 0;
    bool binary = write->unread || sv_buf_is_binary(&old->data) || sv_buf_is_binary(&new->data);
    write->file.binary |= binary;
    if (binary && write->style == SV_DIFF_READABLE) {
        add_label(out, "Binary files ", "a/", old);
        add_label(out, " and ", "b/", new);
        sv_buf_add_text(out, " differ\n");
        return 0;
    }
    add_index(out, old, new, binary ? GIT_OID_HEXSZ : SHORT_ID);
    if (!old->data.size && !new->data.size)
        return 0;
    if (!binary) {
        add_file_line(out, "--- ", "a/", old);
        add_file_line(out, "+++ ", "b/", new);
    }
    return add_body(write, old, new, binary, err);
}

static int compare_entry(const void *path, const void *entry)
{
    return sv_path_compare(path, ((const sv_candidate_entry *)entry)->path);
}

static int write_entry(const sv_diff_source *files, const sv_candidate_entry *entry, writer *write,
                       sv_error *err)
{
    const sv_candidate_entry *source =
        entry->from
            ? bsearch(entry->from, files->entries, files->count, sizeof *entry, compare_entry)
            : entry;
    SV_AUTO(half) old = {.path = source->path, .mode = git_mode(source->before.mode)};
    SV_AUTO(half) new = {.path = entry->path, .mode = git_mode(entry->after.mode)};
    bool retyped = old.mode && new.mode && ((old.mode ^ new.mode) & S_IFMT);
    bool same = !retyped && sv_hash_equal(&source->before.hash, &entry->after.hash);
    uint64_t size = SV_MAX(source->before.size, entry->after.size);
    write->unread = write->style == SV_DIFF_READABLE && size > MAX_READABLE_FILE;
    if (!same && !write->unread && size > SV_SIZE_MAX_LOADED) {
        sv_error_set(err, SV_EXIT_NO, "a patch cannot hold a file over %d GiB: %s",
                     (int)(SV_SIZE_MAX_LOADED / SV_GIB), entry->path);
        return sv_error_remedy(err, "name the other paths");
    }
    if (!same && !write->unread &&
        (sv_git_start(err) < 0 || files->read(files->context, source, false, &old.data, err) < 0 ||
         files->read(files->context, entry, true, &new.data, err) < 0))
        return -1;
    if (!retyped)
        return add_patch(write, &old, &new, same, err);
    const half absent = {.path = entry->path};
    if (add_patch(write, &old, &absent, false, err) < 0)
        return -1;
    return add_patch(write, &absent, &new, false, err);
}

static bool has_contents(const sv_candidate_entry *entry)
{
    return git_mode(entry->before.mode) || git_mode(entry->after.mode);
}

static int visit_entry(const sv_diff_source *source, const sv_candidate_entry *entry,
                       sv_diff_style style, sv_diff_visit visit, void *context, sv_error *err)
{
    writer write = {.style = style, .file.entry = entry};
    int result = has_contents(entry) ? write_entry(source, entry, &write, err) : 0;
    write.file.patch = sv_buf_text(&write.text);
    write.file.patch_size = write.text.size;
    if (result == 0)
        result = visit(context, &write.file, err);
    sv_buf_free(&write.text);
    return result;
}

int sv_diff_source_each(const sv_diff_source *source, sv_diff_style style, sv_diff_visit visit,
                        void *context, sv_error *err)
{
    int result = 0;
    for (size_t i = 0; i < source->count && result == 0; i++) {
        const sv_candidate_entry *entry = &source->entries[i];
        if (!entry->implied && has_contents(entry))
            result = visit_entry(source, entry, style, visit, context, err);
    }
    return result;
}

typedef struct {
    cJSON *files;
    bool stat_only;
    size_t added;
    size_t removed;
} json_totals;

static int describe_file(void *context, const sv_diff_file *file, SV_UNUSED sv_error *err)
{
    json_totals *totals = context;
    cJSON *object = sv_json_append_object(totals->files);
    sv_candidate_entry_describe(file->entry, object);
    cJSON_AddNumberToObject(object, "added", (double)file->added);
    cJSON_AddNumberToObject(object, "removed", (double)file->removed);
    cJSON_AddBoolToObject(object, "binary", file->binary);
    totals->added += file->added;
    totals->removed += file->removed;
    if (!totals->stat_only)
        sv_json_add_exact(object, "patch", file->patch, file->patch_size);
    return 0;
}

int sv_diff_source_describe(const sv_diff_source *source, bool stat_only, cJSON *document,
                            sv_error *err)
{
    json_totals totals = {.files = cJSON_AddArrayToObject(document, "files"),
                          .stat_only = stat_only};
    if (sv_diff_source_each(source, stat_only ? SV_DIFF_READABLE : SV_DIFF_APPLICABLE,
                            describe_file, &totals, err) < 0)
        return -1;
    cJSON_AddNumberToObject(document, "added", (double)totals.added);
    cJSON_AddNumberToObject(document, "removed", (double)totals.removed);
    return 0;
}

static int read_candidate(const void *candidate, const sv_candidate_entry *entry, bool after,
                          sv_buf *out, sv_error *err)
{
    return after ? sv_candidate_read_after(candidate, entry, out, err)
                 : sv_candidate_read_before(candidate, entry, out, err);
}

static sv_diff_source source_of(const sv_candidate *candidate)
{
    return (sv_diff_source){candidate->entries, candidate->count, read_candidate, candidate};
}

int sv_diff_each(const sv_candidate *candidate, sv_diff_style style, sv_diff_visit visit,
                 void *context, sv_error *err)
{
    sv_diff_source source = source_of(candidate);
    return sv_diff_source_each(&source, style, visit, context, err);
}

int sv_diff_entry(const sv_candidate *candidate, const sv_candidate_entry *entry,
                  sv_diff_visit visit, void *context, sv_error *err)
{
    sv_diff_source source = source_of(candidate);
    return visit_entry(&source, entry, SV_DIFF_READABLE, visit, context, err);
}

int sv_diff_json(const sv_candidate *candidate, bool stat_only, cJSON **json, sv_error *err)
{
    sv_diff_source source = source_of(candidate);
    SV_AUTO_JSON cJSON *document = cJSON_CreateObject();
    sv_json_add_text(document, "candidate", sv_hash_format(&candidate->hash).text);
    if (sv_diff_source_describe(&source, stat_only, document, err) < 0)
        return -1;
    *json = SV_STEAL(document);
    return 0;
}
