/* The input is a records file. Each record's number and checksums are repaired, so that mutations
 * reach the tree and the replay, and the bytes after the last usable record stay as a torn tail.
 */
#include <xxhash.h>

#include "journal/apply.h"
#include "journal/bundle/bundle.h"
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

void replay_confined(int journal)
{
    sv_error err;
    if (sv_bundle_weigh_replay(journal, SV_JOURNAL_END, FUZZ_MAX_REPLAY, &err) < 0)
        return;
    SV_AUTO_CLOSE int box = fresh_dir("box");
    put_file(box, "victim", "safe", 4);
    require(mkdirat(box, "out", 0700) == 0, "the target is made");
    SV_AUTO_CLOSE int out = sv_path_open(box, "out", O_RDONLY | O_DIRECTORY, 0);
    sv_audit_replayed replayed;
    sv_audit_replay(journal, ".", SV_JOURNAL_END, out, &replayed, &err);
    sv_strings_free(&replayed.skipped);
    sv_strings_free(&replayed.pruned);

    struct stat st;
    SV_AUTO(sv_strings) names = {0};
    SV_AUTO(sv_buf) text = {0};
    require(fstat(box, &st) == 0 && st.st_mode == (S_IFDIR | 0700) &&
                sv_dir_list(box, "", &names) == 0 && names.count == 2 &&
                sv_path_stat(box, "victim", &st) == 0 && st.st_mode == (S_IFREG | 0600) &&
                st.st_nlink == 1 && sv_file_read(box, "victim", 4, &text) == 0 &&
                strcmp(sv_buf_text(&text), "safe") == 0,
            "nothing outside the target changed");
}

static bool run_records(const fuzz_input *in)
{
    SV_AUTO(sv_buf) bytes = {0};
    SV_AUTO_CLOSE int dir = fresh_dir("journal");
    memset(object, 'x', sizeof object);
    uint64_t count = repair((const uint8_t *)in->data, in->size, &bytes);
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
    return whole && count;
}

const fuzz_target fuzz_records[] = {{"records", run_records, NULL}, {0}};
