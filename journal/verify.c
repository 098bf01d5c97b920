#include <errno.h>
#include <fcntl.h>
#include <string.h>

#include "journal/audit.h"
#include "journal/internal.h"
#include "lib/file.h"

#define CHAIN_BATCH 1024

typedef struct {
    sv_journal *journal;
    sv_reader reader;
    sv_seal seal;
    sv_hash head;
    int chain;
    sv_chain_entry stored[CHAIN_BATCH];
    size_t stored_count;
    sv_audit_summary *summary;
} verifier;

static int read_chain(verifier *check, uint64_t seq, sv_error *err)
{
    if ((seq - 1) % CHAIN_BATCH || check->chain < 0)
        return 0;
    ssize_t count = sv_fd_read(check->chain, check->stored, sizeof check->stored);
    if (count < 0)
        return sv_error_errno(err, (int)count, "cannot read the journal's chain");
    check->stored_count = (size_t)count / sizeof(sv_chain_entry);
    return 0;
}

/* Pruned contents count by the hash that the chain kept, which the seal's head vouches for. */
static int step(verifier *check, const sv_record *record, sv_chain_entry *entry, sv_error *err)
{
    const sv_data *data = &record->data;
    if (!sv_record_has_data(record) || record->seq > check->seal.end.seq ||
        !sv_journal_has_pruned(check->journal, data->object, data->offset, data->length))
        return sv_chain_step(check->journal->objects, &check->reader, record, &check->head, entry,
                             err);
    check->summary->pruned++;
    *entry = check->stored[(record->seq - 1) % CHAIN_BATCH];
    return sv_chain_step(NULL, &check->reader, record, &check->head, entry, err);
}

static int compare_with_chain(verifier *check, uint64_t seq, const sv_chain_entry *entry,
                              sv_error *err)
{
    size_t slot = (seq - 1) % CHAIN_BATCH;
    const char *cause = NULL;
    if (slot >= check->stored_count)
        cause = "the hash chain ends before it";
    else if (!sv_hash_equal(&entry->digest, &check->stored[slot].digest))
        cause = "its contents are not the ones that were sealed";
    else if (memcmp(entry->link, check->stored[slot].link, sizeof entry->link) != 0)
        cause = "it is not the record that was sealed";
    else if (seq == check->seal.end.seq && !sv_hash_equal(&check->head, &check->seal.head))
        cause = "the hash chain that ends here is not the one that was sealed";
    return cause ? sv_records_damaged(check->journal->end, cause, err) : 0;
}

static int check_up_to(verifier *check, uint64_t last, sv_error *err)
{
    sv_journal *journal = check->journal;
    while (journal->end.seq < last) {
        sv_record record;
        sv_chain_entry entry;
        if (sv_reader_expect(&check->reader, &record, err) < 0 ||
            read_chain(check, record.seq, err) < 0 || step(check, &record, &entry, err) < 0)
            return -1;
        if (record.seq <= check->seal.end.seq &&
            compare_with_chain(check, record.seq, &entry, err) < 0)
            return -1;
        if (sv_journal_apply(journal, &check->reader, &record, err) < 0)
            return -1;
        check->summary->data_bytes += record.data.length;
    }
    return 0;
}

/* Only a writer that is still at work, or was killed, leaves anything after the seal. The order of
 * these looks keeps one that starts or finishes meanwhile from reading as damage. */
static bool has_stray_tail(const verifier *check)
{
    struct stat records;
    sv_seal again;
    sv_error ignored;
    int dir = check->journal->dir;
    return fstat(check->journal->records, &records) == 0 &&
           (uint64_t)records.st_size > check->journal->end.offset &&
           sv_journal_is_finished(dir, ".") && sv_seal_read(dir, &again, &ignored) == 0 &&
           again.end.seq == check->seal.end.seq;
}

/* Otherwise a prune record could excuse a change to a file that is still there. */
static int check_nothing_live_is_pruned(const sv_journal *journal, sv_error *err)
{
    SV_AUTO(sv_ranges) used = {0};
    sv_ranges_in_use(journal->tree, &used);
    for (const sv_extent *range = used.items; range && range < used.items + used.count; range++)
        if (sv_journal_has_pruned(journal, range->object, range->offset, range->length))
            return sv_records_damaged(journal->end, "contents that are in use are listed as pruned",
                                      err);
    return 0;
}

static int check_journal(verifier *check, sv_error *err)
{
    sv_journal *journal = check->journal;
    int found = sv_journal_open_records(journal, err);
    if (found <= 0)
        return found;
    check->reader = (sv_reader){.fd = journal->records, .position = SV_POSITION_START};
    if (sv_seal_read(journal->dir, &check->seal, err) < 0)
        return -1;
    check->chain = openat(journal->dir, SV_CHAIN_FILE, O_RDONLY | O_CLOEXEC);
    if (check_up_to(check, check->seal.end.seq, err) < 0)
        return -1;
    if (has_stray_tail(check))
        return sv_records_damaged(journal->end, "it was added after the journal was sealed", err);
    uint64_t last;
    if (sv_journal_find_end(journal, journal->end, &last, err) < 0)
        return -1;
    return check_up_to(check, last, err) < 0 ? -1 : check_nothing_live_is_pruned(journal, err);
}

int sv_audit_verify(int parent, const char *name, sv_audit_summary *summary, sv_error *err)
{
    *summary = (sv_audit_summary){0};
    SV_AUTO_JOURNAL sv_journal *journal = NULL;
    if (sv_journal_new(parent, name, &journal, err) < 0 || !journal)
        return -1;
    verifier check = {.journal = journal, .chain = -1, .summary = summary};
    int result = check_journal(&check, err);
    summary->records = journal->end.seq;
    summary->sealed = SV_MIN(check.seal.end.seq, summary->records);
    summary->head = check.head;
    summary->bad_seq = result < 0 ? journal->end.seq + 1 : 0;
    sv_reader_free(&check.reader);
    sv_fd_close(&check.chain);
    return result;
}
