/* The journal's one writer: its lock, appending, and making what it appended durable. */
#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#include "journal/apply.h"
#include "journal/internal.h"
#include "lib/clock.h"
#include "lib/file.h"
#include "lib/path.h"

#define RESERVE_FILE "reserve"
#define RESERVE_SIZE (256 << 10)

int sv_journal_lock(int parent, const char *name, sv_error *err)
{
    SV_AUTO_FREE char *path = sv_path_join(name, SV_LOCK_FILE);
    if (mkdirat(parent, name, 0700) < 0 && errno != EEXIST)
        return sv_error_errno(err, errno, "cannot make the journal");
    SV_AUTO_CLOSE int fd = openat(parent, path, O_RDWR | O_CREAT | O_CLOEXEC, 0600);
    if (fd < 0)
        return sv_error_errno(err, errno, "cannot open the journal's lock");
    if (fcntl(fd, F_OFD_SETLK, &(struct flock){.l_type = F_WRLCK, .l_len = 1}) == 0)
        return sv_fd_steal(&fd);
    if (errno != EAGAIN && errno != EACCES)
        return sv_error_errno(err, errno, "cannot lock the journal");
    sv_error_set(err, SV_EXIT_NO, "the sandbox is in use");
    err->errnum = EBUSY;
    return sv_error_remedy(err, "wait for its run to end, `sentvibe unmount` it, or choose another "
                                "sandbox with -s NAME");
}

/* Failing to set space aside costs only the chance to spend it. */
static void keep_reserve(const sv_journal *journal)
{
    SV_AUTO_CLOSE int fd = openat(journal->dir, RESERVE_FILE, O_WRONLY | O_CREAT | O_CLOEXEC, 0600);
    struct stat st;
    if (fd >= 0 && fstat(fd, &st) == 0 && st.st_size < RESERVE_SIZE &&
        fallocate(fd, 0, 0, RESERVE_SIZE) < 0)
        unlinkat(journal->dir, RESERVE_FILE, 0);
}

bool sv_journal_spend_reserve(sv_journal *journal)
{
    return unlinkat(journal->dir, RESERVE_FILE, 0) == 0;
}

static int start_appending(sv_journal *journal)
{
    struct stat st;
    if (ftruncate(journal->lock, 1) < 0 || fstat(journal->records, &st) < 0)
        return -errno;
    /* The cut must be durable, or a later crash could join new records to the old tail. */
    if ((uint64_t)st.st_size > journal->end.offset &&
        (ftruncate(journal->records, (off_t)journal->end.offset) < 0 ||
         fdatasync(journal->records) < 0))
        return -errno;
    if (fcntl(journal->lock, F_OFD_SETLK,
              &(struct flock){.l_type = F_WRLCK, .l_start = SV_LOCK_READY_BYTE, .l_len = 1}) < 0)
        return -errno;
    keep_reserve(journal);
    journal->opened_at = journal->end.seq;
    journal->named_durably = journal->synced > 0;
    if (journal->end.seq)
        return 0;
    if (mkdirat(journal->dir, SV_OBJECTS_DIR, 0700) < 0 && errno != EEXIST)
        return -errno;
    int result = sv_records_write_header(journal->records);
    return result < 0 ? result : sv_journal_append(journal, &(sv_record){.op = SV_OP_BEGIN});
}

int sv_journal_open_locked(int parent, const char *name, int lock, sv_journal **out, sv_error *err)
{
    SV_AUTO_CLOSE int held = lock;
    SV_AUTO_JOURNAL sv_journal *journal = NULL;
    if (sv_journal_new(parent, name, &journal, err) < 0 || !journal)
        return -1;
    journal->lock = sv_fd_steal(&held);
    journal->records = openat(journal->dir, SV_RECORDS_FILE, O_RDWR | O_CREAT | O_CLOEXEC, 0600);
    if (journal->records < 0)
        return sv_error_errno(err, errno, "cannot open the journal for writing");
    if (sv_journal_read_more(journal, SV_JOURNAL_END, NULL, NULL, err) < 0)
        return -1;
    int result = start_appending(journal);
    if (result < 0)
        return sv_error_errno(err, result, "cannot write the journal");
    *out = SV_STEAL(journal);
    return 0;
}

int sv_journal_open(int parent, const char *name, sv_journal **journal, sv_error *err)
{
    int lock = sv_journal_lock(parent, name, err);
    return lock < 0 ? -1 : sv_journal_open_locked(parent, name, lock, journal, err);
}

int sv_journal_append(sv_journal *journal, sv_record *record)
{
    if (journal->lock < 0 || journal->append_error)
        return journal->lock < 0 ? -EROFS : journal->append_error;
    record->seq = journal->end.seq + 1;
    record->time = sv_time_now();
    sv_step step;
    int result = sv_step_prepare(journal->tree, record, &step);
    if (result < 0)
        return result;
    sv_buf *bytes = &journal->encoded;
    sv_buf_resize(bytes, 0);
    sv_record_encode(record, bytes);
    if (bytes->size > SV_RECORD_MAX_SIZE)
        return -E2BIG;
    result = sv_fd_write_at(journal->records, bytes->data, bytes->size, journal->end.offset);
    if (result < 0) {
        if (ftruncate(journal->records, (off_t)journal->end.offset) < 0)
            journal->append_error = -errno;
        return result;
    }
    sv_step_commit(journal->tree, &step);
    journal->end = (sv_position){record->seq, journal->end.offset + bytes->size};
    return 0;
}

void sv_journal_set_yield(sv_journal *journal, sv_journal_yield yield)
{
    journal->yield = yield;
}

void sv_journal_step_aside(const sv_journal *journal)
{
    if (journal->yield.unlock)
        journal->yield.unlock(journal->yield.context);
}

void sv_journal_step_back(const sv_journal *journal)
{
    if (journal->yield.lock)
        journal->yield.lock(journal->yield.context);
}

static int sync_files(sv_journal *journal, sv_unsynced *objects)
{
    int result = sv_unsynced_sync(objects);
    if (result == 0 && fdatasync(journal->records) < 0)
        result = -errno;
    if (result < 0 || journal->named_durably)
        return result;
    SV_AUTO_CLOSE int parent = openat(journal->dir, "..", O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (fsync(journal->dir) < 0 || (parent < 0 ? syncfs(journal->dir) : fsync(parent)) < 0)
        return -errno;
    journal->named_durably = true;
    return 0;
}

/* After a failed sync the kernel may have dropped the pages, and a second try would succeed
 * without them. So the failure is final for this writer. */
static int make_durable(sv_journal *journal)
{
    uint64_t wanted = journal->end.seq;
    sv_journal_step_aside(journal);
    pthread_mutex_lock(&journal->syncing);
    sv_journal_step_back(journal);
    if (!journal->sync_error && journal->synced < wanted) {
        uint64_t reached = journal->end.seq;
        sv_unsynced objects = sv_objects_take_unsynced(journal->objects);
        sv_journal_step_aside(journal);
        int result = sync_files(journal, &objects);
        sv_journal_step_back(journal);
        journal->sync_error = result;
        if (result == 0)
            journal->synced = reached;
    }
    pthread_mutex_unlock(&journal->syncing);
    return journal->sync_error;
}

/* The marker follows the sync and is not itself synced. Written before, it could reach the disk
 * ahead of the records that it vouches for, and turn a torn tail into damage. */
int sv_journal_sync(sv_journal *journal)
{
    if (journal->synced == journal->end.seq || journal->marker == journal->end.seq)
        return journal->sync_error;
    int result = make_durable(journal);
    sv_record marker = {.op = SV_OP_SYNC, .offset = journal->synced};
    if (result == 0 && sv_journal_append(journal, &marker) == 0 && marker.offset + 1 == marker.seq)
        journal->marker = marker.seq;
    return result;
}

int sv_journal_seal(sv_journal *journal, sv_error *err)
{
    int result = make_durable(journal);
    if (result < 0)
        return sv_error_errno(err, result, "cannot sync the journal");
    uint64_t last = journal->synced;
    sv_journal_step_aside(journal);
    pthread_mutex_lock(&journal->sealing);
    result = sv_chain_extend(journal->dir, journal->records, last, err);
    if (result < 0 && err->errnum == ENOSPC && sv_journal_spend_reserve(journal))
        result = sv_chain_extend(journal->dir, journal->records, last, err);
    pthread_mutex_unlock(&journal->sealing);
    sv_journal_step_back(journal);
    return result;
}

int sv_journal_finish(sv_journal *journal, sv_error *err)
{
    /* On a full disk the records are safe without their seal, which the next writer adds. */
    if (sv_journal_seal(journal, err) < 0)
        return err->errnum == ENOSPC && !journal->sync_error ? 0 : -1;
    return ftruncate(journal->lock, 0) < 0 ? sv_error_errno(err, errno, "cannot close the journal")
                                           : 0;
}

bool sv_journal_is_finished(int parent, const char *name)
{
    struct stat st;
    SV_AUTO_FREE char *path = sv_path_join(name, SV_LOCK_FILE);
    return fstatat(parent, path, &st, 0) < 0 || st.st_size == 0;
}

static int erase_history(sv_journal *journal)
{
    SV_AUTO(sv_ranges) live = {0};
    const sv_node *node;
    for (size_t at = 0; (node = sv_table_next(&journal->tree->nodes, &at));)
        if (node->names)
            sv_ranges_add_extents(&live, &node->content);
    sv_ranges_tidy(&live);
    return sv_objects_keep_only(journal->objects, live.items, live.count);
}

int sv_journal_finish_scrubbed(sv_journal *journal, sv_error *err)
{
    if (journal->tree->changed <= journal->opened_at && journal->synced + 1 >= journal->opened_at)
        return 0;
    int result = make_durable(journal);
    /* Without a durable marker, the next reader would take erased data for a power cut. */
    if (result == 0)
        result =
            sv_journal_append(journal, &(sv_record){.op = SV_OP_SYNC, .offset = journal->synced});
    if (result == 0)
        result = make_durable(journal);
    if (result == 0)
        result = erase_history(journal);
    return result < 0 ? sv_error_errno(err, result, "cannot close the journal") : 0;
}
