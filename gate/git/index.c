#include "gate/git/index.h"

#include <string.h>
#include <sys/stat.h>

/* From gitformat-index(5). */
enum {
    HEADER_SIZE = 12,
    VERSION_AT = 7,
    MODE_AT = 24,
    MODE_SIZE = 4,
    ID_AT = 40,
    FLAGS_AT = 60,
    NAME_AT = 62,
    EXTENDED = 0x40, /* in the first byte of the flags: two more bytes of them follow */
    MORE_DIGITS = 0x80,
    ALIGNMENT = 8,
    LONG_NAME = 0xfff, /* in the flags, in place of a greater length */
    EXTENSION_HEAD = 8,
    CHECKSUM_SIZE = 20,
};

static size_t number_at(const sv_buf *index, size_t at, size_t size)
{
    size_t number = 0;
    for (size_t i = 0; i < size; i++)
        number = number << 8 | (unsigned char)index->data[at + i];
    return number;
}

/* The size of the entry at `at`, or 0 if it runs over the end. */
static size_t entry_size(const sv_buf *index, size_t at)
{
    const unsigned char *entry = (const unsigned char *)index->data + at;
    size_t room = index->size - at;
    bool compact = index->data[VERSION_AT] == 4;
    if (room <= NAME_AT)
        return 0;
    size_t size = NAME_AT + (entry[FLAGS_AT] & EXTENDED ? 2 : 0);
    /* Version 4 starts a name with how much of the one before to drop, and has no padding. */
    for (bool more = compact; more && size < room; size++)
        more = entry[size] & MORE_DIGITS;
    if (size >= room)
        return 0;
    size += strnlen((const char *)entry + size, room - size) + 1;
    if (!compact)
        size = (size + ALIGNMENT - 1) / ALIGNMENT * ALIGNMENT;
    return size <= room ? size : 0;
}

bool sv_git_index_same(const sv_buf *a, const sv_buf *b)
{
    if (a->size < HEADER_SIZE || b->size < HEADER_SIZE ||
        memcmp(a->data, b->data, HEADER_SIZE) != 0)
        return false;
    size_t count = number_at(a, VERSION_AT + 1, 4);
    for (size_t at = HEADER_SIZE; count > 0; count--) {
        size_t size = entry_size(a, at);
        if (!size || size != entry_size(b, at) ||
            memcmp(a->data + at + MODE_AT, b->data + at + MODE_AT, MODE_SIZE) != 0 ||
            memcmp(a->data + at + ID_AT, b->data + at + ID_AT, size - ID_AT) != 0)
            return false;
        at += size;
    }
    return true;
}

/* Turns the name of the entry before into that of the entry at `at`, which is whole. */
static bool next_name(const sv_buf *index, size_t at, sv_buf *name)
{
    const unsigned char *entry = (const unsigned char *)index->data + at;
    const unsigned char *rest = entry + NAME_AT + (entry[FLAGS_AT] & EXTENDED ? 2 : 0);
    size_t dropped = name->size;
    if (index->data[VERSION_AT] == 4) {
        dropped = *rest & ~(unsigned)MORE_DIGITS;
        while ((*rest++ & MORE_DIGITS) && dropped <= name->size)
            dropped = (dropped + 1) << 7 | (*rest & ~(unsigned)MORE_DIGITS);
    }
    if (dropped > name->size)
        return false;
    name->size -= dropped;
    sv_buf_add_text(name, (const char *)rest);
    return name->size && SV_MIN(name->size, (size_t)LONG_NAME) ==
                             (number_at(index, at + FLAGS_AT, 2) & LONG_NAME);
}

/* One whose name does not start with a capital changes what the entries mean. */
static bool extensions_are_optional(const sv_buf *index, size_t at)
{
    while (index->size - at >= EXTENSION_HEAD + CHECKSUM_SIZE) {
        size_t size = number_at(index, at + 4, 4);
        if (index->data[at] < 'A' || index->data[at] > 'Z' ||
            size > index->size - at - EXTENSION_HEAD)
            return false;
        at += EXTENSION_HEAD + size;
    }
    return index->size - at == CHECKSUM_SIZE;
}

static const char *path_at(const sv_git_paths *paths, size_t i)
{
    return paths->names.data + paths->starts[i];
}

static bool read_entries(const sv_buf *index, sv_git_paths *paths)
{
    SV_AUTO(sv_buf) name = {0};
    size_t at = HEADER_SIZE;
    for (size_t left = number_at(index, VERSION_AT + 1, 4); left > 0; left--) {
        size_t size = entry_size(index, at);
        size_t mode = size ? number_at(index, at + MODE_AT, MODE_SIZE) : 0;
        if ((!S_ISREG(mode) && !S_ISLNK(mode)) || !next_name(index, at, &name) ||
            (paths->count && strcmp(path_at(paths, paths->count - 1), sv_buf_text(&name)) > 0))
            return false;
        *SV_APPEND(paths->starts, paths->count) = paths->names.size;
        sv_buf_add(&paths->names, name.data, name.size + 1);
        at += size;
    }
    return extensions_are_optional(index, at);
}

bool sv_git_paths_read(const sv_buf *index, sv_git_paths *paths)
{
    bool known = index->size >= HEADER_SIZE && memcmp(index->data, "DIRC\0\0\0", VERSION_AT) == 0 &&
                 index->data[VERSION_AT] >= 2 && index->data[VERSION_AT] <= 4;
    if (known && read_entries(index, paths))
        return true;
    sv_git_paths_free(paths);
    return false;
}

bool sv_git_paths_hold(const sv_git_paths *paths, const char *path, bool is_dir)
{
    SV_AUTO_FREE char *prefix = is_dir ? sv_format("%s/", path) : NULL;
    const char *wanted = is_dir ? prefix : path;
    size_t low = 0;
    for (size_t high = paths->count; low < high;) {
        size_t middle = (low + high) / 2;
        if (strcmp(path_at(paths, middle), wanted) < 0)
            low = middle + 1;
        else
            high = middle;
    }
    return low < paths->count &&
           strncmp(path_at(paths, low), wanted, strlen(wanted) + !is_dir) == 0;
}

void sv_git_paths_free(sv_git_paths *paths)
{
    sv_buf_free(&paths->names);
    free(paths->starts);
    *paths = (sv_git_paths){0};
}
