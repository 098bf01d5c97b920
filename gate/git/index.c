#include "gate/git/index.h"

#include <string.h>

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
};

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
    size_t count = 0;
    for (size_t i = VERSION_AT + 1; i < HEADER_SIZE; i++)
        count = count << 8 | (unsigned char)a->data[i];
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
