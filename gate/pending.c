#include "gate/pending.h"

#include <string.h>

#include "gate/cut.h"
#include "gate/git/pins.h"
#include "gate/git/restart.h"
#include "gate/ignore.h"
#include "gate/litter.h"
#include "gate/notes.h"
#include "gate/repository.h"
#include "lib/clock.h"
#include "lib/path.h"
#include "lib/text.h"

int sv_pending_read(const sv_gate *gate, const sv_strings *paths, sv_pending *pending,
                    sv_error *err)
{
    *pending = (sv_pending){0};
    sv_post_read(gate->sandbox, &pending->gate);
    if (sv_gate_recover(gate->sandbox->project, &gate->listener, err) < 0 ||
        sv_control_query(gate->sandbox, &pending->view, err) < 0)
        return -1;
    return sv_candidate_cut(gate->sandbox, paths, &pending->candidate, err);
}

void sv_pending_describe_view(const sv_control_status *view, cJSON *object)
{
    if (view->pid && view->mountpoint)
        sv_json_add_path(object, "mountpoint", view->mountpoint);
    else
        cJSON_AddNullToObject(object, "mountpoint");
    sv_json_add_optional(object, "pid", view->pid != 0, view->pid);
}

cJSON *sv_pending_json(const sv_pending *pending)
{
    const sv_candidate *candidate = &pending->candidate;
    sv_hash_text hash = sv_hash_format(&candidate->hash);
    cJSON *json = cJSON_CreateObject();
    sv_json_add_path(json, "project", candidate->sandbox->project->path);
    sv_json_add_text(json, "sandbox", candidate->sandbox->name);
    sv_pending_describe_view(&pending->view, json);
    sv_post_describe(&pending->gate, json);
    cJSON_AddNumberToObject(json, "journalSeq", (double)candidate->seq);
    sv_json_add_text(json, "candidate", candidate->count ? hash.text : NULL);
    sv_candidate_describe(candidate, json);
    return json;
}

void sv_pending_free(sv_pending *pending)
{
    sv_control_status_free(&pending->view);
    sv_post_free(&pending->gate);
    sv_candidate_free(&pending->candidate);
}

typedef struct {
    sv_edit *items;
    size_t count;
} edit_list;

static void edit_list_free(edit_list *edits)
{
    free(edits->items);
}

static void discard(edit_list *edits, const char *path)
{
    *SV_APPEND(edits->items, edits->count) = (sv_edit){.kind = SV_EDIT_DISCARD, .path = path};
}

/* Whether a new directory holds nothing but what is being discarded. */
static bool would_be_emptied(const sv_candidate *candidate, const sv_candidate_entry *dir)
{
    const sv_changes *changes = &candidate->changes;
    for (size_t i = (size_t)(dir->change - changes->items) + 1;
         i < changes->count && sv_path_beneath(changes->items[i].path, dir->path); i++)
        if (candidate->fates[i] != SV_FATE_ENTRY &&
            !sv_cut_covers(candidate, changes->items[i].path))
            return false;
    return true;
}

int sv_pending_discard(const sv_gate *gate, const sv_pending *pending, sv_error *err)
{
    const sv_candidate *candidate = &pending->candidate;
    SV_AUTO(edit_list) edits = {0};
    if (!candidate->paths.count)
        discard(&edits, "");
    for (size_t i = 0; i < candidate->paths.count; i++)
        discard(&edits, candidate->paths.items[i]);
    /* A rename goes as a whole, and a new directory with the last file in it. */
    for (size_t i = candidate->count; i-- > 0;) {
        const sv_candidate_entry *entry = &candidate->entries[i];
        if (!sv_cut_covers(candidate, entry->path) &&
            (!S_ISDIR(entry->after.mode) ||
             (!entry->before.mode && would_be_emptied(candidate, entry))))
            discard(&edits, entry->path);
    }
    if (sv_control_edit(gate->sandbox, edits.items, edits.count, err) < 0)
        return -1;
    if (sv_cut_covers(candidate, ".git") && sv_git_drop_outside_view(gate->sandbox, err) < 0)
        return -1;
    /* Discarding is how a full disk is cleared, so it cannot fail for want of room for pins. */
    sv_error ignored;
    if (pending->view.pid)
        (void)sv_git_pin(gate->sandbox, NULL, &ignored);
    return 0;
}

/* A remount has to show the times and hard links that the agent left, though they are no change to
 * promote. Once the real file has moved on, following it matters more. */
static bool differs_unseen(const sv_candidate *candidate, const sv_change *change)
{
    struct stat st;
    bool times_were_set = sv_time_compare(change->now.mtime, change->now.ctime) != 0;
    return change->seq && change->now.mode && (candidate->count || times_were_set) &&
           sv_path_stat(candidate->sandbox->project->fd, change->path, &st) == 0 &&
           sv_time_compare(change->base.ctime, st.st_ctim) == 0;
}

/* A path that was touched and left as it was must follow the real tree again. */
static void release_unchanged(const sv_candidate *candidate, edit_list *edits)
{
    SV_AUTO_FREE size_t *finished = NULL;
    size_t count = 0;
    size_t released = candidate->changes.count;
    sv_cut_list_finished(candidate, &finished, &count);
    for (size_t i = 0; i < count; i++) {
        size_t at = finished[i];
        const sv_change *change = &candidate->changes.items[at];
        /* A directory cannot go before what is in it, and asking would cost every run a sync. */
        bool holds_more = at + 1 != released && sv_path_beneath(change[1].path, change->path);
        bool part_of_deletion = !change->now.mode && candidate->count;
        if (candidate->fates[at] == SV_FATE_ENTRY || holds_more || part_of_deletion ||
            differs_unseen(candidate, change))
            continue;
        *SV_APPEND(edits->items, edits->count) =
            (sv_edit){.kind = SV_EDIT_RELEASE, .path = change->path, .seq = candidate->seq};
        released = at;
    }
}

static bool changed_since(const sv_candidate *candidate, const char *path, struct timespec time)
{
    struct stat st;
    return sv_path_stat(candidate->sandbox->project->fd, path, &st) == 0 && !S_ISDIR(st.st_mode) &&
           sv_time_compare(st.st_ctim, time) > 0;
}

/* Mixing two installations of a dependency folder would break both, so it yields as a whole.
 * Returns whether anything yields to a newer file. */
static bool yield_group(const sv_candidate *candidate, const char *root, size_t *at,
                        edit_list *edits)
{
    const sv_changes *changes = &candidate->changes;
    size_t first_edit = edits->count;
    bool only_deletes = true;
    while (*at < changes->count && sv_path_compare(changes->items[*at].path, root) < 0)
        ++*at;
    for (; *at < changes->count && sv_path_beneath(changes->items[*at].path, root); ++*at) {
        const sv_change *change = &changes->items[*at];
        if (candidate->fates[*at] != SV_FATE_LEFT || S_ISDIR(change->now.mode))
            continue;
        only_deletes &= !change->now.mode;
        if (!sv_ignore_is_git(change->path) &&
            changed_since(candidate, change->path,
                          change->now.mode ? change->now.ctime : change->base.ctime))
            discard(edits, change->path);
    }
    bool outdated = edits->count > first_edit;
    if (only_deletes || (outdated && sv_litter_matches(root, true))) {
        edits->count = first_edit;
        discard(edits, root);
    }
    return outdated;
}

static void yield_left_behind(const sv_gate *gate, const sv_candidate *candidate, edit_list *edits)
{
    size_t at = 0;
    for (size_t i = 0; i < candidate->left_behind_count; i++) {
        const char *root = candidate->left_behind[i].path;
        size_t first_edit = edits->count;
        if (strcmp(candidate->left_behind[i].reason, "git") == 0 ||
            !yield_group(candidate, root, &at, edits))
            continue;
        size_t count = edits->count - first_edit;
        if (count == 1)
            sv_listener_notice(&gate->listener, "the sandbox's %s yields to the newer real one",
                               edits->items[first_edit].path);
        else
            sv_listener_notice(&gate->listener,
                               "%zu of the sandbox's files in %s yield to newer real ones", count,
                               root);
    }
}

int sv_pending_refresh(const sv_gate *gate, size_t *waiting, sv_error *err)
{
    SV_AUTO(sv_pending) pending = {0};
    SV_AUTO(edit_list) edits = {0};
    const sv_candidate *candidate = &pending.candidate;
    if (sv_pending_read(gate, NULL, &pending, err) < 0)
        return -1;
    *waiting = candidate->listed;
    if (pending.view.pid)
        return 0;
    bool clean = !candidate->count;
    release_unchanged(candidate, &edits);
    if (clean)
        yield_left_behind(gate, candidate, &edits);
    if ((edits.count && sv_control_edit(gate->sandbox, edits.items, edits.count, err) < 0) ||
        (clean && sv_git_restart(gate, candidate->journal, err) < 0))
        return -1;
    /* This outdates the candidate, and spares reading the whole journal again. */
    if (sv_journal_read_more(candidate->journal, SV_JOURNAL_END, NULL, NULL, err) < 0 ||
        sv_git_pin(gate->sandbox, candidate->journal, err) < 0)
        return -1;
    return sv_notes_mark_start(gate->sandbox, clean, err);
}
