/* Copy-up: bringing a real file into the journal before its first change. The one copy is both the
 * start of the agent's version and the base that a merge needs. */
#include <errno.h>
#include <string.h>
#include <unistd.h>

#include "journal/changes.h"
#include "journal/objects.h"
#include "journal/overlay.h"
#include "lib/clock.h"
#include "lib/path.h"

/* A larger copy lets other requests go first. */
#define SLOW_COPY (1 << 20)
/* A staged copy of a file that has changed again is still good for this long. Without that, a file
 * that never stops growing could never be pinned. */
#define STAGED_GRACE_MS 1000
/* Larger files are never merged, so only their identity is kept when they are removed. */
#define LARGEST_BASE (8 << 20)
#define COPY_TRIES 3
/* Pinning a large directory lets other requests go first after this many files. */
#define FILES_PER_TURN 4096

/* Nothing beneath these is ever merged. */
static const char *const unmerged_dirs[] = {".git", "node_modules"};

static bool wants_base(const sv_overlay *overlay, const char *path, const struct stat *st)
{
    if (!overlay->options.keeps_bases || st->st_size > LARGEST_BASE)
        return false;
    for (const char *name = path; name; name = strchr(name, '/')) {
        name += *name == '/';
        for (size_t i = 0; i < SV_COUNT(unmerged_dirs); i++)
            if (sv_path_beneath(name, unmerged_dirs[i]))
                return false;
    }
    return true;
}

static bool same_version(const struct stat *a, const struct stat *b)
{
    return a->st_size == b->st_size && sv_time_compare(a->st_ctim, b->st_ctim) == 0;
}

static int import(sv_overlay *overlay, int fd, bool yield, sv_data *data)
{
    sv_objects *objects = sv_journal_objects(overlay->journal);
    sv_import copy;
    int result = sv_objects_import_begin(objects, &copy);
    if (result < 0)
        return result;
    if (yield)
        sv_journal_step_aside(overlay->journal);
    result = sv_objects_import_copy(&copy, fd);
    if (yield)
        sv_journal_step_back(overlay->journal);
    *data = copy.data;
    return sv_objects_import_end(objects, &copy, result);
}

int sv_overlay_store_file(sv_overlay *overlay, int fd, sv_data *data)
{
    char block[SV_OBJECTS_SMALL + 1];
    ssize_t size = sv_fd_read_at(fd, block, sizeof block, 0);
    if (size < 0)
        return (int)size;
    if (size > SV_OBJECTS_SMALL)
        return import(overlay, fd, false, data);
    return sv_objects_add(sv_journal_objects(overlay->journal), NULL, block, (size_t)size, data);
}

int sv_overlay_store_version(sv_overlay *overlay, const sv_version *version, sv_data *data)
{
    sv_objects *objects = sv_journal_objects(overlay->journal);
    if (version->size <= SV_OBJECTS_SMALL) {
        SV_AUTO(sv_buf) bytes = {0};
        int result = sv_version_read(overlay->journal, version, &bytes);
        return result < 0 ? result : sv_objects_add(objects, NULL, bytes.data, bytes.size, data);
    }
    sv_import copy;
    int result = sv_objects_import_begin(objects, &copy);
    if (result < 0)
        return result;
    result = sv_version_copy(overlay->journal, version, copy.fd);
    if (result == 0)
        result = sv_objects_import_copy(&copy, copy.fd);
    *data = copy.data;
    return sv_objects_import_end(objects, &copy, result);
}

static bool take_staged(sv_overlay *overlay, struct stat *st, sv_data *data)
{
    for (size_t i = 0; i < SV_COUNT(overlay->staged); i++) {
        sv_staged *staged = &overlay->staged[i];
        if (!staged->data.object || staged->st.st_ino != st->st_ino ||
            staged->st.st_dev != st->st_dev)
            continue;
        bool usable = same_version(&staged->st, st) ||
                      sv_time_monotonic_ms() - staged->copied_ms < STAGED_GRACE_MS;
        if (usable) {
            *st = staged->st;
            *data = staged->data;
        }
        staged->data.object = 0;
        if (usable)
            return true;
    }
    return false;
}

/* Leaves in *st the identity from before the copy. If a person was still writing after the last
 * try, the real file no longer matches that, and the gate compares contents. */
static int copy_steady(sv_overlay *overlay, int fd, bool yield, struct stat *st, sv_data *data)
{
    for (int tries = 1;; tries++) {
        struct stat after;
        int result =
            yield ? import(overlay, fd, true, data) : sv_overlay_store_file(overlay, fd, data);
        if (result < 0 || fstat(fd, &after) < 0)
            return result < 0 ? result : -errno;
        if (same_version(st, &after) || tries == COPY_TRIES)
            return 0;
        *st = after;
    }
}

static int keep_content(sv_overlay *overlay, int fd, struct stat *st, sv_data *data)
{
    if (st->st_size < SLOW_COPY)
        return copy_steady(overlay, fd, false, st, data);
    if (take_staged(overlay, st, data))
        return 0;
    int result = copy_steady(overlay, fd, true, st, data);
    if (result < 0)
        return result;
    overlay->staged[overlay->next_staged++ % SV_COUNT(overlay->staged)] =
        (sv_staged){*st, *data, sv_time_monotonic_ms()};
    return -ERESTART;
}

/* Fills the record from the real file, and moves *st on to the version that it describes. */
static int describe(sv_overlay *overlay, const char *path, bool with_content, struct stat *st,
                    sv_record *record, char **target)
{
    int result = 0;
    if (S_ISLNK(st->st_mode)) {
        result = sv_path_read_link(overlay->real, path, target);
        record->text = *target;
    } else if (S_ISREG(st->st_mode) && with_content && st->st_size) {
        struct stat opened = {0};
        SV_AUTO_CLOSE int fd = sv_file_open(overlay->real, path, &opened);
        result = fd < 0 ? fd : keep_content(overlay, fd, &opened, &record->data);
        if (result == 0)
            *st = opened;
    } else if (S_ISREG(st->st_mode) && st->st_size) {
        record->flags |= SV_RECORD_NO_CONTENT;
    }
    sv_record_set_stat(record, st);
    return result;
}

int sv_overlay_describe_base(sv_overlay *overlay, const char *path, const struct stat *st,
                             sv_record *record, char **target)
{
    struct stat real = *st;
    record->flags |= SV_RECORD_BASE;
    int result = describe(overlay, path, wants_base(overlay, path, st), &real, record, target);
    /* Removing a file takes no right to read it. */
    return result == -EACCES ? describe(overlay, path, false, &real, record, target) : result;
}

static int append_pin(sv_overlay *overlay, sv_record *record, const struct stat *st, sv_node **node)
{
    uint64_t shown = sv_overlay_shown_ino(overlay, st);
    record->op = SV_OP_PIN;
    record->shown_ino = shown == st->st_ino || record->node ? 0 : shown;
    int result = sv_overlay_append(overlay, record);
    if (result == 0)
        *node = sv_tree_node(overlay->tree, record->node ? record->node : record->seq);
    return result;
}

static int pin_name(sv_overlay *overlay, const char *path, sv_record *record, const struct stat *st,
                    sv_node **node)
{
    SV_AUTO_FREE char *above = sv_path_parent(path);
    sv_node *parent = NULL;
    int result = sv_overlay_pin(overlay, above, SV_PIN_WHOLE, &parent);
    if (result < 0 || !parent)
        return result;
    record->parent = parent->id;
    record->name = sv_path_name(path);
    result = append_pin(overlay, record, st, node);
    if (result == 0 && overlay->hooks.pinned)
        overlay->hooks.pinned(overlay->hooks.context, path, *node, st);
    return result;
}

static int pin_aliases(sv_overlay *overlay, const sv_strings *names, const sv_record *first,
                       const struct stat *st, sv_node *node)
{
    int result = 0;
    for (size_t i = 0; result == 0 && i < names->count; i++) {
        if (sv_tree_place(overlay->tree, names->items[i]).covered)
            continue;
        sv_record record = {.node = node->id, .text = first->text, .flags = SV_RECORD_ALIAS};
        if (S_ISREG(st->st_mode) && st->st_size)
            record.flags |= SV_RECORD_NO_CONTENT;
        sv_record_set_stat(&record, st);
        result = pin_name(overlay, names->items[i], &record, st, &node);
    }
    return result;
}

int sv_overlay_pin(sv_overlay *overlay, const char *path, sv_pin_use use, sv_node **node)
{
    sv_place place = sv_tree_place(overlay->tree, path);
    *node = place.node;
    if (place.node || place.covered)
        return place.node ? 0 : -ENOENT;

    struct stat st = {0};
    SV_AUTO(sv_strings) names = {0};
    SV_AUTO_FREE char *target = NULL;
    sv_record record = {0};
    int result = sv_overlay_stat_real(overlay, path, &st);
    if (result == 0)
        result = sv_overlay_real_names(overlay, &st, &names);
    if (result == 0) {
        bool with_content = use == SV_PIN_WHOLE || wants_base(overlay, path, &st);
        result = describe(overlay, path, with_content, &st, &record, &target);
    }
    if (result < 0)
        return result;
    record.links = S_ISDIR(st.st_mode) || !st.st_nlink ? 0 : st.st_nlink - 1;
    result = pin_name(overlay, path, &record, &st, node);
    return result < 0 || !*node ? result : pin_aliases(overlay, &names, &record, &st, *node);
}

int sv_overlay_pin_unnamed(sv_overlay *overlay, int fd, sv_node **node)
{
    struct stat st;
    sv_record record = {0};
    int result = fstat(fd, &st) < 0 ? -errno : keep_content(overlay, fd, &st, &record.data);
    if (result < 0)
        return result;
    sv_record_set_stat(&record, &st);
    return append_pin(overlay, &record, &st, node);
}

int sv_overlay_claim_dir(sv_overlay *overlay, const char *path)
{
    sv_place place = sv_tree_place(overlay->tree, path);
    struct stat st = {0};
    int result = sv_overlay_stat_real(overlay, path, &st);
    if (result < 0 || !S_ISDIR(st.st_mode))
        return result == -ENOENT ? 0 : result;
    bool follows = place.origin && place.node->origin == place.origin && !place.node->own_mode;
    if (place.origin && place.origin->mode && !(follows && place.origin->mode != st.st_mode))
        return 0;
    if (follows)
        result = sv_overlay_append(
            overlay,
            &(sv_record){.op = SV_OP_CHMOD, .node = place.node->id, .mode = st.st_mode & 07777});
    sv_record record = {.op = SV_OP_BASE, .path = path};
    sv_record_set_stat(&record, &st);
    return result < 0 ? result : sv_overlay_append(overlay, &record);
}

static int pin_beneath(sv_overlay *overlay, const char *path, uint64_t yield_at)
{
    if (sv_journal_seq(overlay->journal) >= yield_at) {
        sv_journal_step_aside(overlay->journal);
        sv_journal_step_back(overlay->journal);
        return -ERESTART;
    }
    sv_node *node = NULL;
    int result = sv_overlay_pin(overlay, path, SV_PIN_WHOLE, &node);
    if (result < 0 || !node || !S_ISDIR(node->mode))
        return result == -ENOENT ? 0 : result;
    SV_AUTO(sv_strings) names = {0};
    result = sv_overlay_claim_dir(overlay, path);
    if (result == 0)
        result = sv_overlay_names(overlay, path, &names);
    for (size_t i = 0; result == 0 && i < names.count; i++) {
        SV_AUTO_FREE char *child = sv_path_join(path, names.items[i]);
        result = pin_beneath(overlay, child, yield_at);
    }
    return result;
}

int sv_overlay_pin_tree(sv_overlay *overlay, const char *path)
{
    return pin_beneath(overlay, path, sv_journal_seq(overlay->journal) + FILES_PER_TURN);
}
