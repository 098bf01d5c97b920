#include "journal/extents.h"

#include <string.h>

static uint64_t end_of(const sv_extent *extent)
{
    return extent->at + extent->length;
}

size_t sv_extents_seek(const sv_extents *map, uint64_t at)
{
    size_t low = 0;
    size_t high = map->count;
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (end_of(&map->items[middle]) <= at)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

/* Replaces the extents [first, last) by `count` others. */
static void splice(sv_extents *map, size_t first, size_t last, const sv_extent *with, size_t count)
{
    size_t total = map->count - (last - first) + count;
    if (!total) {
        sv_extents_free(map);
        return;
    }
    if (total > map->capacity) {
        map->capacity = (uint32_t)(total + total / 2);
        map->items = sv_realloc(map->items, map->capacity, sizeof(sv_extent));
    }
    if (last != first + count)
        memmove(map->items + first + count, map->items + last,
                (map->count - last) * sizeof(sv_extent));
    memcpy(map->items + first, with, count * sizeof(sv_extent));
    map->count = (uint32_t)total;
}

static void replace_range(sv_extents *map, uint64_t from, uint64_t to, const sv_extent *with)
{
    size_t first = sv_extents_seek(map, from);
    size_t last = first;
    while (last < map->count && map->items[last].at < to)
        last++;

    sv_extent pieces[3];
    size_t count = 0;
    if (first < last && map->items[first].at < from) {
        pieces[count] = map->items[first];
        pieces[count++].length = from - map->items[first].at;
    }
    if (with)
        pieces[count++] = *with;
    if (first < last && end_of(&map->items[last - 1]) > to) {
        const sv_extent *cut = &map->items[last - 1];
        pieces[count++] =
            (sv_extent){to, end_of(cut) - to, cut->object, cut->offset + (to - cut->at)};
    }
    splice(map, first, last, pieces, count);
}

void sv_extents_write(sv_extents *map, uint64_t at, const sv_data *data)
{
    if (!data->length)
        return;
    sv_extent *tail = map->count ? &map->items[map->count - 1] : NULL;
    if (tail && end_of(tail) == at && tail->object == data->object &&
        tail->offset + tail->length == data->offset) {
        tail->length += data->length;
        return;
    }
    sv_extent extent = {at, data->length, data->object, data->offset};
    replace_range(map, at, end_of(&extent), &extent);
}

void sv_extents_clear(sv_extents *map, uint64_t from, uint64_t to)
{
    if (from < to)
        replace_range(map, from, to, NULL);
}

void sv_extents_free(sv_extents *map)
{
    free(map->items);
    *map = (sv_extents){0};
}
