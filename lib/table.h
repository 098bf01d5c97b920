/* Hash tables. Both kinds start as {0}, and neither may change while it is being iterated. */
#pragma once

#include "lib/mem.h"

/* A set of items that carry their own keys. The caller hashes and compares. */
typedef struct {
    void **items;
    uint32_t *hashes;
    size_t capacity;
    size_t count;
} sv_table;

typedef bool (*sv_table_match)(const void *item, const void *key);

void *sv_table_find(const sv_table *table, uint64_t hash, sv_table_match match, const void *key);
void sv_table_insert(sv_table *table, uint64_t hash, void *item);
void sv_table_remove(sv_table *table, uint64_t hash, const void *item);
/* Iterates from *cursor = 0; NULL at the end. */
void *sv_table_next(const sv_table *table, size_t *cursor);
void sv_table_free(sv_table *table); /* not the items */

uint64_t sv_table_hash_number(uint64_t number);
uint64_t sv_table_hash_text(uint64_t seed, const char *text);

/* Strings to pointers. Keys are copied; values stay the caller's. */
typedef struct {
    sv_table table;
} sv_map;

typedef struct {
    void *value;
    size_t count; /* the caller's, for tallies */
    char key[];
} sv_map_entry;

sv_map_entry *sv_map_find(const sv_map *map, const char *key);
/* Finds the entry or adds a zeroed one. Its address stays valid until it is removed. */
sv_map_entry *sv_map_insert(sv_map *map, const char *key);
void *sv_map_get(const sv_map *map, const char *key); /* the value, or NULL */
void sv_map_remove(sv_map *map, const char *key);
sv_map_entry *sv_map_next(const sv_map *map, size_t *cursor);
void sv_map_free(sv_map *map);
