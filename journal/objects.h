/* The object store: numbered files that only ever grow, holding the bytes that records name.
 *
 * Small files share a segment, since creating a file for each costs more than writing it. A large
 * one has an object of its own, so that its extents stay contiguous. Only a bounded number of
 * descriptors is held. Failures are negative errnos.
 */
#pragma once

#include "journal/extents.h"
#include "lib/hash.h"

#define SV_OBJECTS_DIR "objects"
#define SV_OBJECTS_SMALL 65536

typedef struct sv_objects sv_objects;

/* `journal_dir` is borrowed, and may be negative for a journal that does not exist. */
sv_objects *sv_objects_new(int journal_dir);
void sv_objects_free(sv_objects *objects);

/* Appends bytes to the object *own, making one if that is 0; or to the segment if own is NULL. */
int sv_objects_add(sv_objects *objects, uint64_t *own, const void *bytes, size_t size,
                   sv_data *data);

/* Copying a large file has three steps, so that the slow one can run without a lock. */
typedef struct {
    int fd;
    sv_data data;
} sv_import;

int sv_objects_import_begin(sv_objects *objects, sv_import *import);
/* Reflinks or copies all of `source`, keeping holes. If the caller filled import->fd
 * itself, it passes that. Thread-safe. */
int sv_objects_import_copy(sv_import *import, int source);
/* Keeps the object if `result` is 0, and deletes it otherwise. Returns `result`. */
int sv_objects_import_end(sv_objects *objects, sv_import *import, int result);

/* Reads exactly [at, at + size) of a file, holes as zeros. A short object gives -EIO. */
int sv_objects_read(sv_objects *objects, const sv_extents *map, uint64_t at, void *bytes,
                    size_t size);
/* Checks the bytes against their checksum: -EBADMSG if they differ or are gone. With `digest`, it
 * also hashes them. */
int sv_objects_check(sv_objects *objects, const sv_data *data, sv_hash *digest);

/* The objects that have changed since they were last synced. */
typedef struct {
    int dir;
    uint64_t *ids;
    size_t count;
} sv_unsynced;

void sv_objects_mark_unsynced(sv_objects *objects, uint64_t id);
sv_unsynced sv_objects_take_unsynced(sv_objects *objects);
/* Makes them durable and frees the list. Thread-safe. */
int sv_unsynced_sync(sv_unsynced *unsynced);

/* Erases a range, and deletes its object if that is all of it. */
int sv_objects_erase(sv_objects *objects, const sv_extent *range);
/* Erases every byte that none of the `live` ranges covers. They are in order. */
int sv_objects_keep_only(sv_objects *objects, const sv_extent *live, size_t count);
