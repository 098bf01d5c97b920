/* A file's contents as a map from its offsets to ranges of objects. What is not mapped is a hole.
 * A map starts as {0}.
 */
#pragma once

#include "journal/record.h"

typedef struct {
    uint64_t at; /* in the file */
    uint64_t length;
    uint64_t object;
    uint64_t offset; /* in the object */
} sv_extent;

typedef struct sv_extents {
    sv_extent *items; /* ascending, without overlap */
    uint32_t count;
    uint32_t capacity;
} sv_extents;

/* Maps data at the offset `at`, over whatever was there. */
void sv_extents_write(sv_extents *map, uint64_t at, const sv_data *data);
/* Unmaps [from, to). */
void sv_extents_clear(sv_extents *map, uint64_t from, uint64_t to);
/* The index of the first extent that ends after `at`. */
size_t sv_extents_seek(const sv_extents *map, uint64_t at);
void sv_extents_free(sv_extents *map);
