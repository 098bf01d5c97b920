#include "journal/chain.h"

#include <endian.h>
#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>
#include <xxhash.h>

#include "lib/file.h"

#define SEAL_FILE "seal"
#define BATCH_SIZE (64U << 10)

typedef struct {
    uint64_t seq;
    uint64_t length;
    sv_hash head;
    uint64_t checksum;
} stored_seal;

static uint64_t seal_checksum(const stored_seal *stored)
{
    return htole64(XXH3_64bits(stored, offsetof(stored_seal, checksum)));
}

int sv_seal_read(int dir, sv_seal *seal, sv_error *err)
{
    *seal = (sv_seal){.end = SV_POSITION_START};
    stored_seal stored = {0};
    SV_AUTO(sv_buf) bytes = {0};
    int result = sv_file_read(dir, SEAL_FILE, sizeof stored, &bytes);
    if (result == -ENOENT)
        return 0;
    if (result < 0 && result != -EFBIG)
        return sv_error_errno(err, result, "cannot read the journal's seal");
    if (bytes.size == sizeof stored)
        memcpy(&stored, bytes.data, sizeof stored);
    if (stored.checksum != seal_checksum(&stored)) {
        sv_error_set(err, SV_EXIT_NO, "the journal's seal is damaged");
        err->errnum = EBADMSG;
        return sv_error_remedy(err, "restore the sandbox from a backup, or delete the file "
                                    "journal/seal in it to open it unsealed");
    }
    *seal = (sv_seal){{le64toh(stored.seq), le64toh(stored.length)}, stored.head};
    return 0;
}

int sv_seal_write(int dir, const sv_seal *seal)
{
    stored_seal stored = {htole64(seal->end.seq), htole64(seal->end.offset), seal->head, 0};
    stored.checksum = seal_checksum(&stored);
    return sv_file_replace(dir, SEAL_FILE, &stored, sizeof stored, 0600, SV_FILE_DURABLE);
}

int sv_chain_step(sv_objects *objects, const sv_reader *reader, const sv_record *record,
                  sv_hash *head, sv_chain_entry *entry, sv_error *err)
{
    if (objects)
        *entry = (sv_chain_entry){0};
    bool checks = objects && sv_record_has_data(record);
    int result = checks ? sv_objects_check(objects, &record->data, &entry->digest) : 0;
    if (result == -EBADMSG)
        return sv_records_damaged(sv_reader_before(reader), "its contents are changed or missing",
                                  err);
    if (result < 0)
        return sv_error_errno(err, result, "cannot read the journal's contents");

    sv_hasher hasher;
    sv_hasher_start(&hasher);
    sv_hasher_add(&hasher, head, sizeof *head);
    sv_hasher_add(&hasher, reader->bytes, reader->size);
    if (sv_record_has_data(record))
        sv_hasher_add(&hasher, &entry->digest, sizeof entry->digest);
    *head = sv_hasher_finish(&hasher);
    memcpy(entry->link, head->bytes, sizeof entry->link);
    return 0;
}

static int chain_records(sv_objects *objects, sv_reader *reader, uint64_t last, int chain,
                         sv_hash *head, sv_error *err)
{
    SV_AUTO(sv_buf) batch = {0};
    while (reader->position.seq < last) {
        sv_record record;
        sv_chain_entry entry;
        if (sv_reader_expect(reader, &record, err) < 0 ||
            sv_chain_step(objects, reader, &record, head, &entry, err) < 0)
            return -1;
        sv_buf_add(&batch, &entry, sizeof entry);
        if (batch.size < BATCH_SIZE && record.seq < last)
            continue;
        int result =
            sv_fd_write_at(chain, batch.data, batch.size, record.seq * sizeof entry - batch.size);
        if (result < 0)
            return sv_error_errno(err, result, "cannot extend the journal's chain");
        sv_buf_resize(&batch, 0);
    }
    return 0;
}

int sv_chain_extend(int dir, int records, uint64_t last, sv_error *err)
{
    sv_seal seal;
    if (sv_seal_read(dir, &seal, err) < 0)
        return -1;
    if (seal.end.seq >= last)
        return 0;
    SV_AUTO_CLOSE int chain = openat(dir, SV_CHAIN_FILE, O_WRONLY | O_CREAT | O_CLOEXEC, 0600);
    if (chain < 0)
        return sv_error_errno(err, errno, "cannot open the journal's chain");

    SV_AUTO(sv_reader) reader = {.fd = records, .position = seal.end};
    sv_objects *objects = sv_objects_new(dir);
    int result = chain_records(objects, &reader, last, chain, &seal.head, err);
    sv_objects_free(objects);
    if (result < 0)
        return -1;
    seal.end = reader.position;
    result = fdatasync(chain) < 0 ? -errno : sv_seal_write(dir, &seal);
    return result < 0 ? sv_error_errno(err, result, "cannot seal the journal") : 0;
}
