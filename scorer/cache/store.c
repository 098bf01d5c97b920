#include "scorer/cache/store.h"

#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#include "lib/clock.h"
#include "lib/file.h"
#include "lib/path.h"
#include "lib/text.h"

/* The least that an entry counts for, so that the budget bounds their number too. */
#define LEAST_SIZE (32U << 10)

static char *path_of(const sv_hash *key)
{
    return sv_path_join(SV_STORE_DIRECTORY, sv_hash_format(key).text);
}

static sv_hash checksum(const sv_hash *key, const char *data, size_t size)
{
    sv_hasher hasher;
    sv_hasher_start(&hasher);
    sv_hasher_add(&hasher, key->bytes, SV_HASH_SIZE);
    sv_hasher_add(&hasher, data, size);
    return sv_hasher_finish(&hasher);
}

/* The age of one from the future is unknown: the clock has been set back. */
static bool expired(const struct stat *st)
{
    time_t age = sv_time_split(sv_time_now()).tv_sec - st->st_mtim.tv_sec;
    return age < 0 || age > (time_t)SV_STORE_LIFETIME_SECONDS;
}

bool sv_store_get(int state, const sv_hash *key, sv_buf *data)
{
    struct stat st;
    SV_AUTO_FREE char *path = path_of(key);
    SV_AUTO_CLOSE int fd = sv_file_open(state, path, &st);
    if (fd >= 0 && !expired(&st) &&
        sv_fd_read_all(fd, SV_STORE_MAX_ENTRY + SV_HASH_SIZE, data) >= 0 &&
        data->size >= SV_HASH_SIZE) {
        size_t size = data->size - SV_HASH_SIZE;
        sv_hash sum = checksum(key, data->data, size);
        if (memcmp(sum.bytes, data->data + size, SV_HASH_SIZE) == 0) {
            sv_buf_resize(data, size);
            return true;
        }
    }
    sv_buf_free(data);
    return false;
}

void sv_store_put(int state, const sv_hash *key, const sv_buf *data)
{
    if (data->size > SV_STORE_MAX_ENTRY || sv_path_make_dirs(state, SV_STORE_DIRECTORY, 0700) < 0)
        return;
    SV_AUTO(sv_buf) entry = {0};
    SV_AUTO_FREE char *path = path_of(key);
    sv_hash sum = checksum(key, sv_buf_text(data), data->size);
    sv_buf_add(&entry, sv_buf_text(data), data->size);
    sv_buf_add(&entry, sum.bytes, SV_HASH_SIZE);
    (void)sv_file_replace(state, path, entry.data, entry.size, 0600, SV_FILE_ATOMIC);
}

void sv_store_drop(int state, const sv_hash *key)
{
    SV_AUTO_FREE char *path = path_of(key);
    (void)sv_dir_remove(state, path);
}

typedef struct {
    const char *name;
    struct stat st;
} listed;

static int newest_first(const void *a, const void *b)
{
    return sv_time_compare(((const listed *)b)->st.st_mtim, ((const listed *)a)->st.st_mtim);
}

uint64_t sv_store_trim(int state, uint64_t budget)
{
    SV_AUTO(sv_strings) names = {0};
    SV_AUTO_CLOSE int dir = sv_path_open(state, SV_STORE_DIRECTORY, O_PATH | O_DIRECTORY, 0);
    if (dir < 0 || sv_dir_list(dir, "", &names) < 0)
        return 0;
    SV_AUTO_FREE listed *entries = sv_realloc(NULL, names.count + 1, sizeof *entries);
    size_t count = 0;
    for (size_t i = 0; i < names.count; i++)
        if (sv_path_stat(dir, names.items[i], &entries[count].st) == 0)
            entries[count++].name = names.items[i];
    qsort(entries, count, sizeof *entries, newest_first);

    uint64_t used = 0;
    uint64_t freed = 0;
    for (const listed *entry = entries; entry < entries + count; entry++) {
        uint64_t size = (uint64_t)entry->st.st_size;
        bool stale = expired(&entry->st);
        used += stale ? 0 : SV_MAX(size, LEAST_SIZE);
        if ((stale || used > budget) && sv_dir_remove(dir, entry->name) == 0)
            freed += size;
    }
    return freed;
}
