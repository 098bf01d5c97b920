/* Open addressing with linear probing. Removal shifts entries back, so there are no tombstones. */
#include "lib/table.h"

#include <string.h>
#include <xxhash.h>

static void place(sv_table *table, uint32_t hash, void *item)
{
    size_t mask = table->capacity - 1;
    size_t at = hash & mask;
    while (table->items[at])
        at = (at + 1) & mask;
    table->items[at] = item;
    table->hashes[at] = hash;
}

static void grow(sv_table *table)
{
    sv_table bigger = {.capacity = SV_MAX(table->capacity * 2, 16), .count = table->count};
    bigger.items = sv_alloc(bigger.capacity * sizeof(void *));
    bigger.hashes = sv_alloc(bigger.capacity * sizeof(uint32_t));
    for (size_t i = 0; i < table->capacity; i++)
        if (table->items[i])
            place(&bigger, table->hashes[i], table->items[i]);
    sv_table_free(table);
    *table = bigger;
}

void *sv_table_find(const sv_table *table, uint64_t hash, sv_table_match match, const void *key)
{
    if (!table->count)
        return NULL;
    size_t mask = table->capacity - 1;
    for (size_t at = (uint32_t)hash & mask; table->items[at]; at = (at + 1) & mask)
        if (table->hashes[at] == (uint32_t)hash && match(table->items[at], key))
            return table->items[at];
    return NULL;
}

void sv_table_insert(sv_table *table, uint64_t hash, void *item)
{
    if (table->count * 4 >= table->capacity * 3)
        grow(table);
    place(table, (uint32_t)hash, item);
    table->count++;
}

void sv_table_remove(sv_table *table, uint64_t hash, const void *item)
{
    if (!table->count)
        return;
    size_t mask = table->capacity - 1;
    size_t hole = (uint32_t)hash & mask;
    for (; table->items[hole] != item; hole = (hole + 1) & mask)
        if (!table->items[hole])
            return;
    for (size_t at = (hole + 1) & mask; table->items[at]; at = (at + 1) & mask) {
        if (((at - table->hashes[at]) & mask) < ((at - hole) & mask))
            continue;
        table->items[hole] = table->items[at];
        table->hashes[hole] = table->hashes[at];
        hole = at;
    }
    table->items[hole] = NULL;
    table->count--;
}

void *sv_table_next(const sv_table *table, size_t *cursor)
{
    while (*cursor < table->capacity) {
        void *item = table->items[(*cursor)++];
        if (item)
            return item;
    }
    return NULL;
}

void sv_table_free(sv_table *table)
{
    free(table->items);
    free(table->hashes);
    *table = (sv_table){0};
}

uint64_t sv_table_hash_number(uint64_t number)
{
    return XXH3_64bits(&number, sizeof number);
}

uint64_t sv_table_hash_text(uint64_t seed, const char *text)
{
    return XXH3_64bits_withSeed(text, strlen(text), seed);
}

static bool has_key(const void *item, const void *key)
{
    return strcmp(((const sv_map_entry *)item)->key, key) == 0;
}

sv_map_entry *sv_map_find(const sv_map *map, const char *key)
{
    return sv_table_find(&map->table, sv_table_hash_text(0, key), has_key, key);
}

sv_map_entry *sv_map_insert(sv_map *map, const char *key)
{
    sv_map_entry *entry = sv_map_find(map, key);
    if (!entry) {
        size_t size = strlen(key) + 1;
        entry = sv_alloc(sizeof *entry + size);
        memcpy(entry->key, key, size);
        sv_table_insert(&map->table, sv_table_hash_text(0, key), entry);
    }
    return entry;
}

void *sv_map_get(const sv_map *map, const char *key)
{
    const sv_map_entry *entry = sv_map_find(map, key);
    return entry ? entry->value : NULL;
}

void sv_map_remove(sv_map *map, const char *key)
{
    sv_map_entry *entry = sv_map_find(map, key);
    if (entry)
        sv_table_remove(&map->table, sv_table_hash_text(0, key), entry);
    free(entry);
}

sv_map_entry *sv_map_next(const sv_map *map, size_t *cursor)
{
    return sv_table_next(&map->table, cursor);
}

void sv_map_free(sv_map *map)
{
    for (size_t i = 0; i < map->table.capacity; i++)
        free(map->table.items[i]);
    sv_table_free(&map->table);
}
