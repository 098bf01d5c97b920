#include "gate/candidate.h"

#include <string.h>
#include <strings.h>

#include "gate/cut.h"
#include "gate/ignore.h"
#include "gate/notes.h"
#include "gate/repository.h"
#include "lib/path.h"

const char *sv_kind_name(sv_kind kind)
{
    static const char *const names[] = {
        [SV_KIND_ADDED] = "added",     [SV_KIND_MODIFIED] = "modified",
        [SV_KIND_DELETED] = "deleted", [SV_KIND_RENAMED] = "renamed",
        [SV_KIND_MODE] = "mode",       [SV_KIND_TYPE] = "type",
    };
    return names[kind];
}

static void hash_side(sv_hasher *hasher, const sv_side *side)
{
    sv_hasher_add_number(hasher, side->mode);
    sv_hasher_add(hasher, side->hash.bytes, SV_HASH_SIZE);
}

static sv_hash hash_entries(const sv_candidate *candidate)
{
    sv_hasher hasher;
    sv_hasher_start(&hasher);
    sv_hasher_add_text(&hasher, "sentvibe candidate 1");
    for (size_t i = 0; i < candidate->count; i++) {
        const sv_candidate_entry *entry = &candidate->entries[i];
        sv_hasher_add_text(&hasher, entry->path);
        sv_hasher_add_text(&hasher, entry->from ? entry->from : "");
        sv_hasher_add_number(&hasher, entry->conflict != NULL);
        hash_side(&hasher, &entry->before);
        hash_side(&hasher, &entry->after);
    }
    return sv_hasher_finish(&hasher);
}

/* A mistyped path must not pass for "nothing to do". */
static int check_path_known(const sv_candidate *candidate, const char *path, sv_error *err)
{
    struct stat st;
    sv_change change;
    if (sv_path_stat(candidate->sandbox->project->fd, path, &st) == 0 ||
        sv_changes_find(candidate->journal, path, &change))
        return 0;
    sv_error_set(err, SV_EXIT_USAGE, "neither the project nor the sandbox '%s' has %s",
                 candidate->sandbox->name, path);
    return sv_error_remedy(err, "`sentvibe status` lists the pending paths");
}

/* Commits in the view of an outside repository stay behind like those in a .git. */
static void add_outside_repository(sv_candidate *candidate)
{
    const sv_changes none = {0};
    if (!sv_cut_covers(candidate, ".git") ||
        !sv_git_has_own_commits(candidate->sandbox, candidate->journal, &none))
        return;
    size_t at = 0;
    size_t count = candidate->left_behind_count;
    while (at < count && sv_path_compare(candidate->left_behind[at].path, ".git") < 0)
        at++;
    (void)SV_APPEND(candidate->left_behind, candidate->left_behind_count);
    sv_left_behind *place = &candidate->left_behind[at];
    memmove(place + 1, place, (count - at) * sizeof *place);
    *place = (sv_left_behind){.path = sv_strdup(".git"), .files = 1, .reason = "git"};
}

/* The notes stay those of today, so that a hold since then counts. */
static int go_back(sv_candidate *candidate, uint64_t seq, sv_error *err)
{
    if (!seq || seq >= sv_journal_seq(candidate->journal))
        return 0;
    SV_AUTO_JOURNAL sv_journal *latest = SV_STEAL(candidate->journal);
    return sv_journal_read_earlier(latest, seq, &candidate->journal, err);
}

int sv_candidate_cut(const sv_sandbox *sandbox, const sv_strings *paths, sv_candidate *candidate,
                     sv_error *err)
{
    return sv_candidate_cut_at(sandbox, paths, 0, candidate, err);
}

int sv_candidate_cut_at(const sv_sandbox *sandbox, const sv_strings *paths, uint64_t seq,
                        sv_candidate *candidate, sv_error *err)
{
    *candidate = (sv_candidate){.sandbox = sandbox, .notes = sv_alloc(sizeof(sv_notes))};
    if (sv_notes_read(sandbox, candidate->notes, &candidate->journal, err) < 0 ||
        go_back(candidate, seq, err) < 0)
        return -1;
    for (size_t i = 0; paths && i < paths->count; i++) {
        if (check_path_known(candidate, paths->items[i], err) < 0)
            return -1;
        sv_strings_add(&candidate->paths, paths->items[i]);
    }
    candidate->seq = sv_journal_seq(candidate->journal);
    candidate->ignore = sv_ignore_new(sandbox->project, candidate->journal);
    sv_changes_list(candidate->journal, &candidate->changes);
    if (sv_cut_changes(candidate, err) < 0)
        return -1;
    add_outside_repository(candidate);
    candidate->hash = hash_entries(candidate);
    return 0;
}

void sv_candidate_free(sv_candidate *candidate)
{
    for (size_t i = 0; i < candidate->count; i++)
        sv_buf_free(&candidate->entries[i].merged_text);
    for (size_t i = 0; i < candidate->left_behind_count; i++)
        free(candidate->left_behind[i].path);
    free(candidate->entries);
    free(candidate->left_behind);
    free(candidate->fates);
    sv_strings_free(&candidate->paths);
    sv_ignore_free(candidate->ignore);
    sv_changes_free(&candidate->changes);
    sv_journal_free(&candidate->journal);
    if (candidate->notes)
        sv_notes_free(candidate->notes);
    free(candidate->notes);
    *candidate = (sv_candidate){0};
}

static int compare_entry(const void *path, const void *entry)
{
    return sv_path_compare(path, ((const sv_candidate_entry *)entry)->path);
}

sv_candidate_entry *sv_candidate_find(const sv_candidate *candidate, const char *path)
{
    if (!candidate->count)
        return NULL;
    return bsearch(path, candidate->entries, candidate->count, sizeof(sv_candidate_entry),
                   compare_entry);
}

static bool same_side(const sv_side *a, const sv_side *b)
{
    return a->mode == b->mode && sv_hash_equal(&a->hash, &b->hash);
}

bool sv_candidate_is_part_of(const sv_candidate *part, const sv_candidate *whole)
{
    for (size_t i = 0; i < part->count; i++) {
        const sv_candidate_entry *entry = &part->entries[i];
        const sv_candidate_entry *shown = sv_candidate_find(whole, entry->path);
        if (!shown || !same_side(&entry->before, &shown->before) ||
            !same_side(&entry->after, &shown->after))
            return false;
    }
    return true;
}

bool sv_candidate_name_valid(const char *name)
{
    size_t digits = strspn(name, "0123456789abcdefABCDEF");
    return !name[digits] && digits >= SV_CANDIDATE_MIN_DIGITS && digits < sizeof(sv_hash_text);
}

bool sv_candidate_has_name(const sv_candidate *candidate, const char *name)
{
    return candidate->count && sv_candidate_name_valid(name) &&
           strncasecmp(sv_hash_format(&candidate->hash).text, name, strlen(name)) == 0;
}

sv_kind sv_candidate_entry_kind(const sv_candidate_entry *entry)
{
    if (!entry->after.mode)
        return SV_KIND_DELETED;
    if (!entry->before.mode)
        return entry->from ? SV_KIND_RENAMED : SV_KIND_ADDED;
    if ((entry->before.mode ^ entry->after.mode) & S_IFMT)
        return SV_KIND_TYPE;
    return sv_hash_equal(&entry->before.hash, &entry->after.hash) ? SV_KIND_MODE : SV_KIND_MODIFIED;
}

void sv_candidate_entry_describe(const sv_candidate_entry *entry, cJSON *object)
{
    sv_json_add_path(object, "path", entry->path);
    sv_json_add_text(object, "kind", sv_kind_name(entry->kind));
    if (entry->from)
        sv_json_add_path(object, "from", entry->from);
    cJSON_AddBoolToObject(object, "conflict", entry->conflict != NULL);
    if (entry->conflict)
        sv_json_add_text(object, "conflictReason", entry->conflict);
    if (entry->merged)
        cJSON_AddTrueToObject(object, "merged");
}

void sv_candidate_describe_changes(const sv_candidate *candidate, cJSON *object)
{
    cJSON *changes = cJSON_AddArrayToObject(object, "changes");
    for (size_t i = 0; i < candidate->count; i++)
        if (!candidate->entries[i].implied)
            sv_candidate_entry_describe(&candidate->entries[i], sv_json_append_object(changes));
}

void sv_candidate_describe(const sv_candidate *candidate, cJSON *object)
{
    sv_candidate_describe_changes(candidate, object);
    cJSON *list = cJSON_AddArrayToObject(object, "leftBehind");
    for (size_t i = 0; i < candidate->left_behind_count; i++) {
        const sv_left_behind *left = &candidate->left_behind[i];
        cJSON *item = sv_json_append_object(list);
        sv_json_add_path(item, "path", left->path);
        cJSON_AddNumberToObject(item, "files", (double)left->files);
        sv_json_add_text(item, "reason", left->reason);
    }
}
