#include "tests/unit/scratch.h"

#include <errno.h>

#include "gate/server/confine.h"
#include "journal/audit.h"
#include "journal/edit.h"
#include "journal/overlay.h"
#include "journal/reader.h"
#include "lib/process.h"

static sv_error err;

typedef struct {
    int real;
    sv_journal *journal;
    sv_overlay overlay;
} session;

static void session_open(session *self)
{
    assert_int_equal(sv_path_make_dirs(scratch, "real", 0755), 0);
    self->real = sv_path_open(scratch, "real", O_RDONLY | O_DIRECTORY, 0);
    assert_int_equal(sv_journal_open(scratch, "j", &self->journal, &err), 0);
    sv_overlay_init(&self->overlay, self->journal, self->real,
                    (sv_overlay_options){.keeps_bases = true, .finds_links = true});
}

/* As a kill would leave it. */
static void session_free(session *self)
{
    sv_overlay_free(&self->overlay);
    sv_journal_free(&self->journal);
    sv_fd_close(&self->real);
}

static void edit(session *self, sv_edit one)
{
    if (sv_edit_apply(&self->overlay, &one, 1, &err) < 0)
        fail_msg("%s", err.message);
}

static void put(session *self, const char *path, const char *text)
{
    edit(self, (sv_edit){.kind = SV_EDIT_PUT,
                         .path = path,
                         .mode = text ? S_IFREG | 0644 : 0,
                         .data = text,
                         .size = text ? strlen(text) : 0});
}

static void assert_version(const sv_journal *journal, const sv_version *version, const char *text)
{
    SV_AUTO(sv_buf) read = {0};
    assert_int_equal(version->mode != 0, text != NULL);
    if (!text)
        return;
    assert_int_equal(sv_version_read(journal, version, &read), 0);
    assert_string_equal(read.data, text);
}

static void assert_change(const session *self, const char *path, const char *base, const char *now)
{
    sv_change change;
    sv_changes_find(self->journal, path, &change);
    assert_version(self->journal, &change.base, base);
    assert_version(self->journal, &change.now, now);
}

static uint64_t size_of(const char *path)
{
    struct stat st;
    assert_int_equal(sv_path_stat(scratch, path, &st), 0);
    return (uint64_t)st.st_size;
}

static void flip(const char *path, uint64_t offset)
{
    SV_AUTO_CLOSE int fd = sv_path_open(scratch, path, O_RDWR, 0);
    unsigned char byte = 0;
    assert_int_equal(sv_fd_read_at(fd, &byte, 1, offset), 1);
    byte ^= 0x20;
    assert_int_equal(sv_fd_write_at(fd, &byte, 1, offset), 0);
}

static void cut(const char *path, uint64_t size)
{
    SV_AUTO_CLOSE int fd = sv_path_open(scratch, path, O_RDWR, 0);
    assert_int_equal(ftruncate(fd, (off_t)size), 0);
}

/* Leaves a, synced, and then b and c. Returns where b's record starts. */
static uint64_t write_three_and_crash(void)
{
    SV_AUTO(session) self = {0};
    session_open(&self);
    put(&self, "a", "AAAA");
    assert_int_equal(sv_journal_sync(self.journal), 0);
    uint64_t start = size_of("j/records");
    put(&self, "b", "BBBB");
    put(&self, "c", "CCCC");
    return start;
}

static void assert_only_a_survives(void)
{
    SV_AUTO(session) self = {0};
    sv_audit_summary summary;
    session_open(&self);
    assert_change(&self, "a", NULL, "AAAA");
    assert_change(&self, "b", NULL, NULL);
    assert_change(&self, "c", NULL, NULL);
    put(&self, "d", "DDDD");
    assert_int_equal(sv_journal_finish(self.journal, &err), 0);
    assert_int_equal(sv_audit_verify(scratch, "j", &summary, &err), 0);
    assert_int_equal(summary.sealed, summary.records);
}

static void a_torn_record_after_the_marker_ends_the_journal(SV_UNUSED void **state)
{
    flip("j/records", write_three_and_crash() + 10);
    assert_only_a_survives();
}

static void lost_data_after_the_marker_ends_the_journal(SV_UNUSED void **state)
{
    write_three_and_crash();
    cut("j/objects/1", 6);
    assert_only_a_survives();
}

static void damage_before_the_marker_is_reported_and_kept(SV_UNUSED void **state)
{
    uint64_t start = write_three_and_crash();
    uint64_t size = size_of("j/records");
    /* Every byte up to the marker, which takes under 40. */
    for (uint64_t at = 0; at < start - 40; at++) {
        SV_AUTO_JOURNAL sv_journal *journal = NULL;
        flip("j/records", at);
        assert_int_equal(sv_journal_open(scratch, "j", &journal, &err), -1);
        assert_int_equal(err.status, SV_EXIT_NO);
        assert_int_equal(size_of("j/records"), size);
        flip("j/records", at);
    }
}

static void write_sealed(void)
{
    SV_AUTO(session) self = {0};
    write_three_and_crash();
    session_open(&self);
    assert_int_equal(sv_journal_finish(self.journal, &err), 0);
}

static void verify_notices_every_changed_byte(SV_UNUSED void **state)
{
    static const char *const files[] = {"j/records", "j/objects/1", "j/chain", "j/seal"};
    sv_audit_summary summary;
    write_sealed();
    for (size_t i = 0; i < SV_COUNT(files); i++) {
        for (uint64_t at = 0; at < size_of(files[i]); at++) {
            flip(files[i], at);
            if (sv_audit_verify(scratch, "j", &summary, &err) == 0 || err.status != SV_EXIT_NO)
                fail_msg("byte %d of %s", (int)at, files[i]);
            flip(files[i], at);
        }
    }
    assert_int_equal(sv_audit_verify(scratch, "j", &summary, &err), 0);
}

/* Writes the records again with valid checksums, after `alter` has had each. */
static void forge(void (*alter)(sv_record *record, sv_buf *out))
{
    SV_AUTO_CLOSE int fd = sv_path_open(scratch, "j/records", O_RDWR, 0);
    SV_AUTO(sv_reader) reader = {.fd = fd, .position = SV_POSITION_START};
    SV_AUTO(sv_buf) out = {0};
    sv_record record;
    while (sv_reader_next(&reader, &record) > 0)
        alter(&record, &out);
    cut("j/records", SV_RECORDS_HEADER_SIZE);
    assert_int_equal(sv_fd_write_at(fd, out.data, out.size, SV_RECORDS_HEADER_SIZE), 0);
}

static void rename_b(sv_record *record, sv_buf *out)
{
    record->name = record->seq == 4 ? "x" : record->name;
    sv_record_encode(record, out);
}

static void drop_last(sv_record *record, sv_buf *out)
{
    if (record->seq < 5)
        sv_record_encode(record, out);
}

static void add_one(sv_record *record, sv_buf *out)
{
    sv_record_encode(record, out);
    if (record->seq == 5)
        sv_record_encode(&(sv_record){.seq = 6, .op = SV_OP_VERDICT, .text = "{}"}, out);
}

static void verify_names_a_forged_record(SV_UNUSED void **state)
{
    static const struct {
        void (*alter)(sv_record *record, sv_buf *out);
        uint64_t bad;
    } cases[] = {{rename_b, 4}, {drop_last, 5}, {add_one, 6}};
    for (size_t i = 0; i < SV_COUNT(cases); i++) {
        sv_audit_summary summary;
        assert_int_equal(sv_dir_remove(scratch, "j"), 0);
        write_sealed();
        forge(cases[i].alter);
        assert_int_equal(sv_audit_verify(scratch, "j", &summary, &err), -1);
        assert_int_equal(summary.bad_seq, cases[i].bad);
    }
}

static void a_prune_record_cannot_excuse_a_live_file(SV_UNUSED void **state)
{
    SV_AUTO(session) self = {0};
    sv_audit_summary summary;
    write_sealed();
    session_open(&self);
    assert_int_equal(
        sv_journal_append(self.journal, &(sv_record){.op = SV_OP_PRUNE, .text = "1:0:4"}), 0);
    flip("j/objects/1", 0);
    assert_int_equal(sv_audit_verify(scratch, "j", &summary, &err), -1);
}

static void records_that_do_not_fit_are_refused(SV_UNUSED void **state)
{
    SV_AUTO(session) self = {0};
    session_open(&self);
    put(&self, "d/e/f", "x");
    uint64_t inner = sv_tree_place(self.overlay.tree, "d/e").node->id;
    uint64_t file = sv_tree_place(self.overlay.tree, "d/e/f").node->id;
    sv_record bad[] = {
        {.op = SV_OP_CREATE, .parent = SV_NODE_ROOT, .name = "..", .mode = S_IFREG},
        {.op = SV_OP_CREATE, .parent = SV_NODE_ROOT, .name = "a/b", .mode = S_IFREG},
        {.op = SV_OP_CREATE, .parent = file, .name = "a", .mode = S_IFREG},
        {.op = SV_OP_SYMLINK, .parent = SV_NODE_ROOT, .name = "a", .mode = S_IFLNK},
        {.op = SV_OP_RENAME,
         .parent = SV_NODE_ROOT,
         .name = "d",
         .to_parent = inner,
         .to_name = "x"},
        {.op = SV_OP_LINK, .parent = SV_NODE_ROOT, .name = "a", .node = inner},
        {.op = SV_OP_RMDIR, .parent = SV_NODE_ROOT, .name = "d"},
        {.op = SV_OP_TRUNCATE, .node = file, .size = UINT64_MAX},
        {.op = SV_OP_RELEASE, .path = "../x"},
        {.op = 31},
    };
    for (size_t i = 0; i < SV_COUNT(bad); i++)
        if (sv_journal_append(self.journal, &bad[i]) == 0)
            fail_msg("record %zu was accepted", i);
}

static void settle_twice(session *self, const char *path, uint64_t seq)
{
    for (int i = 0; i < 2; i++)
        edit(self, (sv_edit){.kind = SV_EDIT_SETTLE, .path = path, .seq = seq});
}

static void settling_keeps_what_was_written_after_the_cut(SV_UNUSED void **state)
{
    SV_AUTO(session) self = {0};
    scratch_write("real/same", "old");
    scratch_write("real/rewritten", "old");
    scratch_write("real/restored", "old");
    session_open(&self);
    put(&self, "same", "cut");
    put(&self, "rewritten", "cut");
    put(&self, "removed", "cut");
    put(&self, "restored", NULL);
    uint64_t seq = sv_journal_seq(self.journal);
    put(&self, "rewritten", "later");
    put(&self, "removed", NULL);
    put(&self, "restored", "later");

    static const char *const paths[] = {"same", "rewritten", "removed", "restored"};
    for (size_t i = 0; i < SV_COUNT(paths); i++)
        settle_twice(&self, paths[i], seq);
    assert_change(&self, "same", NULL, NULL);
    assert_change(&self, "rewritten", "cut", "later");
    assert_change(&self, "removed", "cut", NULL);
    assert_change(&self, "restored", NULL, "later");
}

static void a_scrubbed_journal_keeps_no_old_contents(SV_UNUSED void **state)
{
    SV_AUTO(session) self = {0};
    SV_AUTO(sv_buf) object = {0};
    session_open(&self);
    put(&self, "login", "old-token");
    put(&self, "login", "new-token");
    assert_int_equal(sv_journal_finish_scrubbed(self.journal, &err), 0);
    session_free(&self);
    assert_int_equal(sv_file_read(scratch, "j/objects/1", 100, &object), 0);
    assert_null(memmem(object.data, object.size, "old-token", 9));
    session_open(&self);
    assert_change(&self, "login", NULL, "new-token");
}

static void a_pin_that_empties_a_file_is_a_change_by_itself(SV_UNUSED void **state)
{
    SV_AUTO(session) self = {0};
    sv_node *node;
    sv_change change;
    scratch_write("real/node_modules/f", "not kept");
    session_open(&self);
    assert_int_equal(sv_overlay_pin(&self.overlay, "node_modules/f", SV_PIN_FOR_TRUNCATION, &node),
                     0);
    assert_true(sv_changes_find(self.journal, "node_modules/f", &change));
    assert_true(change.seq && change.base.size == 8 && change.now.size == 0);
}

static bool refused(int result)
{
    return result < 0 && (errno == EPERM || errno == EACCES);
}

static bool is_confined(void)
{
    int writable = sv_path_open(scratch, "own", O_PATH, 0);
    int file = openat(scratch, "real/file", O_RDONLY);
    return sv_confine_server(writable, &err) == 0 &&
           openat(scratch, "own/new", O_WRONLY | O_CREAT, 0600) >= 0 &&
           refused(openat(scratch, "real/file", O_WRONLY)) &&
           refused(openat(scratch, "real/new", O_WRONLY | O_CREAT, 0600)) &&
           refused(unlinkat(scratch, "real/file", 0)) &&
           refused(renameat(scratch, "own/new", scratch, "real/file")) &&
           refused(fchmod(file, 0)) && refused(futimens(file, NULL)) &&
           refused(fchown(file, getuid(), getgid()));
}

static void the_server_cannot_change_the_real_tree(SV_UNUSED void **state)
{
    scratch_write("real/file", "x");
    scratch_write("own/file", "x");
    pid_t child = fork();
    if (child == 0)
        _exit(!is_confined());
    assert_int_equal(sv_process_wait(child), 0);
}

static void make_real(const char *path, const char *text)
{
    assert_int_equal(sv_file_replace(scratch, path, text, strlen(text), 0644, SV_FILE_ATOMIC), 0);
}

static void a_put_replaces_what_both_sides_made(SV_UNUSED void **state)
{
    SV_AUTO(session) self = {0};
    session_open(&self);
    put(&self, "file", "agent");
    put(&self, "parent", "agent");
    make_real("real/file", "person");
    make_real("real/parent", "person");
    put(&self, "file", "new");
    put(&self, "parent/inner", "new");
    assert_change(&self, "file", "person", "new");
    assert_change(&self, "parent/inner", NULL, "new");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SCRATCH_TEST(a_torn_record_after_the_marker_ends_the_journal),
        SCRATCH_TEST(lost_data_after_the_marker_ends_the_journal),
        SCRATCH_TEST(damage_before_the_marker_is_reported_and_kept),
        SCRATCH_TEST(verify_notices_every_changed_byte),
        SCRATCH_TEST(verify_names_a_forged_record),
        SCRATCH_TEST(a_prune_record_cannot_excuse_a_live_file),
        SCRATCH_TEST(records_that_do_not_fit_are_refused),
        SCRATCH_TEST(settling_keeps_what_was_written_after_the_cut),
        SCRATCH_TEST(a_put_replaces_what_both_sides_made),
        SCRATCH_TEST(a_scrubbed_journal_keeps_no_old_contents),
        SCRATCH_TEST(a_pin_that_empties_a_file_is_a_change_by_itself),
        SCRATCH_TEST(the_server_cannot_change_the_real_tree),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
