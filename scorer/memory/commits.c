/* An index of git's log.
 *
 * Each use walks back from HEAD through the index, and asks libgit2 only for commits that it
 * lacks, so a pull, a rebase or another branch costs what is new and leaves nothing stale.
 * Messages are cheap, and are read at once. Imprints are dear, and are added newest first for as
 * long as the caller can wait. The file is a header, then each commit's fields with a NUL after
 * each; it is replaced whole, and one that does not parse is made anew.
 */
#include <inttypes.h>
#include <string.h>

#include "lib/clock.h"
#include "lib/file.h"
#include "lib/path.h"
#include "scorer/memory/repository.h"
#include "scorer/memory/work.h"

#define INDEX_DIR "cache"
#define INDEX_HEADER "sentvibe commits 1"
#define INDEX_LIMIT (128U << 20)
#define MAX_SUBJECT_BYTES 200
#define MAX_BODY_BYTES 400
#define MAX_MARKS 24
#define REVERT_PHRASE "This reverts commit "

enum {
    ID,
    PARENT,
    MERGED,
    REVERTS,
    SECONDS,
    SUBJECT,
    BODY,
    LINE_COUNT, /* empty until the commit has its imprint */
    LINES,
    PATHS,
    SYMBOLS,
    FIELDS
};

typedef struct {
    const char *fields[FIELDS];
    const char *reverted_by;
    bool reached;
} record;

typedef struct {
    const char *path;
    size_t depth;
    int first_ms; /* for imprints, when there is no index yet */
    int later_ms;
} index_kind;

static const index_kind recent_kinds[] = {
    [SV_COMMITS_QUICK] = {INDEX_DIR "/commits", 2000, 250, 5},
    [SV_COMMITS_THOROUGH] = {INDEX_DIR "/commits", 2000, 3000, 3000},
};
static const index_kind messages_kind = {INDEX_DIR "/messages", 100000, 0, 0};

typedef struct {
    const sv_log_source *source;
    sv_strings *owned; /* keeps the fields */
    sv_table records;
    record **walk;
    size_t count;
    bool changed;
} commit_index;

static void commit_index_free(commit_index *self)
{
    size_t cursor = 0;
    for (record *item; (item = sv_table_next(&self->records, &cursor));)
        free(item);
    sv_table_free(&self->records);
    free(self->walk);
}

static bool has_id(const void *item, const void *id)
{
    return strcmp(((const record *)item)->fields[ID], id) == 0;
}

static record *find(const commit_index *self, const char *id)
{
    return sv_table_find(&self->records, sv_table_hash_text(0, id), has_id, id);
}

static record *insert(commit_index *self, const record *model)
{
    record *item = sv_alloc(sizeof *item);
    *item = *model;
    sv_table_insert(&self->records, sv_table_hash_text(0, item->fields[ID]), item);
    return item;
}

/* Paths are relative to the project, so an index holds for one place in the repository. */
static char *header_of(const commit_index *self)
{
    return sv_format(INDEX_HEADER " %s", self->source->prefix);
}

static void load(commit_index *self, int state, const char *path)
{
    SV_AUTO(sv_buf) file = {0};
    SV_AUTO_FREE char *header = header_of(self);
    if (sv_file_read(state, path, INDEX_LIMIT, &file) < 0 ||
        strcmp(sv_buf_text(&file), header) != 0)
        return;
    size_t size = file.size;
    const char *data = sv_strings_take(self->owned, sv_buf_steal(&file));
    record item = {0};
    size_t field = 0;
    for (size_t at = strlen(header) + 1, end; at < size; at = end + 1) {
        end = at + strlen(data + at);
        item.fields[field++] = data + at;
        if (field == FIELDS && end < size)
            insert(self, &item);
        field %= FIELDS;
    }
}

/* The index is only a cache, so failing to keep it is no error. */
static void save(const commit_index *self, int state, const char *path)
{
    SV_AUTO(sv_buf) file = {0};
    SV_AUTO_FREE char *header = header_of(self);
    sv_buf_add(&file, header, strlen(header) + 1);
    for (size_t i = 0; i < self->count; i++)
        for (size_t field = 0; field < FIELDS; field++)
            sv_buf_add(&file, self->walk[i]->fields[field],
                       strlen(self->walk[i]->fields[field]) + 1);
    if (sv_path_make_dirs(state, INDEX_DIR, 0700) >= 0)
        (void)sv_file_replace(state, path, file.data, file.size, 0600, SV_FILE_ATOMIC);
}

static const char *keep_start(const commit_index *self, const char *text, size_t limit)
{
    size_t size = text ? sv_text_char_start(text, strnlen(text, limit)) : 0;
    return size ? sv_strings_take(self->owned, sv_memdup(text, size)) : "";
}

static record *read_commit(commit_index *self, const char *id)
{
    git_commit *commit = sv_log_source_find(self->source, id);
    if (!commit)
        return NULL;
    record item = {0};
    for (size_t field = 0; field < FIELDS; field++)
        item.fields[field] = "";
    item.fields[ID] = sv_strings_take(self->owned, sv_strdup(id));
    for (unsigned i = 0; i < SV_MIN(git_commit_parentcount(commit), 2); i++)
        item.fields[PARENT + i] = sv_strings_take(
            self->owned, sv_strdup(git_oid_tostr_s(git_commit_parent_id(commit, i))));
    const char *body = git_commit_body(commit);
    const char *phrase = body ? strstr(body, REVERT_PHRASE) : NULL;
    if (phrase)
        item.fields[REVERTS] = keep_start(self, phrase + strlen(REVERT_PHRASE), GIT_OID_HEXSZ);
    item.fields[SECONDS] =
        sv_strings_take(self->owned, sv_format("%" PRId64, (int64_t)git_commit_time(commit)));
    item.fields[SUBJECT] = keep_start(self, git_commit_summary(commit), MAX_SUBJECT_BYTES);
    item.fields[BODY] = keep_start(self, body, MAX_BODY_BYTES);
    git_commit_free(commit);
    self->changed = true;
    return insert(self, &item);
}

/* A shallow clone lacks its oldest commits' parents. */
static void reach(commit_index *self, const char *id)
{
    record *item = *id ? find(self, id) ?: read_commit(self, id) : NULL;
    if (item && !item->reached) {
        item->reached = true;
        *SV_APPEND(self->walk, self->count) = item;
    }
}

static void walk(commit_index *self, size_t depth)
{
    reach(self, self->source->head);
    for (size_t i = 0; i < self->count && self->count < depth; i++) {
        reach(self, self->walk[i]->fields[PARENT]);
        reach(self, self->walk[i]->fields[MERGED]);
    }
    /* Newest first, so a revert that was itself reverted is known by then. */
    for (size_t i = 0; i < self->count; i++) {
        const record *item = self->walk[i];
        record *undone = *item->fields[REVERTS] ? find(self, item->fields[REVERTS]) : NULL;
        if (undone && !item->reverted_by)
            undone->reverted_by = item->fields[ID];
    }
}

static void add_imprints(commit_index *self, int budget_ms)
{
    int64_t deadline = sv_time_monotonic_ms() + budget_ms;
    for (size_t i = 0; i < self->count && budget_ms; i++) {
        const char **fields = self->walk[i]->fields;
        if (*fields[LINE_COUNT])
            continue;
        SV_AUTO(sv_imprint) imprint = {0};
        sv_log_source_imprint(self->source, fields[ID], &imprint);
        fields[LINE_COUNT] = sv_strings_take(self->owned, sv_format("%zu", imprint.lines.count));
        fields[LINES] = sv_strings_take(self->owned, sv_sample_take(&imprint.lines, MAX_MARKS));
        fields[PATHS] = sv_strings_take(self->owned, sv_buf_steal(&imprint.paths));
        fields[SYMBOLS] = sv_strings_take(self->owned, sv_buf_steal(&imprint.symbols));
        self->changed = true;
        if (sv_time_monotonic_ms() >= deadline)
            break;
    }
}

static void refresh(commit_index *self, int state, const index_kind *kind)
{
    load(self, state, kind->path);
    int budget_ms = self->records.count ? kind->later_ms : kind->first_ms;
    walk(self, kind->depth);
    add_imprints(self, budget_ms);
    if (self->changed)
        save(self, state, kind->path);
}

static void add_work(sv_works *works, const sv_log_source *source, const record *item)
{
    const char *const *fields = item->fields;
    /* It lies elsewhere in a repository that holds more than the project. */
    if (*source->prefix && *fields[LINE_COUNT] && !*fields[PATHS])
        return;
    sv_work *work = sv_works_append(works, SV_WORK_COMMIT);
    work->id = fields[ID];
    work->seconds = strtoll(fields[SECONDS], NULL, 10);
    work->title = fields[SUBJECT];
    work->detail = fields[BODY];
    work->paths = fields[PATHS];
    work->symbols = fields[SYMBOLS];
    work->lines = fields[LINES];
    work->line_count = strtoul(fields[LINE_COUNT], NULL, 10);
    work->reverted_by = item->reverted_by ?: "";
}

void sv_works_add_commits(sv_works *works, const char *project_path, int project_state,
                          sv_commits_effort effort)
{
    SV_AUTO(sv_log_source) source = {0};
    if (!sv_log_source_open(&source, project_path))
        return;
    SV_AUTO(commit_index) recent = {.source = &source, .owned = &works->owned};
    refresh(&recent, project_state, &recent_kinds[effort]);
    for (size_t i = 0; i < recent.count; i++)
        add_work(works, &source, recent.walk[i]);
    if (effort == SV_COMMITS_QUICK || recent.count < recent_kinds[effort].depth)
        return;

    /* Both walks begin alike. */
    SV_AUTO(commit_index) all = {.source = &source, .owned = &works->owned};
    refresh(&all, project_state, &messages_kind);
    for (size_t i = recent.count; i < all.count; i++)
        add_work(works, &source, all.walk[i]);
}
