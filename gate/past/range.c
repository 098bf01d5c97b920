#include "gate/past/range.h"

#include <inttypes.h>
#include <string.h>

#include "gate/ignore.h"
#include "gate/merge.h"
#include "journal/sizes.h"
#include "lib/file.h"
#include "lib/path.h"

static bool is_wanted(const void *context, const char *path, bool is_dir)
{
    const sv_patterns *patterns = context;
    return patterns->lines.count ? sv_patterns_match(patterns, path, is_dir)
                                 : !sv_ignore_is_git(path);
}

static const sv_past_file *file_at(const sv_range *range, const char *path, size_t side)
{
    const sv_past_path *known = sv_map_get(&range->past.paths, path);
    return known->at[side];
}

/* A patch knows only files and symlinks, so anything else counts as absent. */
static int read_side(const sv_range *range, const sv_version *version, sv_side *side)
{
    if (!sv_mode_has_bytes(version->mode))
        return 0;
    *side = (sv_side){.mode = version->mode, .size = version->size};
    return sv_version_hash(range->past.journal, version, &side->hash);
}

/* This needs no contents, so it also holds for those that are gone. */
static bool is_same_version(const sv_past_file *a, const sv_past_file *b)
{
    const sv_version *x = &a->version;
    const sv_version *y = &b->version;
    if (x->mode != y->mode || x->size != y->size || !S_ISREG(x->mode) || !x->content != !y->content)
        return false;
    if (!x->content)
        return x->ino == y->ino && memcmp(&x->ctime, &y->ctime, sizeof x->ctime) == 0;
    size_t count = a->extents.count;
    return count == b->extents.count &&
           (!count || memcmp(a->extents.items, b->extents.items, count * sizeof(sv_extent)) == 0);
}

static int add_path(sv_range *range, const sv_past_path *known, sv_error *err)
{
    if (!known->in_range || is_same_version(known->at[0], known->at[1]))
        return 0;
    for (size_t i = 0; i < 2; i++) {
        const char *reason = sv_past_missing(&range->past, known->at[i]);
        if (!reason && known->at[i]->version.size > SV_SIZE_MAX_LOADED)
            reason = "too large";
        if (reason) {
            *SV_APPEND(range->gaps, range->gap_count) =
                (sv_range_gap){known->path, range->past.positions[i], reason};
            return 0;
        }
    }
    sv_candidate_entry entry = {.path = known->path};
    int result = read_side(range, &known->at[0]->version, &entry.before)
                     ?: read_side(range, &known->at[1]->version, &entry.after);
    if (result < 0)
        return sv_merge_blame_journal(known->path, result, err);
    entry.kind = sv_candidate_entry_kind(&entry);
    if (entry.before.mode != entry.after.mode || entry.kind == SV_KIND_MODIFIED)
        *SV_APPEND(range->entries, range->count) = entry;
    return 0;
}

static char *node_key(const sv_past_file *file)
{
    return sv_format("/%" PRIu64, file->node);
}

/* A deleted file is known by its path and by its node; no path starts with a slash. */
static void pair_renames(sv_range *range)
{
    SV_AUTO(sv_map) deleted = {0};
    for (size_t i = 0; i < range->count; i++) {
        sv_candidate_entry *entry = &range->entries[i];
        const sv_past_file *file = file_at(range, entry->path, 0);
        if (entry->kind != SV_KIND_DELETED)
            continue;
        SV_AUTO_FREE char *key = node_key(file);
        sv_map_insert(&deleted, entry->path)->value = entry;
        if (file->node)
            sv_map_insert(&deleted, key)->value = entry;
    }
    for (size_t i = 0; i < range->count; i++) {
        sv_candidate_entry *entry = &range->entries[i];
        const sv_past_file *file = file_at(range, entry->path, 1);
        SV_AUTO_FREE char *key = node_key(file);
        sv_candidate_entry *old = sv_map_get(&deleted, key);
        if (!old && file->from)
            old = sv_map_get(&deleted, file->from);
        if (entry->kind != SV_KIND_ADDED || !old || old->implied ||
            ((old->before.mode ^ entry->after.mode) & S_IFMT))
            continue;
        old->implied = true;
        entry->from = old->path;
        entry->kind = SV_KIND_RENAMED;
    }
}

static int by_path(const void *a, const void *b)
{
    return sv_path_compare(*(char *const *)a, *(char *const *)b);
}

int sv_range_read(const sv_sandbox *sandbox, uint64_t from, uint64_t to,
                  const sv_patterns *patterns, sv_range *range, sv_error *err)
{
    SV_AUTO(sv_strings) paths = {0};
    *range = (sv_range){0};
    if (sv_past_read(sandbox, from, to, is_wanted, patterns, &range->past, err) < 0)
        return -1;
    const sv_map_entry *entry;
    for (size_t at = 0; (entry = sv_map_next(&range->past.paths, &at));)
        sv_strings_add(&paths, entry->key);
    if (paths.count)
        qsort(paths.items, paths.count, sizeof *paths.items, by_path);
    for (size_t i = 0; i < paths.count; i++)
        if (add_path(range, sv_map_get(&range->past.paths, paths.items[i]), err) < 0)
            return -1;
    pair_renames(range);
    return 0;
}

void sv_range_free(sv_range *range)
{
    free(range->entries);
    free(range->gaps);
    sv_past_free(&range->past);
}

static int read_bytes(const void *context, const sv_candidate_entry *entry, bool after, sv_buf *out,
                      sv_error *err)
{
    const sv_range *range = context;
    const sv_version *version = &file_at(range, entry->path, after)->version;
    int result =
        sv_mode_has_bytes(version->mode) ? sv_version_read(range->past.journal, version, out) : 0;
    return result < 0 ? sv_merge_blame_journal(entry->path, result, err) : 0;
}

sv_diff_source sv_range_source(const sv_range *range)
{
    return (sv_diff_source){range->entries, range->count, read_bytes, range};
}

void sv_range_describe(const sv_range *range, cJSON *object)
{
    cJSON_AddNumberToObject(object, "fromSeq", (double)range->past.positions[0]);
    cJSON_AddNumberToObject(object, "toSeq", (double)range->past.positions[1]);
    cJSON *missing = cJSON_AddArrayToObject(object, "missing");
    for (size_t i = 0; i < range->gap_count; i++) {
        cJSON *item = sv_json_append_object(missing);
        sv_json_add_path(item, "path", range->gaps[i].path);
        cJSON_AddNumberToObject(item, "seq", (double)range->gaps[i].seq);
        sv_json_add_text(item, "reason", range->gaps[i].reason);
    }
}
