#include "scorer/memory/lineage.h"

#include <string.h>

#include "lib/file.h"
#include "lib/table.h"

#define LINEAGE_PATH "memory/lineage"
#define MAX_BYTES (1U << 20)
#define NOTHING 0

typedef struct {
    uint64_t before;
    uint64_t after;
} step;

static uint64_t key_of(const char *path, const sv_hash *version)
{
    sv_hasher hasher;
    sv_hasher_start(&hasher);
    sv_hasher_add_text(&hasher, path);
    sv_hasher_add(&hasher, version->bytes, sizeof version->bytes);
    sv_hash hash = sv_hasher_finish(&hasher);
    uint64_t key;
    memcpy(&key, hash.bytes, sizeof key);
    return key | 1;
}

static void load(sv_lineage *lineage, int project_state)
{
    if (lineage->loaded)
        return;
    lineage->loaded = true;
    if (sv_file_read(project_state, LINEAGE_PATH, MAX_BYTES, &lineage->steps) < 0 ||
        lineage->steps.size % sizeof(step))
        sv_buf_free(&lineage->steps);
}

int sv_lineage_record(int project_state, const sv_score_file *files, size_t count, sv_error *err)
{
    SV_AUTO(sv_lineage) lineage = {0};
    SV_AUTO(sv_map) places = {0};
    load(&lineage, project_state);
    for (size_t i = 0; i < count; i++)
        if (S_ISREG(files[i].before.mode))
            sv_map_insert(&places, files[i].path)->count = i;
    for (size_t i = 0; i < count; i++) {
        if (!S_ISREG(files[i].after.mode))
            continue;
        const sv_map_entry *place = sv_map_find(&places, files[i].from ?: files[i].path);
        step next = {place ? key_of(place->key, &files[place->count].before.hash) : NOTHING,
                     key_of(files[i].path, &files[i].after.hash)};
        sv_buf_add(&lineage.steps, &next, sizeof next);
    }
    size_t size = SV_MIN(lineage.steps.size, MAX_BYTES);
    const char *latest = sv_buf_text(&lineage.steps) + lineage.steps.size - size;
    int result = sv_file_replace(project_state, LINEAGE_PATH, latest, size, 0600, SV_FILE_ATOMIC);
    return result < 0 ? sv_error_errno(err, result, "cannot write the project's history") : 0;
}

bool sv_lineage_traces(sv_lineage *lineage, int project_state, const char *path,
                       const sv_hash *version, const sv_hash *kept)
{
    load(lineage, project_state);
    uint64_t key = key_of(path, version);
    uint64_t goal = kept ? key_of(path, kept) : NOTHING;
    for (size_t end = lineage->steps.size; end && key != NOTHING && key != goal;
         end -= sizeof(step)) {
        step last;
        memcpy(&last, lineage->steps.data + end - sizeof last, sizeof last);
        if (last.after == key)
            key = last.before;
    }
    return key == NOTHING || key == goal;
}

void sv_lineage_free(sv_lineage *lineage)
{
    sv_buf_free(&lineage->steps);
}
