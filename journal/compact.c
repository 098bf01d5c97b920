#include "journal/compact.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

#include "journal/apply.h"
#include "journal/internal.h"
#include "lib/clock.h"
#include "lib/file.h"

#define DRAFT_FILE SV_RECORDS_FILE ".new"
/* Fewer obsolete records than this load in less time than a rewrite takes. */
#define SLACK 1000
#define NANOSECONDS 1000000000LL

/* Each record is applied to a new tree, so one that a reader would refuse is never written. */
typedef struct {
    sv_tree *tree;
    sv_buf bytes;
    uint64_t seq;
    int result;
} draft;

static void draft_free(draft *self)
{
    sv_tree_free(self->tree);
    sv_buf_free(&self->bytes);
}

/* Returns the record's number, which is the id of any node that it makes. */
static uint64_t emit(draft *self, sv_record record)
{
    sv_step step;
    record.seq = ++self->seq;
    if (self->result == 0)
        self->result = sv_step_prepare(self->tree, &record, &step);
    if (self->result == 0) {
        sv_step_commit(self->tree, &step);
        sv_record_encode(&record, &self->bytes);
    }
    return record.seq;
}

/* 0 for a time that a record cannot have. */
static int64_t as_record_time(struct timespec time)
{
    bool fits = time.tv_sec >= 0 && time.tv_sec < INT64_MAX / NANOSECONDS;
    return fits ? time.tv_sec * NANOSECONDS + time.tv_nsec : 0;
}

static sv_data data_of(const sv_extent *extent)
{
    return (sv_data){extent->object, extent->offset, extent->length, 0};
}

/* Nothing is merged here, so an origin only has to go on covering the real file. */
static void emit_origins(draft *self, const sv_origin *above)
{
    for (const sv_origin *origin = above->children; origin; origin = origin->next) {
        SV_AUTO_FREE char *path = sv_origin_path(origin);
        if (origin->mode)
            emit(self, (sv_record){.op = SV_OP_BASE,
                                   .flags = SV_RECORD_NO_CONTENT,
                                   .path = path,
                                   .mode = origin->mode,
                                   .text = origin->target});
        emit_origins(self, origin);
    }
}

static void emit_times(draft *self, const sv_node *node, uint64_t id)
{
    emit(self, (sv_record){.op = SV_OP_UTIMES,
                           .time = as_record_time(node->ctime),
                           .node = id,
                           .atime = node->atime,
                           .mtime = node->mtime});
}

/* Most files take one record, whose time becomes their mtime. */
static void emit_file(draft *self, const sv_node *node, sv_record make)
{
    const sv_extents *map = &node->content;
    size_t next = map->count && map->items[0].at == 0;
    make.op = sv_op_that_makes(node->mode);
    make.time = as_record_time(node->mtime);
    if (next)
        make.data = data_of(map->items);
    uint64_t id = emit(self, make);
    uint64_t size = make.data.length;
    for (; next < map->count; next++) {
        const sv_extent *extent = &map->items[next];
        emit(self, (sv_record){.op = SV_OP_WRITE,
                               .time = make.time,
                               .node = id,
                               .offset = extent->at,
                               .data = data_of(extent)});
        size = extent->at + extent->length;
    }
    if (S_ISREG(node->mode) && size != node->size)
        emit(self,
             (sv_record){.op = SV_OP_TRUNCATE, .time = make.time, .node = id, .size = node->size});
    if (!make.time)
        emit_times(self, node, id);
}

/* The new id of a file that has been written under another of its names, or 0. */
static uint64_t find_written(const draft *self, const sv_node *node)
{
    for (const sv_entry *name = node->names; name && node->names->next_name;
         name = name->next_name) {
        SV_AUTO_FREE char *path = sv_entry_path(name);
        const sv_node *written = sv_tree_place(self->tree, path).node;
        if (written)
            return written->id;
    }
    return 0;
}

static void emit_directory(draft *self, const sv_tree *old, const sv_node *dir,
                           const sv_origin *origin, uint64_t id);

static void emit_entry(draft *self, const sv_tree *old, const sv_entry *entry,
                       const sv_origin *origin, uint64_t parent)
{
    const sv_node *node = entry->node;
    sv_record make = {.parent = parent,
                      .name = entry->name,
                      .text = node->target,
                      .mode = node->mode,
                      .uid = node->uid,
                      .gid = node->gid,
                      .rdev = node->rdev};
    uint64_t written = find_written(self, node);
    if (written) {
        emit(self, (sv_record){.op = SV_OP_LINK,
                               .time = as_record_time(node->mtime),
                               .node = written,
                               .parent = parent,
                               .name = entry->name});
    } else if (S_ISDIR(node->mode)) {
        /* One that was only pinned must go on following the real one. */
        bool pinned = origin && node->origin == origin;
        make.op = pinned ? SV_OP_PIN : SV_OP_MKDIR;
        make.ino = pinned ? origin->ino : 0;
        emit_directory(self, old, node, origin, emit(self, make));
    } else {
        emit_file(self, node, make);
    }
}

static void emit_directory(draft *self, const sv_tree *old, const sv_node *dir,
                           const sv_origin *origin, uint64_t id)
{
    for (const sv_entry *entry = dir->children; entry; entry = entry->next)
        emit_entry(self, old, entry, sv_tree_origin(old, origin, entry->name), id);
    if (dir->own_mode)
        emit(self, (sv_record){.op = SV_OP_CHMOD, .node = id, .mode = dir->mode & 07777});
    if (dir->own_owner)
        emit(self, (sv_record){.op = SV_OP_CHOWN, .node = id, .uid = dir->uid, .gid = dir->gid});
    emit_times(self, dir, id);
}

/* About as many records as a rewrite would leave, and never much fewer. */
static uint64_t count_needed(const sv_tree *tree)
{
    uint64_t count = tree->entries.count + tree->origins.count;
    const sv_node *node;
    for (size_t at = 0; (node = sv_table_next(&tree->nodes, &at));)
        count += node->content.count ? node->content.count - 1 : 1;
    return count;
}

static int replace_records(const sv_journal *journal, const sv_buf *bytes)
{
    SV_AUTO_CLOSE int fd =
        openat(journal->dir, DRAFT_FILE, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600);
    int result = fd < 0 ? -errno : sv_records_write_header(fd);
    if (result == 0)
        result = sv_fd_write_at(fd, bytes->data, bytes->size, SV_RECORDS_HEADER_SIZE);
    if (result == 0 && (fdatasync(fd) < 0 ||
                        renameat(journal->dir, DRAFT_FILE, journal->dir, SV_RECORDS_FILE) < 0 ||
                        fsync(journal->dir) < 0))
        result = -errno;
    unlinkat(journal->dir, DRAFT_FILE, 0);
    return result;
}

int sv_journal_compact(sv_journal *journal)
{
    const sv_tree *old = journal->tree;
    uint64_t needed = count_needed(old);
    /* A chain would no longer fit the records. */
    if (journal->end.seq < needed + needed / 2 + SLACK ||
        faccessat(journal->dir, SV_CHAIN_FILE, F_OK, 0) == 0)
        return 0;
    SV_AUTO(draft) self = {.tree = sv_tree_new()};
    emit(&self, (sv_record){.op = SV_OP_BEGIN, .time = sv_time_now()});
    emit_origins(&self, old->origin_root);
    emit_directory(&self, old, old->root, old->origin_root, SV_NODE_ROOT);
    /* The marker spares readers from checking data, of which parts have no checksum. */
    emit(&self, (sv_record){.op = SV_OP_SYNC, .offset = self.seq});
    journal->append_error = -ESTALE;
    return self.result < 0 ? self.result : replace_records(journal, &self.bytes);
}
