#include "journal/prune.h"

#include <errno.h>
#include <fcntl.h>

#include "journal/internal.h"

void sv_ranges_in_use(const sv_tree *tree, sv_ranges *ranges)
{
    const sv_node *node;
    const sv_origin *origin;
    for (size_t at = 0; (node = sv_table_next(&tree->nodes, &at));)
        if (node->names || node->user)
            sv_ranges_add_extents(ranges, &node->content);
    for (size_t at = 0; (origin = sv_table_next(&tree->origins, &at));)
        sv_ranges_add_extents(ranges, &origin->content);
    sv_ranges_tidy(ranges);
}

/* A fault in the records is for whoever reads up to it to report. */
static void read_pruned(int records, sv_ranges *ranges)
{
    SV_AUTO(sv_reader) reader = {.fd = records, .position = SV_POSITION_START};
    sv_record record;
    while (sv_reader_next(&reader, &record) > 0)
        if (record.op == SV_OP_PRUNE)
            sv_ranges_parse(record.text, ranges);
    sv_ranges_tidy(ranges);
}

bool sv_journal_has_pruned(const sv_journal *journal, uint64_t object, uint64_t offset,
                           uint64_t length)
{
    sv_pruned *pruned = journal->pruned;
    if (!pruned->known)
        read_pruned(journal->records, &pruned->ranges);
    pruned->known = true;
    return sv_ranges_overlap(&pruned->ranges, object, offset, length);
}

static int lock_out_readers(const sv_journal *journal, short type)
{
    struct flock range = {.l_type = type, .l_start = SV_LOCK_READERS_BYTE, .l_len = 1};
    return fcntl(journal->lock, F_OFD_SETLK, &range) < 0 ? -EAGAIN : 0;
}

static int record_pruning(sv_journal *journal, const char *list)
{
    SV_AUTO(sv_ranges) wanted = {0};
    SV_AUTO(sv_ranges) used = {0};
    SV_AUTO(sv_buf) text = {0};
    sv_ranges_parse(list, &wanted);
    sv_ranges_in_use(journal->tree, &used);
    /* The list came from a snapshot, which cannot know of a removed file that is still open. */
    for (const sv_extent *range = wanted.items; range && range < wanted.items + wanted.count;
         range++)
        if (!sv_ranges_overlap(&used, range->object, range->offset, range->length))
            sv_ranges_format(range, 1, &text);
    sv_record record = {.op = SV_OP_PRUNE, .offset = journal->synced, .text = text.data};
    int result = text.size ? sv_journal_append(journal, &record) : 0;
    if (result == -ENOSPC && sv_journal_spend_reserve(journal))
        result = sv_journal_append(journal, &record);
    return result;
}

/* All ranges, so that any which a crash left are erased now. */
static int erase_pruned(sv_journal *journal)
{
    SV_AUTO(sv_ranges) ranges = {0};
    sv_journal_step_aside(journal);
    read_pruned(journal->records, &ranges);
    sv_journal_step_back(journal);
    int result = 0;
    for (size_t i = 0; result == 0 && i < ranges.count; i++) {
        result = sv_objects_erase(journal->objects, &ranges.items[i]);
        sv_journal_step_aside(journal);
        sv_journal_step_back(journal);
    }
    return result;
}

/* The first seal puts the contents' hashes in the chain. The second makes the record durable,
 * without which erased contents would read as damage. */
static int prune_unread(sv_journal *journal, const char *list, sv_error *err)
{
    if (sv_journal_seal(journal, err) < 0)
        return -1;
    int result = record_pruning(journal, list);
    if (result == 0 && sv_journal_seal(journal, err) < 0)
        return -1;
    if (result == 0)
        result = erase_pruned(journal);
    return result < 0 ? sv_error_errno(err, result, "cannot prune the journal") : 0;
}

int sv_journal_prune(sv_journal *journal, const char *list, sv_error *err)
{
    if (lock_out_readers(journal, F_WRLCK) < 0) {
        sv_error_set(err, SV_EXIT_NO, "another command is reading the sandbox");
        err->errnum = EAGAIN;
        return sv_error_remedy(err, "try again when it has finished");
    }
    int result = prune_unread(journal, list, err);
    lock_out_readers(journal, F_UNLCK);
    return result;
}
