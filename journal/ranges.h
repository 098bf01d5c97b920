/* Sets of byte ranges in objects. As text they are "OBJECT:OFFSET:LENGTH", with a space between. */
#pragma once

#include "journal/extents.h"

/* Ranges of objects; an extent's `at` is not used. A list starts as {0}. */
typedef struct {
    sv_extent *items;
    size_t count;
} sv_ranges;

void sv_ranges_add(sv_ranges *ranges, uint64_t object, uint64_t offset, uint64_t length);
void sv_ranges_add_extents(sv_ranges *ranges, const sv_extents *map);
/* Sorts them, and joins those that touch. Nothing can be added afterwards. */
void sv_ranges_tidy(sv_ranges *ranges);
/* For these two the list must be tidy. The first gives the index of the first range that ends
 * after this place. */
size_t sv_ranges_seek(const sv_ranges *ranges, uint64_t object, uint64_t offset);
bool sv_ranges_overlap(const sv_ranges *ranges, uint64_t object, uint64_t offset, uint64_t length);
void sv_ranges_format(const sv_extent *items, size_t count, sv_buf *out);
/* Adds those in `text`, which may be NULL. Stops at a malformed one, and then returns false. */
bool sv_ranges_parse(const char *text, sv_ranges *ranges);
void sv_ranges_free(sv_ranges *ranges);
