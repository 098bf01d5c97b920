#include "journal/ranges.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdlib.h>

void sv_ranges_add(sv_ranges *ranges, uint64_t object, uint64_t offset, uint64_t length)
{
    if (length && offset <= INT64_MAX && length <= INT64_MAX)
        *SV_APPEND(ranges->items, ranges->count) = (sv_extent){0, length, object, offset};
}

static int by_place(const void *left, const void *right)
{
    const sv_extent *a = left;
    const sv_extent *b = right;
    if (a->object != b->object)
        return a->object < b->object ? -1 : 1;
    return (a->offset > b->offset) - (a->offset < b->offset);
}

void sv_ranges_tidy(sv_ranges *ranges)
{
    if (!ranges->count)
        return;
    qsort(ranges->items, ranges->count, sizeof(sv_extent), by_place);
    sv_extent *last = ranges->items;
    for (const sv_extent *next = last + 1; next < ranges->items + ranges->count; next++) {
        if (next->object == last->object && next->offset <= last->offset + last->length)
            last->length = SV_MAX(last->length, next->offset + next->length - last->offset);
        else
            *++last = *next;
    }
    ranges->count = (size_t)(last - ranges->items) + 1;
}

size_t sv_ranges_seek(const sv_ranges *ranges, uint64_t object, uint64_t offset)
{
    size_t low = 0;
    for (size_t high = ranges->count; low < high;) {
        size_t middle = (low + high) / 2;
        const sv_extent *range = &ranges->items[middle];
        if (range->object < object ||
            (range->object == object && range->offset + range->length <= offset))
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

bool sv_ranges_overlap(const sv_ranges *ranges, uint64_t object, uint64_t offset, uint64_t length)
{
    size_t next = sv_ranges_seek(ranges, object, offset);
    return next < ranges->count && ranges->items[next].object == object &&
           ranges->items[next].offset < offset + length;
}

void sv_ranges_format(const sv_extent *items, size_t count, sv_buf *out)
{
    for (size_t i = 0; i < count; i++)
        sv_buf_printf(out, "%s%" PRIu64 ":%" PRIu64 ":%" PRIu64, out->size ? " " : "",
                      items[i].object, items[i].offset, items[i].length);
}

static bool take_number(const char **at, char separator, uint64_t *number)
{
    char *end;
    if (!isdigit((unsigned char)**at))
        return false;
    *number = strtoull(*at, &end, 10);
    *at = *end ? end + 1 : end;
    return *end == separator || !*end;
}

bool sv_ranges_parse(const char *text, sv_ranges *ranges)
{
    while (text && *text) {
        sv_extent range;
        if (!take_number(&text, ':', &range.object) || !take_number(&text, ':', &range.offset) ||
            !take_number(&text, ' ', &range.length) ||
            !sv_range_fits_file(range.offset, range.length))
            return false;
        sv_ranges_add(ranges, range.object, range.offset, range.length);
    }
    return true;
}

void sv_ranges_free(sv_ranges *ranges)
{
    free(ranges->items);
    *ranges = (sv_ranges){0};
}

void sv_ranges_add_extents(sv_ranges *ranges, const sv_extents *map)
{
    for (size_t i = 0; i < map->count; i++)
        sv_ranges_add(ranges, map->items[i].object, map->items[i].offset, map->items[i].length);
}
