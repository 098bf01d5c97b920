/* The input is a records file. Each record's number and checksums are repaired, so that mutations
 * reach the tree and the replay, and the bytes after the last usable record stay as a torn tail.
 */
#include <xxhash.h>

#include "journal/apply.h"
#include "tests/fuzz/fuzz.h"

static char object[1024];

static bool decode_repaired(const uint8_t *data, size_t size, sv_buf *copy, sv_record *record)
{
    size_t wanted = size >= sizeof(uint32_t) ? sv_record_size(data) : 0;
    if (!wanted || wanted > size)
        return false;
    sv_buf_resize(copy, 0);
    sv_buf_add(copy, data, wanted - sizeof(uint64_t));
    uint64_t checksum = htole64(XXH3_64bits(copy->data, copy->size));
    sv_buf_add(copy, &checksum, sizeof checksum);
    return sv_record_decode(copy->data, copy->size, record);
}

static void repair_data(sv_data *data)
{
    if (!data->length || data->offset > sizeof object ||
        data->length > sizeof object - data->offset)
        return;
    data->object = 1;
    data->checksum = XXH3_64bits(object + data->offset, data->length);
}

/* A record that does not fit becomes a marker, so that those after it keep their numbers. */
static uint64_t repair(const uint8_t *data, size_t size, sv_buf *out)
{
    SV_AUTO(sv_buf) copy = {0};
    sv_tree *tree = sv_tree_new();
    sv_record record;
    uint64_t seq = 0;
    size_t at = SV_MIN(size, SV_RECORDS_HEADER_SIZE);
    sv_buf_add(out, data, at);
    for (; decode_repaired(data + at, size - at, &copy, &record); at += copy.size) {
        sv_step step;
        record.seq = ++seq;
        repair_data(&record.data);
        if (sv_step_prepare(tree, &record, &step) == 0)
            sv_step_commit(tree, &step);
        else
            record = (sv_record){.seq = seq, .op = SV_OP_SYNC};
        sv_record_encode(&record, out);
    }
    sv_buf_add(out, data + at, size - at);
    sv_tree_free(tree);
    return seq;
}

static int describe(SV_UNUSED void *context, const sv_journal *journal, const sv_record *record,
                    SV_UNUSED sv_error *err)
{
    cJSON_Delete(sv_audit_describe(journal, record));
    return 0;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    SV_AUTO(sv_buf) bytes = {0};
    SV_AUTO_CLOSE int dir = fresh_dir("journal");
    memset(object, 'x', sizeof object);
    uint64_t count = repair(data, size, &bytes);
    require(mkdirat(dir, SV_OBJECTS_DIR, 0700) == 0, "the objects' directory is made");
    put_file(dir, SV_OBJECTS_DIR "/1", object, sizeof object);
    put_file(dir, SV_RECORDS_FILE, bytes.data, bytes.size);
    put_file(dir, "lock", "", 1);

    sv_error err;
    sv_audit_summary summary;
    SV_AUTO_CLOSE int records = sv_path_open(dir, SV_RECORDS_FILE, O_RDONLY, 0);
    sv_chain_extend(dir, records, count, &err);
    bool whole = sv_audit_verify(dir, ".", &summary, &err) == 0;
    SV_AUTO_JOURNAL sv_journal *journal = NULL;
    bool read = sv_journal_read(dir, ".", SV_JOURNAL_END, describe, NULL, &journal, &err) == 0;
    require(!whole || (read && sv_journal_seq(journal) == summary.records),
            "what verifies can be read");
    replay_confined(dir);
    return 0;
}
