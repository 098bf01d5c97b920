#include "gate/concerns.h"

#include <string.h>

#include "gate/notes.h"
#include "gate/repository.h"
#include "gate/session/veil.h"
#include "gate/undo/indexed.h"
#include "gate/undo/loss.h"
#include "lib/clock.h"
#include "lib/path.h"
#include "lib/text.h"
#include "scorer/memory/lineage.h"

#define MAX_QUOTED_LINES 5
#define MAX_QUOTED_BYTES 80
#define MAX_NAMED_HOLDS 10
#define SMALL_CHANGE_FILES 32
#define SMALL_CHANGE_BYTES (128U << 10)

static void add(sv_concerns *concerns, sv_concern concern, char *message)
{
    sv_strings_take(&concerns->messages, message);
    concern.message = message;
    *SV_APPEND(concerns->items, concerns->count) = concern;
}

static bool pending_before(const sv_candidate *candidate, uint64_t seq)
{
    for (size_t i = 0; i < candidate->count; i++) {
        uint64_t changed = candidate->entries[i].change->seq;
        if ((changed && changed <= seq) ||
            sv_map_find(&candidate->notes->carried, candidate->entries[i].path))
            return true;
    }
    return false;
}

static void check_branch(const sv_candidate *candidate, sv_concerns *concerns)
{
    const sv_notes *notes = candidate->notes;
    const sv_concern concern = {.kind = SV_CONCERN_BRANCH};
    SV_AUTO_FREE char *view = sv_git_view_branch(candidate->sandbox, candidate->journal);
    if (!notes->branch)
        return;
    if (view && strcmp(view, notes->branch) != 0)
        add(concerns, concern,
            sv_format("the sandbox is on %s, but the real tree is on %s", view, notes->branch));
    else if (notes->start_branch && strcmp(notes->start_branch, notes->branch) != 0 &&
             pending_before(candidate, notes->before_branch))
        add(concerns, concern,
            sv_format("the real tree went from %s to %s while this change was pending",
                      notes->start_branch, notes->branch));
}

/* A rejection that comes while the candidate is being scored counts too: it unbinds the verdict. */
static int check_holds(const sv_candidate *candidate, sv_concerns *concerns, sv_error *err)
{
    SV_AUTO(sv_holds) later = {0};
    if (sv_notes_read_later_holds(candidate->journal, &later, err) < 0)
        return -1;
    sv_concern concern = {.kind = SV_CONCERN_HELD_BY_PERSON};
    const sv_holds *known = &candidate->notes->holds;
    size_t held = 0;
    size_t refused = 0;
    for (size_t i = 0; i < candidate->count; i++) {
        concern.path = candidate->entries[i].path;
        const char *why = sv_hold_set_find(&later.refusals, concern.path)
                              ?: sv_hold_set_find(&known->refusals, concern.path);
        refused += why != NULL;
        why = why ?: sv_hold_set_find(&later.requests, concern.path) ?: sv_hold_set_find(&known->requests, concern.path);
        if (why && ++held <= MAX_NAMED_HOLDS)
            add(concerns, concern, sv_strdup(why));
    }
    concern.path = NULL;
    if (held > MAX_NAMED_HOLDS)
        add(concerns, concern,
            sv_format("%s %zu paths in all",
                      refused == held ? "a person has refused changes to"
                                      : "a person has to approve",
                      held));
    return 0;
}

/* A hold follows a rename, but no record ties a copy to its source. */
static void check_moved_request(const sv_candidate *candidate, sv_concerns *concerns)
{
    const sv_hold_set *requests = &candidate->notes->holds.requests;
    const char *gone = NULL;
    size_t at = 0;
    while ((gone = sv_hold_set_next(requests, &at)) && sv_candidate_find(candidate, gone))
        continue;
    for (size_t i = 0; gone && !candidate->paths.count && i < candidate->count; i++) {
        const sv_candidate_entry *entry = &candidate->entries[i];
        if (S_ISREG(entry->after.mode) && !entry->before.mode &&
            !sv_hold_set_find(requests, entry->path)) {
            add(concerns, (sv_concern){.kind = SV_CONCERN_HELD_BY_PERSON, .path = entry->path},
                sv_format("the agent asked for review of %s, and may have moved that work here",
                          gone));
            return;
        }
    }
}

/* Returns the line at *at, without its end, and steps over it; NULL after the last. */
static char *next_line(const sv_buf *text, size_t *at)
{
    if (*at >= text->size)
        return NULL;
    const char *start = text->data + *at;
    const char *end = memchr(start, '\n', text->size - *at);
    size_t size = end ? (size_t)(end - start) : text->size - *at;
    *at += size + 1;
    return sv_memdup(start, size - (size && start[size - 1] == '\r'));
}

typedef struct {
    sv_buf text;
    sv_map counts; /* of its lines */
} version;

static void version_free(version *file)
{
    sv_buf_free(&file->text);
    sv_map_free(&file->counts);
}

static void count_lines(version *file)
{
    size_t at = 0;
    for (char *line; (line = next_line(&file->text, &at)); free(line))
        sv_map_insert(&file->counts, line)->count++;
}

static size_t count_of(const version *file, const char *line)
{
    const sv_map_entry *entry = sv_map_find(&file->counts, line);
    return entry ? entry->count : 0;
}

/* Quotes the lines of `subject` that it has more often than `fewer`, and that `earlier` has more
 * often than `later`. Returns the number of the first, or 0. */
static int quote_lines(const version *subject, const version *fewer, const version *earlier,
                       const version *later, sv_buf *out)
{
    int first = 0;
    int number = 1;
    int quoted = 0;
    size_t at = 0;
    for (char *line; (line = next_line(&subject->text, &at)); free(line), number++) {
        if (!line[strspn(line, " \t")] || count_of(subject, line) <= count_of(fewer, line) ||
            count_of(earlier, line) <= count_of(later, line))
            continue;
        if (++quoted <= MAX_QUOTED_LINES)
            sv_buf_printf(out, "%s\"%.*s\"", first ? ", " : "", MAX_QUOTED_BYTES, line);
        first = first ? first : number;
    }
    if (quoted > MAX_QUOTED_LINES)
        sv_buf_printf(out, " and %d more", quoted - MAX_QUOTED_LINES);
    return first;
}

/* Points the concern at the first line that the change undoes, if any, and says how in `effect`. */
static void find_undone(version *indexed, version *real, version *after, bool sure,
                        sv_concern *concern, sv_buf *effect)
{
    count_lines(indexed);
    count_lines(real);
    count_lines(after);
    SV_AUTO(sv_buf) lines = {0};
    concern->line = quote_lines(real, after, real, sure ? indexed : &(version){0}, &lines);
    concern->before = concern->line != 0;
    const char *verb = sure ? "takes out their" : "takes out what may be their";
    if (!concern->line) {
        concern->line = quote_lines(after, real, indexed, real, &lines);
        verb = "puts back their deleted";
    }
    sv_buf_printf(effect, "%s lines: %s", verb, sv_buf_text(&lines));
}

/* A view with a .git of its own takes what a person has committed since for uncommitted work. */
static bool postdates_view_index(const sv_candidate *candidate, const sv_change *change)
{
    struct stat st;
    sv_change index;
    return sv_changes_find(candidate->journal, ".git/index", &index) && index.base.mode &&
           sv_time_compare(change->base.ctime, index.base.ctime) > 0 &&
           !sv_notes_was_landed(candidate->notes, change) &&
           sv_path_stat(candidate->sandbox->project->fd, ".git/index", &st) == 0 &&
           sv_time_compare(st.st_ctim, index.base.ctime) > 0;
}

/* A file that a person edited while the view was mounted, before the agent wrote it, may have been
 * written from an earlier read. And `git checkout .` or `git clean` takes along a person's
 * uncommitted work, whenever it was done. The person's lines are those that differ from git's
 * index or, after an edit, from the last commit before the mount, so that later commits hide none.
 * Without an index, or a reflog to find that commit by, any line may be theirs. */
static int check_stale(const sv_candidate *candidate, const sv_candidate_entry *entry,
                       sv_real_index *index, sv_veil *veil, sv_concerns *concerns, sv_error *err)
{
    int64_t mounted = sv_notes_edited_since(candidate->notes, entry->change);
    bool edited = mounted != 0;
    bool by_git = sv_notes_git_removed(candidate->notes, entry->change);
    sv_concern concern = {.kind = SV_CONCERN_STALE_WRITE, .path = entry->path};
    if (!edited && !by_git)
        return 0;
    if (by_git && postdates_view_index(candidate, entry->change)) {
        add(concerns, concern,
            sv_strdup("git ran over a person's version of this file, which is "
                      "newer than the sandbox's .git"));
        return 0;
    }
    if (sv_real_index_open(index, err) < 0)
        return -1;
    SV_AUTO(version) indexed = {0};
    bool known = sv_real_index_read(index, entry->path, &indexed.text);
    bool sure = known &&
                (!edited || sv_real_index_read_earlier(index, entry->path, mounted, &indexed.text));
    sv_hash kept = sv_hash_bytes(sv_buf_text(&indexed.text), indexed.text.size);
    if (sure && sv_hash_equal(&kept, &entry->before.hash))
        return 0;
    /* Without a repository git has nothing to go back to, and only applies patches. */
    if (!edited && !index->repository && !candidate->notes->branch)
        return 0;

    const char *cause = edited ? "a person edited this file while the agent was at work"
                               : "git ran over what a person had not committed";
    /* The agent reads this, so a hidden file's lines are neither quoted nor compared. */
    if ((!sure && !entry->after.mode) || sv_veil_hides_entry(veil, entry) ||
        SV_MAX(entry->before.size, entry->after.size) > SV_SCORE_MAX_FILE) {
        add(concerns, concern,
            sv_format("%s, and the change %s what may be the only copy", cause,
                      entry->after.mode ? "replaces" : "deletes"));
        return 0;
    }
    SV_AUTO(version) real = {0};
    SV_AUTO(version) after = {0};
    SV_AUTO(sv_buf) effect = {0};
    if (sv_candidate_read_before(candidate, entry, &real.text, err) < 0 ||
        sv_candidate_read_after(candidate, entry, &after.text, err) < 0)
        return -1;
    find_undone(&indexed, &real, &after, sure, &concern, &effect);
    if (concern.line)
        add(concerns, concern, sv_format("%s, and the change %s", cause, sv_buf_text(&effect)));
    return 0;
}

/* A deleted file that is implied is the old name of a rename. */
static bool loses_contents(const sv_candidate_entry *entry)
{
    return S_ISREG(entry->before.mode) &&
           (entry->kind == SV_KIND_MODIFIED || (entry->kind == SV_KIND_DELETED && !entry->implied));
}

/* What the search for a person's only copies keeps from one file to the next. */
typedef struct {
    const sv_candidate *candidate;
    sv_real_index *index;
    sv_lineage lineage;
    sv_map remaining; /* the hashes of the files that the change leaves behind it */
    sv_map renamed;   /* for an old name, the index of the entry with the new one */
    size_t found;
} copies;

static void copies_free(copies *self)
{
    sv_lineage_free(&self->lineage);
    sv_map_free(&self->remaining);
    sv_map_free(&self->renamed);
}

/* Sets *lost to whether little remains of the words that the real file has beyond `kept`. */
static int measure_loss(const copies *self, const sv_candidate_entry *entry, const sv_buf *kept,
                        bool *lost, sv_error *err)
{
    const sv_map_entry *moved = sv_map_find(&self->renamed, entry->path);
    const sv_candidate_entry *heir = moved ? &self->candidate->entries[moved->count] : entry;
    bool remains = S_ISREG(heir->after.mode);
    if (SV_MAX(entry->before.size, heir->after.size) > SV_SCORE_MAX_FILE || entry->unreadable) {
        *lost = !remains || heir->after.size < entry->before.size / 2;
        return 0;
    }
    SV_AUTO(sv_buf) real = {0};
    SV_AUTO(sv_buf) after = {0};
    if (sv_candidate_read_before(self->candidate, entry, &real, err) < 0 ||
        (remains && sv_candidate_read_after(self->candidate, heir, &after, err) < 0))
        return -1;
    *lost = kept ? sv_loss_is_grave(kept, &real, &after) : sv_loss_is_possible(&real, &after);
    return 0;
}

/* Deleting or wiping work that git does not hold, and that no promotion put there. The cheap
 * questions come first, so that a small edit opens no index and a large one reads no clean file. */
static int find_only_copy(copies *self, const sv_candidate_entry *entry, bool *lost, sv_error *err)
{
    bool small =
        self->candidate->count <= SMALL_CHANGE_FILES && entry->before.size <= SMALL_CHANGE_BYTES;
    *lost = S_ISREG(entry->before.mode) && entry->before.size && !entry->conflict &&
            !sv_map_find(&self->remaining, sv_hash_format(&entry->before.hash).text);
    if (*lost && S_ISREG(entry->after.mode) && !self->index->opened && small &&
        measure_loss(self, entry, NULL, lost, err) < 0)
        return -1;
    if (*lost && sv_real_index_open(self->index, err) < 0)
        return -1;
    *lost = *lost && sv_real_index_keeps_project(self->index) &&
            !sv_real_index_is_current(self->index, entry->path);
    if (!*lost)
        return 0;
    SV_AUTO(sv_buf) kept = {0};
    bool known = sv_real_index_read(self->index, entry->path, &kept);
    sv_hash staged = sv_hash_bytes(sv_buf_text(&kept), kept.size);
    *lost = !sv_lineage_traces(&self->lineage, self->index->project->state_fd, entry->path,
                               &entry->before.hash, known ? &staged : NULL);
    return *lost ? measure_loss(self, entry, &kept, lost, err) : 0;
}

static int check_only_copy(copies *self, const sv_candidate_entry *entry, sv_concerns *concerns,
                           sv_error *err)
{
    bool lost = false;
    if (find_only_copy(self, entry, &lost, err) < 0)
        return -1;
    if (lost && ++self->found <= MAX_NAMED_HOLDS)
        add(concerns, (sv_concern){.kind = SV_CONCERN_STALE_WRITE, .path = entry->path},
            sv_format("the change %s what a person has not committed, which may be the only copy",
                      entry->after.mode ? "wipes most of" : "deletes"));
    return 0;
}

static int check_contents(const sv_candidate *candidate, sv_concerns *concerns, sv_error *err)
{
    SV_AUTO(sv_real_index) index = {.project = candidate->sandbox->project};
    SV_AUTO(copies) only = {.candidate = candidate, .index = &index};
    SV_AUTO(sv_veil) veil = {.sandbox = candidate->sandbox};
    if (sv_veil_load(&veil, err) < 0)
        return -1;
    for (size_t i = 0; i < candidate->count; i++)
        if (S_ISREG(candidate->entries[i].after.mode))
            sv_map_insert(&only.remaining, sv_hash_format(&candidate->entries[i].after.hash).text);
    for (size_t i = 0; i < candidate->count; i++)
        if (candidate->entries[i].from)
            sv_map_insert(&only.renamed, candidate->entries[i].from)->count = i;
    for (size_t i = 0; i < candidate->count; i++) {
        const sv_candidate_entry *entry = &candidate->entries[i];
        size_t known = concerns->count;
        if ((loses_contents(entry) &&
             check_stale(candidate, entry, &index, &veil, concerns, err) < 0) ||
            (concerns->count == known && check_only_copy(&only, entry, concerns, err) < 0))
            return -1;
    }
    if (only.found > MAX_NAMED_HOLDS)
        add(concerns, (sv_concern){.kind = SV_CONCERN_STALE_WRITE},
            sv_format("the change takes out uncommitted work in %zu files in all", only.found));
    return 0;
}

int sv_concerns_find(const sv_candidate *candidate, sv_concerns *concerns, sv_error *err)
{
    *concerns = (sv_concerns){0};
    check_branch(candidate, concerns);
    check_moved_request(candidate, concerns);
    return check_holds(candidate, concerns, err) < 0 ? -1
                                                     : check_contents(candidate, concerns, err);
}

void sv_concerns_free(sv_concerns *concerns)
{
    free(concerns->items);
    sv_strings_free(&concerns->messages);
    *concerns = (sv_concerns){0};
}
