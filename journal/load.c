/* Reading a journal, and telling a torn tail from damage.
 *
 * Whatever the seal or a sync marker covers was durable, so a fault there is damage, and is
 * reported. Past that, a power cut can have kept any part of the records and the objects. The
 * journal then ends before the first record that is not whole, or whose data is not.
 */
#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#include "journal/apply.h"
#include "journal/internal.h"

int sv_journal_new(int parent, const char *name, sv_journal **out, sv_error *err)
{
    int dir = openat(parent, name, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (dir < 0 && errno != ENOENT)
        return sv_error_errno(err, errno, "cannot open the journal");
    sv_journal *journal = sv_alloc(sizeof *journal);
    *journal = (sv_journal){
        .dir = dir,
        .records = -1,
        .lock = -1,
        .reading = -1,
        .pruned = sv_alloc(sizeof(sv_pruned)),
        .end = SV_POSITION_START,
        .tree = sv_tree_new(),
        .objects = sv_objects_new(dir),
        .syncing = PTHREAD_MUTEX_INITIALIZER,
        .sealing = PTHREAD_MUTEX_INITIALIZER,
    };
    *out = journal;
    return 0;
}

void sv_journal_free(sv_journal **pointer)
{
    sv_journal *journal = SV_STEAL(*pointer);
    if (!journal)
        return;
    sv_fd_close(&journal->records);
    sv_fd_close(&journal->lock);
    sv_fd_close(&journal->reading);
    sv_ranges_free(&journal->pruned->ranges);
    free(journal->pruned);
    sv_objects_free(journal->objects);
    sv_fd_close(&journal->dir);
    sv_tree_free(journal->tree);
    sv_buf_free(&journal->encoded);
    free(journal);
}

/* A copy of a journal may have no lock file, and then has no writer either. */
static void join_readers(sv_journal *journal)
{
    struct flock range = {.l_type = F_RDLCK, .l_start = SV_LOCK_READERS_BYTE, .l_len = 1};
    if (journal->reading < 0 && journal->lock < 0)
        journal->reading = openat(journal->dir, SV_LOCK_FILE, O_RDONLY | O_CLOEXEC);
    if (journal->reading >= 0)
        TEMP_FAILURE_RETRY(fcntl(journal->reading, F_OFD_SETLKW, &range));
}

void sv_journal_rest(sv_journal *journal)
{
    sv_fd_close(&journal->reading);
}

int sv_journal_open_records(sv_journal *journal, sv_error *err)
{
    if (journal->records < 0 && journal->dir >= 0) {
        journal->records = openat(journal->dir, SV_RECORDS_FILE, O_RDONLY | O_CLOEXEC);
        if (journal->records < 0 && errno != ENOENT)
            return sv_error_errno(err, errno, "cannot open the journal");
    }
    if (journal->dir < 0)
        return 0;
    join_readers(journal);
    sv_seal seal;
    if (sv_seal_read(journal->dir, &seal, err) < 0)
        return -1;
    int found = journal->records < 0 ? 0 : sv_records_check_header(journal->records, err);
    if (found != 0)
        return found;
    /* A blank start is a journal that was never synced, unless something says that it was. */
    uint64_t synced = seal.end.seq;
    SV_AUTO(sv_reader) reader = {.fd = journal->records};
    int result = synced || journal->records < 0 ? 0 : sv_reader_synced_beyond(&reader, &synced);
    if (result < 0)
        return sv_error_errno(err, result, "cannot read the journal");
    return synced ? sv_records_damaged((sv_position){0}, "the file's start is missing", err) : 0;
}

/* A live writer has already dropped any torn tail, and its data is in the page cache. */
static bool another_writes(const sv_journal *journal)
{
    struct flock range = {.l_type = F_RDLCK, .l_start = SV_LOCK_READY_BYTE, .l_len = 1};
    if (journal->lock >= 0)
        return false;
    SV_AUTO_CLOSE int fd = openat(journal->dir, SV_LOCK_FILE, O_RDONLY | O_CLOEXEC);
    return fd >= 0 && fcntl(fd, F_OFD_GETLK, &range) == 0 && range.l_type != F_UNLCK;
}

/* Finds the last whole record. *synced passes it if what follows is damage. */
static int scan_records(const sv_journal *journal, sv_position known, uint64_t *last,
                        uint64_t *synced)
{
    SV_AUTO(sv_reader) reader = {.fd = journal->records, .position = known};
    sv_record record;
    int result;
    *synced = known.seq;
    while ((result = sv_reader_next(&reader, &record)) > 0)
        if (record.op == SV_OP_SYNC || record.op == SV_OP_PRUNE)
            *synced = SV_MAX(*synced, record.offset);
    *last = reader.position.seq;
    if (result != -EBADMSG)
        return result;
    uint64_t beyond;
    result = sv_reader_synced_beyond(&reader, &beyond);
    *synced = SV_MAX(*synced, beyond);
    return result;
}

static int scan_data(sv_journal *journal, sv_position known, uint64_t synced, uint64_t *last)
{
    SV_AUTO(sv_reader) reader = {.fd = journal->records, .position = known};
    sv_record record;
    int result = 0;
    while (result >= 0 && reader.position.seq < *last &&
           (result = sv_reader_next(&reader, &record)) > 0) {
        if (record.seq <= synced || !sv_record_has_data(&record))
            continue;
        result = sv_objects_check(journal->objects, &record.data, NULL);
        if (result == -EBADMSG) {
            *last = record.seq - 1;
            return 0;
        }
        sv_objects_mark_unsynced(journal->objects, record.data.object);
    }
    return SV_MIN(result, 0);
}

int sv_journal_find_end(sv_journal *journal, sv_position known, uint64_t *last, sv_error *err)
{
    uint64_t synced;
    int result = scan_records(journal, known, last, &synced);
    if (result == 0 && synced < *last && !another_writes(journal))
        result = scan_data(journal, known, synced, last);
    if (result < 0)
        return sv_error_errno(err, result, "cannot read the journal");
    /* After damage this lies beyond the last whole record, so reading up to it names the place. */
    *last = SV_MAX(*last, synced);
    journal->synced = synced;
    return 0;
}

int sv_journal_apply(sv_journal *journal, const sv_reader *reader, const sv_record *record,
                     sv_error *err)
{
    sv_step step;
    if (sv_step_prepare(journal->tree, record, &step) < 0)
        return sv_records_damaged(journal->end, "it does not fit the records before it", err);
    sv_step_commit(journal->tree, &step);
    journal->end = reader->position;
    return 0;
}

int sv_journal_read_more(sv_journal *journal, uint64_t last, sv_journal_observer observer,
                         void *context, sv_error *err)
{
    int found = sv_journal_open_records(journal, err);
    if (found <= 0)
        return found;
    sv_seal seal;
    if (sv_seal_read(journal->dir, &seal, err) < 0)
        return -1;
    uint64_t end = last;
    journal->at_end = false;
    sv_position known = seal.end.seq > journal->end.seq ? seal.end : journal->end;
    if (last > known.seq && sv_journal_find_end(journal, known, &end, err) < 0)
        return -1;

    SV_AUTO(sv_reader) reader = {.fd = journal->records, .position = journal->end};
    while (journal->end.seq < SV_MIN(last, end)) {
        sv_record record;
        if (sv_reader_expect(&reader, &record, err) < 0)
            return -1;
        int stop = observer ? observer(context, journal, &record, err) : 0;
        if (stop != 0)
            return stop < 0 ? -1 : 0;
        if (sv_journal_apply(journal, &reader, &record, err) < 0)
            return -1;
    }
    journal->at_end = last == SV_JOURNAL_END;
    return 0;
}

int sv_journal_read(int parent, const char *name, uint64_t last, sv_journal_observer observer,
                    void *context, sv_journal **out, sv_error *err)
{
    SV_AUTO_JOURNAL sv_journal *journal = NULL;
    if (sv_journal_new(parent, name, &journal, err) < 0 || !journal ||
        sv_journal_read_more(journal, last, observer, context, err) < 0)
        return -1;
    *out = SV_STEAL(journal);
    return 0;
}

int sv_journal_read_earlier(const sv_journal *journal, uint64_t last, sv_journal **earlier,
                            sv_error *err)
{
    return sv_journal_read(journal->dir, ".", last, NULL, NULL, earlier, err);
}

int sv_journal_peek(const sv_journal *journal, sv_journal_observer observer, void *context,
                    sv_error *err)
{
    SV_AUTO(sv_reader) reader = {.fd = journal->records, .position = journal->end};
    sv_record record;
    int result;
    while ((result = sv_reader_next(&reader, &record)) > 0) {
        int stop = observer(context, journal, &record, err);
        if (stop != 0)
            return stop < 0 ? -1 : 0;
    }
    return result < 0 ? sv_error_errno(err, result, "cannot read the journal") : 0;
}

uint64_t sv_journal_seq(const sv_journal *journal)
{
    return journal->end.seq;
}

sv_tree *sv_journal_tree(const sv_journal *journal)
{
    return journal->tree;
}

sv_objects *sv_journal_objects(const sv_journal *journal)
{
    return journal->objects;
}
