#include "journal/objects.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <linux/fs.h>
#include <stdio.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>
#include <xxhash.h>

#include "journal/sizes.h"
#include "lib/file.h"

/* A full object can be deleted whole, and a new one tells the janitor that the journal grows. */
#define LARGEST_APPENDED (64U << 20)
#define OPEN_SLOTS 64
#define BLOCK_SIZE_BYTES (256U << 10)
/* Beyond this many objects, one syncfs is cheaper than a sync of each. */
#define MOST_SINGLE_SYNCS 64

typedef struct {
    uint64_t id; /* 0: free */
    uint64_t size;
    uint64_t used;
    int fd;
    bool writable;
    bool unsynced;
} slot;

struct sv_objects {
    int dir;
    uint64_t last_id; /* 0 until the directory has been listed */
    uint64_t segment;
    uint64_t clock;
    sv_unsynced unsynced;
    char *block;
    slot slots[OPEN_SLOTS];
};

typedef struct {
    char text[48];
} object_name;

static object_name name_of(uint64_t id)
{
    object_name name;
    snprintf(name.text, sizeof name.text, SV_OBJECTS_DIR "/%" PRIu64, id);
    return name;
}

sv_objects *sv_objects_new(int journal_dir)
{
    sv_objects *objects = sv_alloc(sizeof *objects);
    objects->dir = objects->unsynced.dir = journal_dir;
    return objects;
}

static void close_slot(slot *open)
{
    if (open->id)
        close(open->fd);
    *open = (slot){0};
}

void sv_objects_free(sv_objects *objects)
{
    if (!objects)
        return;
    for (size_t i = 0; i < OPEN_SLOTS; i++)
        close_slot(&objects->slots[i]);
    free(objects->unsynced.ids);
    free(objects->block);
    free(objects);
}

static int open_slot(sv_objects *objects, uint64_t id, bool writable, slot **out)
{
    if (!id)
        return -ENOENT;
    slot *best = objects->slots;
    for (slot *open = objects->slots; open < objects->slots + OPEN_SLOTS && best->id != id; open++)
        if (open->id == id || open->used < best->used)
            best = open;
    if (best->id != id || (writable && !best->writable)) {
        close_slot(best);
        int flags = (writable ? O_RDWR : O_RDONLY) | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK;
        SV_AUTO_CLOSE int fd = openat(objects->dir, name_of(id).text, flags);
        struct stat st;
        if (fd < 0 || fstat(fd, &st) < 0)
            return -errno;
        *best = (slot){id, (uint64_t)st.st_size, .fd = sv_fd_steal(&fd), .writable = writable};
    }
    best->used = ++objects->clock;
    *out = best;
    return 0;
}

static int list_ids(const sv_objects *objects, uint64_t **ids, size_t *count)
{
    SV_AUTO(sv_strings) names = {0};
    int result = sv_dir_list(objects->dir, SV_OBJECTS_DIR, &names);
    for (size_t i = 0; i < names.count; i++)
        *SV_APPEND(*ids, *count) = strtoull(names.items[i], NULL, 10);
    return result;
}

static int find_last_id(sv_objects *objects)
{
    SV_AUTO_FREE uint64_t *ids = NULL;
    size_t count = 0;
    int result = objects->last_id ? 0 : list_ids(objects, &ids, &count);
    for (size_t i = 0; result == 0 && i < count; i++)
        objects->last_id = SV_MAX(objects->last_id, ids[i]);
    return result;
}

static int create_object(sv_objects *objects, uint64_t *id)
{
    int result = find_last_id(objects);
    if (result < 0)
        return result;
    int fd = openat(objects->dir, name_of(++objects->last_id).text,
                    O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    if (fd < 0)
        return -errno;
    *id = objects->last_id;
    return fd;
}

void sv_objects_mark_unsynced(sv_objects *objects, uint64_t id)
{
    sv_unsynced *list = &objects->unsynced;
    for (size_t i = 0; i < list->count; i++)
        if (list->ids[i] == id)
            return;
    if (list->count <= MOST_SINGLE_SYNCS)
        *SV_APPEND(list->ids, list->count) = id;
}

int sv_objects_add(sv_objects *objects, uint64_t *own, const void *bytes, size_t size,
                   sv_data *data)
{
    *data = (sv_data){0};
    if (!size)
        return 0;
    uint64_t *id = own ? own : &objects->segment;
    slot *open = NULL;
    int result = open_slot(objects, *id, true, &open);
    /* There is none yet, or all of it was pruned. */
    if (result == -ENOENT) {
        SV_AUTO_CLOSE int fd = create_object(objects, id);
        result = fd < 0 ? fd : open_slot(objects, *id, true, &open);
    }
    if (result < 0 || !open)
        return result;
    result = sv_fd_write_at(open->fd, bytes, size, open->size);
    if (result < 0) {
        /* Give the space back; no record names these bytes. */
        SV_UNUSED int trimmed = ftruncate(open->fd, (off_t)open->size);
        return result;
    }
    *data = (sv_data){*id, open->size, size, XXH3_64bits(bytes, size)};
    open->size += size;
    if (!open->unsynced)
        sv_objects_mark_unsynced(objects, *id);
    open->unsynced = true;
    if (open->size >= LARGEST_APPENDED)
        *id = 0;
    return 0;
}

int sv_objects_import_begin(sv_objects *objects, sv_import *import)
{
    *import = (sv_import){0};
    import->fd = create_object(objects, &import->data.object);
    return SV_MIN(import->fd, 0);
}

static void free_state(XXH3_state_t **state)
{
    XXH3_freeState(*state);
}

#define AUTO_XXH3 __attribute__((cleanup(free_state))) XXH3_state_t *

int sv_objects_import_copy(sv_import *import, int source)
{
    struct stat st;
    if (fstat(source, &st) == 0 && (uint64_t)st.st_size > SV_SIZE_MAX_COPIED)
        return -EFBIG;
    bool cloned = source == import->fd || ioctl(import->fd, FICLONE, source) == 0;
    SV_AUTO_FREE char *block = sv_realloc(NULL, BLOCK_SIZE_BYTES, 1);
    AUTO_XXH3 state = XXH3_createState();
    if (XXH3_64bits_reset(state) != XXH_OK)
        return -ENOMEM;
    uint64_t at = 0;
    for (ssize_t count = BLOCK_SIZE_BYTES; count == BLOCK_SIZE_BYTES; at += (uint64_t)count) {
        count = sv_fd_read_at(cloned ? import->fd : source, block, BLOCK_SIZE_BYTES, at);
        if (count < 0)
            return (int)count;
        XXH3_64bits_update(state, block, (size_t)count);
        if (cloned || !count || sv_bytes_are_zero(block, (size_t)count))
            continue;
        int result = sv_fd_write_at(import->fd, block, (size_t)count, at);
        if (result < 0)
            return result;
    }
    import->data.length = at;
    import->data.checksum = XXH3_64bits_digest(state);
    return ftruncate(import->fd, (off_t)at) < 0 ? -errno : 0;
}

int sv_objects_import_end(sv_objects *objects, sv_import *import, int result)
{
    if (close(sv_fd_steal(&import->fd)) < 0 && result == 0)
        result = -errno;
    if (result == 0)
        sv_objects_mark_unsynced(objects, import->data.object);
    else
        unlinkat(objects->dir, name_of(import->data.object).text, 0);
    return result;
}

/* -EBADMSG if the bytes are not there. */
static int read_object(sv_objects *objects, uint64_t id, uint64_t offset, void *bytes, size_t size)
{
    slot *open = NULL;
    int result = open_slot(objects, id, false, &open);
    if (result < 0 || !open)
        return result == -ENOENT ? -EBADMSG : result;
    ssize_t count = sv_fd_read_at(open->fd, bytes, size, offset);
    return count < 0 ? (int)count : (size_t)count < size ? -EBADMSG : 0;
}

int sv_objects_read(sv_objects *objects, const sv_extents *map, uint64_t at, void *bytes,
                    size_t size)
{
    char *out = bytes;
    uint64_t end = at + size;
    for (size_t i = sv_extents_seek(map, at); at < end; i++) {
        const sv_extent *extent = i < map->count ? &map->items[i] : NULL;
        uint64_t start = extent ? SV_MIN(SV_MAX(extent->at, at), end) : end;
        memset(out, 0, start - at);
        out += start - at;
        if (!extent || start == end)
            break;
        at = SV_MIN(extent->at + extent->length, end);
        int result = read_object(objects, extent->object, extent->offset + (start - extent->at),
                                 out, at - start);
        if (result < 0)
            return result == -EBADMSG ? -EIO : result;
        out += at - start;
    }
    return 0;
}

int sv_objects_check(sv_objects *objects, const sv_data *data, sv_hash *digest)
{
    if (!objects->block)
        objects->block = sv_realloc(NULL, BLOCK_SIZE_BYTES, 1);
    AUTO_XXH3 state = data->length > BLOCK_SIZE_BYTES ? XXH3_createState() : NULL;
    if (data->length > BLOCK_SIZE_BYTES && XXH3_64bits_reset(state) != XXH_OK)
        return -ENOMEM;
    sv_hasher hasher;
    if (digest)
        sv_hasher_start(&hasher);
    for (uint64_t at = 0; at < data->length; at += BLOCK_SIZE_BYTES) {
        size_t size = SV_MIN(data->length - at, BLOCK_SIZE_BYTES);
        int result = read_object(objects, data->object, data->offset + at, objects->block, size);
        if (result < 0)
            return result;
        if (state)
            XXH3_64bits_update(state, objects->block, size);
        if (digest)
            sv_hasher_add(&hasher, objects->block, size);
    }
    if (digest)
        *digest = sv_hasher_finish(&hasher);
    uint64_t sum = state ? XXH3_64bits_digest(state) : XXH3_64bits(objects->block, data->length);
    return sum == data->checksum ? 0 : -EBADMSG;
}

sv_unsynced sv_objects_take_unsynced(sv_objects *objects)
{
    sv_unsynced taken = objects->unsynced;
    objects->unsynced = (sv_unsynced){.dir = objects->dir};
    for (size_t i = 0; i < OPEN_SLOTS; i++)
        objects->slots[i].unsynced = false;
    return taken;
}

int sv_unsynced_sync(sv_unsynced *unsynced)
{
    SV_AUTO_FREE uint64_t *ids = SV_STEAL(unsynced->ids);
    size_t count = unsynced->count;
    for (size_t i = 0; count && i <= count; i++) {
        object_name name = i < count ? name_of(ids[i]) : (object_name){SV_OBJECTS_DIR};
        SV_AUTO_CLOSE int fd =
            count > MOST_SINGLE_SYNCS ? -1 : openat(unsynced->dir, name.text, O_RDONLY | O_CLOEXEC);
        /* This needs no descriptor, so running out of them does not fail a sync. */
        if (fd < 0)
            return syncfs(unsynced->dir) < 0 ? -errno : 0;
        if ((i < count ? fdatasync(fd) : fsync(fd)) < 0)
            return -errno;
    }
    return 0;
}

/* The newest object stays, if only as a hole, so that its number is never used again. */
static int erase(sv_objects *objects, uint64_t id, uint64_t from, uint64_t to)
{
    static const char zeros[4096];
    slot *open = NULL;
    int result = find_last_id(objects);
    if (result == 0)
        result = open_slot(objects, id, true, &open);
    if (result < 0 || !open)
        return result == -ENOENT ? 0 : result;
    if (from == 0 && to >= open->size && id < objects->last_id) {
        close_slot(open);
        return unlinkat(objects->dir, name_of(id).text, 0) < 0 ? -errno : 0;
    }
    to = SV_MIN(to, open->size);
    if (from >= to || fallocate(open->fd, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, (off_t)from,
                                (off_t)(to - from)) == 0)
        return 0;
    for (; result == 0 && from < to; from += sizeof zeros)
        result = sv_fd_write_at(open->fd, zeros, SV_MIN(sizeof zeros, to - from), from);
    return result;
}

int sv_objects_erase(sv_objects *objects, const sv_extent *range)
{
    return erase(objects, range->object, range->offset, range->offset + range->length);
}

static int by_id(const void *left, const void *right)
{
    uint64_t a = *(const uint64_t *)left;
    uint64_t b = *(const uint64_t *)right;
    return (a > b) - (a < b);
}

int sv_objects_keep_only(sv_objects *objects, const sv_extent *live, size_t count)
{
    SV_AUTO_FREE uint64_t *ids = NULL;
    size_t id_count = 0;
    int result = list_ids(objects, &ids, &id_count);
    if (id_count)
        qsort(ids, id_count, sizeof *ids, by_id);
    size_t next = 0;
    for (size_t i = 0; result == 0 && i < id_count; i++) {
        while (next < count && live[next].object < ids[i])
            next++;
        uint64_t kept = 0;
        for (; result == 0 && next < count && live[next].object == ids[i]; next++) {
            if (live[next].offset > kept)
                result = erase(objects, ids[i], kept, live[next].offset);
            kept = live[next].offset + live[next].length;
        }
        if (result == 0)
            result = erase(objects, ids[i], kept, UINT64_MAX);
    }
    return result;
}
