#include "journal/record.h"

#include <endian.h>
#include <string.h>
#include <xxhash.h>

#define SIZE_BYTES 4
#define CHECKSUM_BYTES 8
#define MAX_VARINT 10

_Static_assert(sizeof(time_t) == 8 && sizeof(long) == 8, "times are encoded as 64-bit fields");

static const char *const op_names[SV_OP_LIMIT] = {
    [SV_OP_BEGIN] = "begin",     [SV_OP_PIN] = "pin",         [SV_OP_CREATE] = "create",
    [SV_OP_MKDIR] = "mkdir",     [SV_OP_SYMLINK] = "symlink", [SV_OP_MKNOD] = "mknod",
    [SV_OP_LINK] = "link",       [SV_OP_UNLINK] = "unlink",   [SV_OP_RMDIR] = "rmdir",
    [SV_OP_RENAME] = "rename",   [SV_OP_WRITE] = "write",     [SV_OP_TRUNCATE] = "truncate",
    [SV_OP_PUNCH] = "punch",     [SV_OP_CHMOD] = "chmod",     [SV_OP_CHOWN] = "chown",
    [SV_OP_UTIMES] = "utimes",   [SV_OP_BASE] = "base",       [SV_OP_RELEASE] = "release",
    [SV_OP_DISCARD] = "discard", [SV_OP_SYNC] = "sync",       [SV_OP_PRUNE] = "prune",
    [SV_OP_DENIED] = "denied",   [SV_OP_RUN] = "run",         [SV_OP_VERDICT] = "verdict",
    [SV_OP_PROMOTE] = "promote", [SV_OP_UNDO] = "undo",       [SV_OP_REJECT] = "reject",
    [SV_OP_REWIND] = "rewind",   [SV_OP_RESOLVE] = "resolve", [SV_OP_SUBMIT] = "submit",
    [SV_OP_ASK] = "ask",
};

/* A field's place in this table is its bit in the record's mask, and so part of the format. */
#define NUMBER(member)                                                                             \
    {                                                                                              \
        offsetof(sv_record, member), false                                                         \
    }
#define STRING(member)                                                                             \
    {                                                                                              \
        offsetof(sv_record, member), true                                                          \
    }
static const struct {
    size_t offset;
    bool is_string;
} fields[] = {
    NUMBER(seq),           NUMBER(op),
    NUMBER(time),          NUMBER(pid),
    STRING(command),       NUMBER(node),
    NUMBER(offset),        NUMBER(data.object),
    NUMBER(data.offset),   NUMBER(data.length),
    NUMBER(data.checksum), NUMBER(parent),
    STRING(name),          NUMBER(mode),
    NUMBER(uid),           NUMBER(gid),
    NUMBER(flags),         NUMBER(size),
    NUMBER(to_parent),     STRING(to_name),
    STRING(path),          STRING(text),
    NUMBER(atime.tv_sec),  NUMBER(atime.tv_nsec),
    NUMBER(mtime.tv_sec),  NUMBER(mtime.tv_nsec),
    NUMBER(ctime.tv_sec),  NUMBER(ctime.tv_nsec),
    NUMBER(ino),           NUMBER(shown_ino),
    NUMBER(links),         NUMBER(rdev),
};

const char *sv_op_name(uint64_t op)
{
    return op < SV_OP_LIMIT ? op_names[op] : NULL;
}

sv_op sv_op_parse(const char *name)
{
    for (int op = 0; op < SV_OP_LIMIT; op++)
        if (op_names[op] && strcmp(op_names[op], name) == 0)
            return op;
    return 0;
}

bool sv_op_is_note(uint64_t op)
{
    return op >= SV_OP_DENIED && sv_op_name(op);
}

sv_op sv_op_that_makes(mode_t mode)
{
    return S_ISREG(mode)   ? SV_OP_CREATE
           : S_ISDIR(mode) ? SV_OP_MKDIR
           : S_ISLNK(mode) ? SV_OP_SYMLINK
                           : SV_OP_MKNOD;
}

bool sv_range_fits_file(uint64_t offset, uint64_t length)
{
    return offset <= INT64_MAX && length <= INT64_MAX - offset;
}

bool sv_record_has_data(const sv_record *record)
{
    return record->data.length > 0;
}

void sv_record_set_stat(sv_record *record, const struct stat *st)
{
    record->mode = st->st_mode;
    record->uid = st->st_uid;
    record->gid = st->st_gid;
    record->rdev = st->st_rdev;
    record->ino = st->st_ino;
    record->size = (uint64_t)st->st_size;
    record->atime = st->st_atim;
    record->mtime = st->st_mtim;
    record->ctime = st->st_ctim;
}

static uint64_t number_at(const sv_record *record, size_t field)
{
    uint64_t number;
    memcpy(&number, (const char *)record + fields[field].offset, sizeof number);
    return number;
}

static const char *string_at(const sv_record *record, size_t field)
{
    const char *string;
    memcpy(&string, (const char *)record + fields[field].offset, sizeof string);
    return string;
}

static char *put_varint(char *at, uint64_t number)
{
    for (; number >= 0x80; number >>= 7)
        *at++ = (char)(number | 0x80);
    *at++ = (char)number;
    return at;
}

void sv_record_encode(const sv_record *record, sv_buf *out)
{
    uint64_t mask = 0;
    size_t most = SIZE_BYTES + MAX_VARINT + CHECKSUM_BYTES;
    for (size_t i = 0; i < SV_COUNT(fields); i++) {
        if (fields[i].is_string ? !string_at(record, i) : !number_at(record, i))
            continue;
        mask |= 1ULL << i;
        most += fields[i].is_string ? strlen(string_at(record, i)) + 1 : MAX_VARINT;
    }

    char *start = sv_buf_reserve(out, most);
    char *at = put_varint(start + SIZE_BYTES, mask);
    for (; mask; mask &= mask - 1) {
        size_t i = (size_t)__builtin_ctzll(mask);
        at = fields[i].is_string ? stpcpy(at, string_at(record, i)) + 1
                                 : put_varint(at, number_at(record, i));
    }
    size_t body = (size_t)(at - start);
    uint32_t size = htole32((uint32_t)(body + CHECKSUM_BYTES));
    memcpy(start, &size, SIZE_BYTES);
    uint64_t checksum = htole64(XXH3_64bits(start, body));
    memcpy(at, &checksum, CHECKSUM_BYTES);
    sv_buf_resize(out, out->size + body + CHECKSUM_BYTES);
}

size_t sv_record_size(const void *bytes)
{
    uint32_t size;
    memcpy(&size, bytes, SIZE_BYTES);
    size = le32toh(size);
    return size > SIZE_BYTES + CHECKSUM_BYTES && size <= SV_RECORD_MAX_SIZE ? size : 0;
}

/* These return what follows the field, or NULL if it runs past the end. */

static const char *take_varint(const char *at, const char *end, void *field)
{
    uint64_t number = 0;
    for (unsigned shift = 0; at < end && shift < 64; shift += 7) {
        unsigned char byte = (unsigned char)*at++;
        number |= (uint64_t)(byte & 0x7f) << shift;
        if (byte < 0x80) {
            memcpy(field, &number, sizeof number);
            return at;
        }
    }
    return NULL;
}

static const char *take_string(const char *at, const char *end, void *field)
{
    const char *nul = memchr(at, '\0', (size_t)(end - at));
    memcpy(field, &at, sizeof at);
    return nul ? nul + 1 : NULL;
}

bool sv_record_decode(const void *bytes, size_t size, sv_record *record)
{
    if (size <= SIZE_BYTES + CHECKSUM_BYTES || sv_record_size(bytes) != size)
        return false;
    const char *end = (const char *)bytes + size - CHECKSUM_BYTES;
    uint64_t checksum;
    memcpy(&checksum, end, CHECKSUM_BYTES);
    if (le64toh(checksum) != XXH3_64bits(bytes, size - CHECKSUM_BYTES))
        return false;

    *record = (sv_record){0};
    uint64_t mask = 0;
    const char *at = take_varint((const char *)bytes + SIZE_BYTES, end, &mask);
    if (mask >> SV_COUNT(fields))
        return false;
    for (; at && mask; mask &= mask - 1) {
        size_t i = (size_t)__builtin_ctzll(mask);
        void *field = (char *)record + fields[i].offset;
        at = fields[i].is_string ? take_string(at, end, field) : take_varint(at, end, field);
    }
    return at == end;
}
