#include "journal/changes.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

#include "journal/internal.h"
#include "journal/sizes.h"
#include "lib/clock.h"
#include "lib/file.h"
#include "lib/path.h"

#define BLOCK_SIZE (256U << 10)

static sv_change change_of(const sv_entry *entry, const sv_origin *origin, uint64_t above)
{
    sv_change change = {.seq = above};
    if (origin && origin->mode)
        change.base = (sv_version){
            .mode = origin->mode,
            .size = S_ISDIR(origin->mode) ? 0 : origin->size,
            .target = origin->target,
            .content = S_ISREG(origin->mode) && origin->has_content ? &origin->content : NULL,
            .ino = origin->ino,
            .mtime = origin->mtime,
            .ctime = origin->ctime,
        };
    if (!entry)
        return change;
    const sv_node *node = entry->node;
    change.now = (sv_version){
        .mode = node->mode,
        .size = node->size,
        .target = node->target,
        .content = S_ISREG(node->mode) ? &node->content : NULL,
        .mtime = node->mtime,
        .ctime = node->ctime,
    };
    change.node = node->id;
    change.seq = SV_MAX(change.seq, SV_MAX(entry->seq, node->seq));
    return change;
}

static void list_directory(const sv_tree *tree, const char *path, const sv_node *dir,
                           const sv_origin *origins, uint64_t moved, sv_changes *out);

/* `moved` is the last record that put a directory above this path in its place. */
static void list_path(const sv_tree *tree, const char *above, const sv_entry *entry,
                      const sv_origin *origin, uint64_t moved, sv_changes *out)
{
    SV_AUTO_FREE char *path = sv_path_join(above, entry ? entry->name : origin->name);
    const sv_node *node = entry ? entry->node : NULL;
    sv_change change = change_of(entry, origin, moved);
    if (change.base.mode || change.now.mode) {
        change.path = sv_strdup(path);
        if (node && node->origin && node->origin != origin && change.seq && (entry->seq || moved))
            change.from = sv_origin_path(node->origin);
        *SV_APPEND(out->items, out->count) = change;
    }
    list_directory(tree, path, node, origin, entry ? SV_MAX(moved, entry->seq) : moved, out);
}

static void list_directory(const sv_tree *tree, const char *path, const sv_node *dir,
                           const sv_origin *origins, uint64_t moved, sv_changes *out)
{
    for (const sv_entry *entry = dir ? dir->children : NULL; entry; entry = entry->next)
        list_path(tree, path, entry, sv_tree_origin(tree, origins, entry->name), moved, out);
    uint64_t emptied = dir ? SV_MAX(moved, dir->seq) : moved;
    for (const sv_origin *old = origins ? origins->children : NULL; old; old = old->next)
        if (!sv_tree_entry(tree, dir, old->name))
            list_path(tree, path, NULL, old, emptied, out);
}

static int by_path(const void *a, const void *b)
{
    return sv_path_compare(((const sv_change *)a)->path, ((const sv_change *)b)->path);
}

void sv_changes_list(const sv_journal *journal, sv_changes *changes)
{
    const sv_tree *tree = sv_journal_tree(journal);
    *changes = (sv_changes){0};
    list_directory(tree, "", tree->root, tree->origin_root, 0, changes);
    if (changes->count)
        qsort(changes->items, changes->count, sizeof(sv_change), by_path);
}

void sv_changes_free(sv_changes *changes)
{
    for (size_t i = 0; i < changes->count; i++) {
        free(changes->items[i].path);
        free(changes->items[i].from);
    }
    free(changes->items);
    *changes = (sv_changes){0};
}

bool sv_changes_find(const sv_journal *journal, const char *path, sv_change *change)
{
    const sv_tree *tree = sv_journal_tree(journal);
    sv_place place = sv_tree_place(tree, path);
    uint64_t above = place.entry ? 0 : place.parent ? place.parent->seq : tree->changed;
    for (const sv_node *dir = place.parent; dir && dir->names; dir = dir->names->parent)
        above = SV_MAX(above, dir->names->seq);
    *change = change_of(place.entry, *path ? place.origin : NULL, above);
    return change->base.mode || change->now.mode;
}

bool sv_version_same_file(const sv_version *base, const struct stat *st)
{
    return base->ino && base->ino == st->st_ino && base->mode == st->st_mode &&
           (S_ISDIR(base->mode) || base->size == (uint64_t)st->st_size) &&
           sv_time_compare(base->mtime, st->st_mtim) == 0 &&
           sv_time_compare(base->ctime, st->st_ctim) == 0;
}

bool sv_version_is_pruned(const sv_journal *journal, const sv_version *version)
{
    const sv_extents *content = journal->at_end ? NULL : version->content;
    for (size_t i = 0; content && i < content->count; i++) {
        const sv_extent *extent = &content->items[i];
        if (sv_journal_has_pruned(journal, extent->object, extent->offset, extent->length))
            return true;
    }
    return false;
}

typedef int (*block_sink)(void *context, const char *bytes, size_t size, uint64_t at);

static int pour(const sv_journal *journal, const sv_extents *content, uint64_t from, uint64_t to,
                block_sink sink, void *context)
{
    SV_AUTO_FREE char *block = sv_realloc(NULL, SV_MIN(to - from, BLOCK_SIZE), 1);
    int result = 0;
    for (uint64_t at = from; result == 0 && at < to; at += BLOCK_SIZE) {
        size_t size = SV_MIN(to - at, BLOCK_SIZE);
        result = sv_objects_read(sv_journal_objects(journal), content, at, block, size);
        if (result == 0)
            result = sink(context, block, size, at);
    }
    return result;
}

static int pour_version(const sv_journal *journal, const sv_version *version, block_sink sink,
                        void *context)
{
    if (version->target)
        return sink(context, version->target, strlen(version->target), 0);
    return version->content && !sv_version_is_pruned(journal, version)
               ? pour(journal, version->content, 0, version->size, sink, context)
               : -ENODATA;
}

static int into_buffer(void *buf, const char *bytes, size_t size, SV_UNUSED uint64_t at)
{
    sv_buf_add(buf, bytes, size);
    return 0;
}

static int into_hasher(void *hasher, const char *bytes, size_t size, SV_UNUSED uint64_t at)
{
    sv_hasher_add(hasher, bytes, size);
    return 0;
}

static int into_file(void *fd, const char *bytes, size_t size, uint64_t at)
{
    bool hole = size == BLOCK_SIZE && sv_bytes_are_zero(bytes, size);
    return hole ? 0 : sv_fd_write_at(*(int *)fd, bytes, size, at);
}

int sv_version_read(const sv_journal *journal, const sv_version *version, sv_buf *out)
{
    sv_buf_reserve(out, 0);
    if (version->content && version->size > SV_SIZE_MAX_LOADED)
        return -EFBIG;
    return pour_version(journal, version, into_buffer, out);
}

int sv_version_hash(const sv_journal *journal, const sv_version *version, sv_hash *out)
{
    if (version->content && version->size > SV_SIZE_MAX_HASHED)
        return -EFBIG;
    sv_hasher hasher;
    sv_hasher_start(&hasher);
    int result = pour_version(journal, version, into_hasher, &hasher);
    *out = sv_hasher_finish(&hasher);
    return result;
}

int sv_version_copy(const sv_journal *journal, const sv_version *version, int fd)
{
    const sv_extents *content = version->content;
    if (!content || sv_version_is_pruned(journal, version))
        return pour_version(journal, version, into_file, &fd);
    int result = 0;
    uint64_t end = 0;
    for (size_t i = 0; result == 0 && i < content->count;) {
        uint64_t from = end = content->items[i].at;
        for (; i < content->count && content->items[i].at == end; i++)
            end += content->items[i].length;
        result = pour(journal, content, from, end, into_file, &fd);
    }
    bool may_be_short = end < version->size || end >= BLOCK_SIZE;
    if (result == 0 && may_be_short && ftruncate(fd, (off_t)version->size) < 0)
        result = -errno;
    return result;
}

static bool same_extents(const sv_extents *a, const sv_extents *b)
{
    return a->count == b->count &&
           (!a->count || memcmp(a->items, b->items, a->count * sizeof *a->items) == 0);
}

bool sv_version_same_contents(const sv_journal *journal, const sv_version *a, const sv_version *b)
{
    if (((a->mode ^ b->mode) & S_IFMT) || a->size != b->size)
        return false;
    if (a->target && b->target)
        return strcmp(a->target, b->target) == 0;
    if (!a->content || !b->content)
        return !a->content && !b->content;
    sv_hash hashes[2];
    return same_extents(a->content, b->content) ||
           (sv_version_hash(journal, a, &hashes[0]) == 0 &&
            sv_version_hash(journal, b, &hashes[1]) == 0 && sv_hash_equal(&hashes[0], &hashes[1]));
}

bool sv_version_looks_same(const sv_journal *journal, const sv_version *a, const sv_version *b)
{
    return a->mode == b->mode && sv_version_same_contents(journal, a, b);
}
