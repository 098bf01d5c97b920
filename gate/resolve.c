/* A path is in conflict while its base, the view and the real tree all differ. So a resolution
 * either drops the view's side, or makes the real version the base. After the second, the change
 * looks like any other edit of the person's file, and only the note still tells that it is not. */
#include "gate/resolve.h"

#include <errno.h>
#include <string.h>

#include "gate/cut.h"
#include "gate/ignore.h"
#include "gate/merge.h"
#include "gate/notes.h"
#include "gate/server/control.h"
#include "lib/file.h"
#include "lib/path.h"

typedef struct {
    const sv_candidate *candidate;
    sv_resolve_way way;
    sv_edit *edits;
    size_t count;
    sv_strings owned; /* what the edits point at */
    sv_map dropped;   /* the paths that the edits discard */
    sv_error *err;
} resolver;

static void resolver_free(resolver *self)
{
    free(self->edits);
    sv_map_free(&self->dropped);
    sv_strings_free(&self->owned);
}

static void add_edit(resolver *self, sv_edit edit)
{
    *SV_APPEND(self->edits, self->count) = edit;
}

/* It goes before the edits that it tells of, so that no crash leaves them without it. */
static void add_note(resolver *self, const char *path, const char *conflict)
{
    SV_AUTO_JSON cJSON *note = cJSON_CreateObject();
    sv_json_add_text(note, "way", sv_resolve_way_name(self->way));
    sv_json_add_text(note, "conflict", conflict);
    const char *text = sv_strings_take(&self->owned, sv_json_print(note));
    add_edit(self, (sv_edit){.kind = SV_EDIT_NOTE,
                             .op = SV_OP_RESOLVE,
                             .path = path,
                             .data = text,
                             .size = strlen(text)});
}

/* Makes the real version, as it was cut, the base. A save since then is merged like any other. */
static int add_base(resolver *self, const sv_candidate_entry *entry)
{
    sv_edit edit = {.kind = SV_EDIT_BASE, .path = entry->path, .mode = entry->before.mode};
    if (entry->before.size > SV_MERGE_MAX_FILE) {
        edit.file = sv_strings_take(
            &self->owned, sv_path_join(self->candidate->sandbox->project->path, entry->path));
    } else {
        SV_AUTO(sv_buf) real = {0};
        if (sv_candidate_read_before(self->candidate, entry, &real, self->err) < 0)
            return -1;
        edit.size = real.size;
        edit.data = sv_strings_take(&self->owned, sv_buf_steal(&real));
    }
    add_edit(self, edit);
    return 0;
}

/* The view has never had this real path, and its version of the directory above leaves no room. */
static int displace(void *context, const sv_walk_entry *found)
{
    resolver *self = context;
    sv_stays why;
    if (sv_ignore_check(self->candidate->ignore, found->path, found->st.st_mode, &why, self->err) <
        0)
        return -ECANCELED;
    if (why)
        return SV_WALK_SKIP;
    if (sv_candidate_find(self->candidate, found->path))
        return 0;
    sv_candidate_entry entry = {.path = sv_strings_take(&self->owned, sv_strdup(found->path))};
    int result = sv_merge_read_real(self->candidate, entry.path, &entry.before);
    if (result < 0)
        return result;
    add_note(self, entry.path, "the directory that holds it is in conflict");
    return add_base(self, &entry) < 0 ? -ECANCELED : 0;
}

static int take_agents(resolver *self, const sv_candidate_entry *entry)
{
    const sv_change *change = entry->change;
    if (entry->unreadable)
        return 0;
    add_note(self, entry->path, entry->conflict);
    if (add_base(self, entry) < 0)
        return -1;
    /* Deleting a directory deletes only what the agent could see in it, here as everywhere. */
    if (!S_ISDIR(entry->before.mode) || S_ISDIR(change->now.mode ?: change->base.mode))
        return 0;
    int result = sv_dir_walk(self->candidate->sandbox->project->fd, entry->path, displace, self);
    if (result < 0 && result != -ECANCELED)
        return sv_error_errno(self->err, result, "cannot read %s in the real tree", entry->path);
    return result < 0 ? -1 : 0;
}

/* The path above this one where the view has a file or a symlink, or else NULL. */
static char *find_file_above(const sv_candidate *candidate, const char *path)
{
    for (const char *slash = strchr(path, '/'); slash; slash = strchr(slash + 1, '/')) {
        SV_AUTO_FREE char *above = sv_memdup(path, (size_t)(slash - path));
        sv_change change;
        if (sv_changes_find(candidate->journal, above, &change) && change.now.mode &&
            !S_ISDIR(change.now.mode))
            return SV_STEAL(above);
    }
    return NULL;
}

static int compare_change(const void *path, const void *change)
{
    return sv_path_compare(path, ((const sv_change *)change)->path);
}

static const sv_change *find_change(const sv_candidate *candidate, const char *path)
{
    const sv_changes *changes = &candidate->changes;
    return bsearch(path, changes->items, changes->count, sizeof *changes->items, compare_change);
}

/* Queues a path to be discarded, or the file that stands where its directory was. */
static void queue_drop(resolver *self, const char *path)
{
    char *above = find_file_above(self->candidate, path);
    path = above ? sv_strings_take(&self->owned, above) : path;
    if (sv_map_find(&self->dropped, path))
        return;
    sv_map_insert(&self->dropped, path);
    add_edit(self, (sv_edit){.kind = SV_EDIT_DISCARD, .path = path});
}

/* What was moved to a discarded path goes back, or only its deletion would remain. That can undo
 * another move in turn. The edits go in reverse, so a crash leaves a copy and not a deletion. */
static void drop(resolver *self, const char *path)
{
    const sv_changes *changes = &self->candidate->changes;
    size_t first = self->count;
    queue_drop(self, path);
    for (size_t i = first; i < self->count; i++) {
        const char *top = self->edits[i].path;
        for (const sv_change *it = find_change(self->candidate, top);
             it && it < changes->items + changes->count && sv_path_beneath(it->path, top); it++) {
            const sv_change *old = it->from ? find_change(self->candidate, it->from) : NULL;
            sv_map_insert(&self->dropped, it->path);
            if (old && (!old->now.mode || (old->from && !S_ISDIR(old->now.mode))))
                queue_drop(self, old->path);
        }
    }
    for (size_t low = first, high = self->count; low + 1 < high; low++, high--) {
        sv_edit edit = self->edits[low];
        self->edits[low] = self->edits[high - 1];
        self->edits[high - 1] = edit;
    }
}

static int keep_persons(resolver *self, const sv_candidate_entry *entry)
{
    add_note(self, entry->path, entry->conflict);
    if (sv_map_find(&self->dropped, entry->path))
        return 0;
    /* Only its permissions are in conflict, and the work inside it must stay. */
    if (S_ISDIR(entry->before.mode) && S_ISDIR(entry->change->now.mode)) {
        add_edit(self,
                 (sv_edit){.kind = SV_EDIT_PUT, .path = entry->path, .mode = entry->before.mode});
        return add_base(self, entry);
    }
    drop(self, entry->path);
    return 0;
}

/* Whether both trees have, or can have, a directory around the path. */
static bool has_room(const sv_candidate *candidate, const char *path)
{
    SV_AUTO_FREE char *file = find_file_above(candidate, path);
    for (const char *slash = strchr(path, '/'); slash; slash = strchr(slash + 1, '/')) {
        SV_AUTO_FREE char *above = sv_memdup(path, (size_t)(slash - path));
        const sv_candidate_entry *entry = sv_candidate_find(candidate, above);
        if (entry && entry->conflict && !S_ISDIR(entry->before.mode))
            return false;
    }
    return !file;
}

static int put_markers(resolver *self, const sv_candidate_entry *entry)
{
    const sv_change *change = entry->change;
    SV_AUTO(sv_buf) text = {0};
    if (!has_room(self->candidate, entry->path))
        return 0;
    if (sv_merge_mark(self->candidate, entry, &text, self->err) < 0)
        return -1;
    if (!text.size)
        return 0;
    bool own_mode = change->now.mode && change->now.mode != change->base.mode;
    sv_edit put = {.kind = SV_EDIT_PUT, .path = entry->path, .size = text.size};
    put.mode = own_mode || !entry->before.mode ? change->now.mode : entry->before.mode;
    put.data = sv_strings_take(&self->owned, sv_buf_steal(&text));
    add_note(self, entry->path, entry->conflict);
    if (add_base(self, entry) < 0)
        return -1;
    add_edit(self, put);
    return 0;
}

static const struct {
    const char *name;
    int (*plan)(resolver *self, const sv_candidate_entry *entry);
} ways[] = {
    [SV_RESOLVE_AGENT] = {"agent", take_agents},
    [SV_RESOLVE_PERSON] = {"person", keep_persons},
    [SV_RESOLVE_MARKERS] = {"markers", put_markers},
};

const char *sv_resolve_way_name(sv_resolve_way way)
{
    return ways[way].name;
}

/* The agent's version of a path needs the agent's version of the directories above it. */
static bool is_asked_for(const resolver *self, const sv_candidate_entry *entry)
{
    return entry->conflict && (sv_cut_covers(self->candidate, entry->path) ||
                               (self->way == SV_RESOLVE_AGENT && S_ISDIR(entry->change->now.mode)));
}

int sv_resolve(const sv_gate *gate, sv_resolve_way way, const sv_strings *paths,
               sv_resolution *resolution, sv_error *err)
{
    SV_AUTO(sv_candidate) before = {0};
    SV_AUTO(resolver) self = {.candidate = &before, .way = way, .err = err};
    *resolution = (sv_resolution){0};
    if (sv_gate_recover(gate->sandbox->project, &gate->listener, err) < 0 ||
        sv_candidate_cut(gate->sandbox, paths, &before, err) < 0)
        return -1;
    for (size_t i = 0; i < before.count; i++)
        if (is_asked_for(&self, &before.entries[i]) &&
            ways[way].plan(&self, &before.entries[i]) < 0)
            return -1;
    /* A path that was named may be on neither side now, so all of them are cut. */
    if ((self.count && sv_control_edit(gate->sandbox, self.edits, self.count, err) < 0) ||
        sv_candidate_cut(gate->sandbox, NULL, &resolution->after, err) < 0)
        return -1;
    for (size_t i = 0; i < before.count; i++) {
        const sv_candidate_entry *entry = &before.entries[i];
        const sv_candidate_entry *now = sv_candidate_find(&resolution->after, entry->path);
        if (entry->conflict && !(now && now->conflict))
            sv_strings_add(&resolution->resolved, entry->path);
        else if (is_asked_for(&self, entry))
            resolution->unsuited++;
    }
    return 0;
}

void sv_resolution_free(sv_resolution *resolution)
{
    sv_strings_free(&resolution->resolved);
    sv_candidate_free(&resolution->after);
}

/* A base that was taken from the real file has its ctime: then the resolution was discarded. */
static bool rests_on_resolution(const sv_candidate *candidate, const sv_candidate_entry *entry)
{
    return sv_map_find(&candidate->notes->resolved, entry->path) &&
           !entry->change->base.ctime.tv_sec;
}

int sv_resolve_add_concerns(const sv_candidate *candidate, sv_concerns *concerns, sv_error *err)
{
    for (size_t i = 0; i < candidate->count; i++) {
        const sv_candidate_entry *entry = &candidate->entries[i];
        sv_concern concern = {.kind = SV_CONCERN_HELD_BY_PERSON, .path = entry->path};
        if (!rests_on_resolution(candidate, entry))
            continue;
        if (sv_merge_find_marker(candidate, entry, &concern.line, err) < 0)
            return -1;
        concern.message = concern.line
                              ? "conflict markers are still in it"
                              : "its conflict was resolved, and this overrules a person's change";
        *SV_APPEND(concerns->items, concerns->count) = concern;
    }
    return 0;
}
