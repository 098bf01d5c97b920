#include "journal/reader.h"

#include <endian.h>
#include <errno.h>
#include <inttypes.h>
#include <string.h>

#include "lib/file.h"

#define WINDOW_SIZE (128U << 10)
#define LARGEST_MARKER 96

typedef struct {
    char magic[12];
    uint32_t version;
} header;

_Static_assert(sizeof(header) == SV_RECORDS_HEADER_SIZE, "the header has no padding");

static const char magic[12] = "SentVibeJnl\n";

/* Points *bytes at up to `size` bytes of the file, and returns how many there are. */
static ssize_t look(sv_reader *reader, uint64_t offset, size_t size, const char **bytes)
{
    sv_buf *window = &reader->window;
    if (offset < reader->window_offset || offset + size > reader->window_offset + window->size) {
        size_t wanted = SV_MAX(size, WINDOW_SIZE);
        sv_buf_resize(window, 0);
        ssize_t count = sv_fd_read_at(reader->fd, sv_buf_reserve(window, wanted), wanted, offset);
        if (count < 0)
            return count;
        sv_buf_resize(window, (size_t)count);
        reader->window_offset = offset;
    }
    *bytes = window->data + (offset - reader->window_offset);
    return (ssize_t)SV_MIN(size, reader->window_offset + window->size - offset);
}

static int read_at(sv_reader *reader, uint64_t offset, size_t largest, sv_record *record)
{
    ssize_t count = look(reader, offset, sizeof(uint32_t), &reader->bytes);
    if (count <= 0)
        return (int)count;
    reader->size = count == sizeof(uint32_t) ? sv_record_size(reader->bytes) : 0;
    if (!reader->size || reader->size > largest)
        return -EBADMSG;
    count = look(reader, offset, reader->size, &reader->bytes);
    if (count < 0)
        return (int)count;
    return sv_record_decode(reader->bytes, (size_t)count, record) ? 1 : -EBADMSG;
}

int sv_reader_next(sv_reader *reader, sv_record *record)
{
    int result = read_at(reader, reader->position.offset, SV_RECORD_MAX_SIZE, record);
    if (result == -EBADMSG) {
        /* The window may hold the start of an append that the writer has since finished. */
        sv_buf_resize(&reader->window, 0);
        result = read_at(reader, reader->position.offset, SV_RECORD_MAX_SIZE, record);
    }
    if (result <= 0)
        return result;
    if (record->seq != reader->position.seq + 1)
        return -EBADMSG;
    reader->position = (sv_position){record->seq, reader->position.offset + reader->size};
    return 1;
}

int sv_reader_expect(sv_reader *reader, sv_record *record, sv_error *err)
{
    int result = sv_reader_next(reader, record);
    if (result == 0)
        return sv_records_damaged(reader->position, "it is missing; the journal was cut off", err);
    if (result == -EBADMSG)
        return sv_records_damaged(reader->position, "it is changed, cut off or out of order", err);
    return result < 0 ? sv_error_errno(err, result, "cannot read the journal") : 0;
}

sv_position sv_reader_before(const sv_reader *reader)
{
    return (sv_position){reader->position.seq - 1, reader->position.offset - reader->size};
}

/* No name or note can pose as a marker: its size field has NUL bytes, and strings have none. */
int sv_reader_synced_beyond(sv_reader *reader, uint64_t *seq)
{
    *seq = 0;
    for (uint64_t offset = reader->position.offset;; offset++) {
        sv_record record = {0};
        int result = read_at(reader, offset, LARGEST_MARKER, &record);
        if (result > 0 && record.op == SV_OP_SYNC)
            *seq = SV_MAX(*seq, record.offset);
        if (result <= 0 && result != -EBADMSG)
            return result;
    }
}

void sv_reader_free(sv_reader *reader)
{
    sv_buf_free(&reader->window);
}

int sv_records_write_header(int fd)
{
    header head = {.version = htole32(SV_RECORDS_VERSION)};
    memcpy(head.magic, magic, sizeof magic);
    return sv_fd_write_at(fd, &head, sizeof head, 0);
}

int sv_records_check_header(int fd, sv_error *err)
{
    static const header blank;
    header head = {0};
    ssize_t count = sv_fd_read_at(fd, &head, sizeof head, 0);
    if (count < 0)
        return sv_error_errno(err, (int)count, "cannot read the journal");
    if (memcmp(&head, &blank, sizeof head) == 0)
        return 0;
    if (memcmp(head.magic, magic, sizeof magic) != 0)
        return sv_records_damaged((sv_position){0}, "the file does not start as a journal", err);
    if (le32toh(head.version) == SV_RECORDS_VERSION)
        return 1;
    sv_error_set(err, SV_EXIT_NO,
                 "the journal has format version %" PRIu32 ", and this SentVibe "
                 "reads version %d",
                 le32toh(head.version), SV_RECORDS_VERSION);
    return sv_error_remedy(err, "open it with a newer SentVibe");
}

int sv_records_damaged(sv_position before, const char *cause, sv_error *err)
{
    sv_error_set(err, SV_EXIT_NO,
                 "the journal is damaged at record %" PRIu64 " (byte %" PRIu64 "): %s",
                 before.seq + 1, before.offset, cause);
    err->errnum = EBADMSG;
    return sv_error_remedy(err,
                           "`sentvibe replay --to %" PRIu64 " DIR` recovers what came before; "
                           "`sentvibe remove` deletes the sandbox",
                           before.seq);
}
