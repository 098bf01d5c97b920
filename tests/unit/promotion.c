/* The contract of gate/promotion/promotion.h. Crashes and races are in tests/promotion*.bats. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>
#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#include "gate/promotion/intent.h"
#include "lib/file.h"
#include "lib/path.h"

#define FILE_MODE (S_IFREG | 0644)
#define DIR_MODE (S_IFDIR | 0755)

static const char payload[] = "any\0bytes";
static char *directory;
static sv_project project;
static sv_promotion *promotion;
static sv_promotion_outcome outcome;
static sv_error err;
static size_t progress_done, progress_total;

static int set_up(SV_UNUSED void **state)
{
    const char *temporary = getenv("TMPDIR");
    umask(022);
    directory = sv_format("%s/sv-promotion.XXXXXX", temporary ? temporary : "/tmp");
    assert_non_null(mkdtemp(directory));
    assert_int_equal(chdir(directory), 0);
    assert_int_equal(sv_path_make_dirs(AT_FDCWD, "project/.sentvibe", 0755), 0);
    SV_AUTO_FREE char *state_root = sv_path_join(directory, "state");
    setenv("SENTVIBE_STATE_DIR", state_root, 1);
    assert_int_equal(sv_project_open("project", &project, &err), 0);
    return sv_promotion_open(&project, SV_PROMOTION_TRY, &promotion, &err);
}

static int tear_down(SV_UNUSED void **state)
{
    sv_promotion_outcome_free(&outcome);
    sv_promotion_free(&promotion);
    sv_project_free(&project);
    assert_int_equal(chdir(".."), 0);
    int result = sv_dir_remove(AT_FDCWD, sv_path_name(directory));
    free(directory);
    return result;
}

static int fill(SV_UNUSED void *context, const sv_plan_entry *entry, int fd)
{
    return entry->source ? sv_fd_write(fd, entry->source, strlen(entry->source)) : -ENODATA;
}

static void progress(SV_UNUSED void *context, size_t done, size_t total)
{
    assert_int_equal(done, progress_done + 1);
    progress_done = done;
    progress_total = total;
}

static int prepare(const sv_plan_entry *entries, size_t count)
{
    sv_plan plan = {entries, count, fill, progress, NULL, payload, sizeof payload};
    progress_done = 0;
    return sv_promotion_prepare(promotion, &plan, &err);
}

static sv_path_state put(const char *path, const char *text)
{
    struct stat st;
    assert_int_equal(sv_file_replace(project.fd, path, text, strlen(text), 0644, SV_FILE_ATOMIC),
                     0);
    assert_int_equal(sv_path_stat(project.fd, path, &st), 0);
    return sv_path_state_from_stat(&st);
}

static void assert_holds(int root, const char *path, const char *text)
{
    SV_AUTO(sv_buf) data = {0};
    assert_int_equal(sv_file_read(root, path, SIZE_MAX, &data), 0);
    assert_string_equal(sv_buf_text(&data), text);
}

static void assert_files(size_t count)
{
    SV_AUTO(sv_strings) names = {0};
    assert_int_equal(sv_dir_list(project.fd, "", &names), 0);
    assert_int_equal(names.count, count + 1); /* and .sentvibe */
}

static void an_outcome_stays_until_acknowledged(SV_UNUSED void **state)
{
    sv_plan_entry entry = {"f", put("f", "old"), FILE_MODE, .source = "new"};
    sv_hash hash = sv_hash_bytes("new", 3);
    assert_false(sv_promotion_pending(&project));
    assert_int_equal(prepare(&entry, 1), 0);
    assert_holds(project.fd, "f", "old");
    assert_int_equal(sv_promotion_commit(promotion, &outcome, &err), 0);
    assert_int_equal(progress_done, progress_total);
    assert_int_equal(prepare(&entry, 1), -1);
    SV_AUTO_FREE char *id = sv_strdup(outcome.id);

    for (int again = 0; again < 2; again++) {
        sv_promotion_free(&promotion);
        assert_true(sv_promotion_pending(&project));
        assert_int_equal(sv_promotion_open(&project, SV_PROMOTION_TRY, &promotion, &err), 0);
        assert_int_equal(sv_promotion_recover(promotion, &outcome, &err), 0);
        assert_int_equal(outcome.result, SV_PROMOTION_COMPLETED);
        assert_string_equal(outcome.id, id);
        assert_int_equal(outcome.payload.size, sizeof payload);
        assert_memory_equal(outcome.payload.data, payload, sizeof payload);
        assert_int_equal(outcome.landed_count, 1);
        assert_true(sv_hash_equal(&outcome.landed[0].state.hash, &hash));
    }
    assert_int_equal(sv_promotion_acknowledge(promotion, &err), 0);
    assert_false(sv_promotion_pending(&project));
    assert_int_equal(sv_promotion_recover(promotion, &outcome, &err), 0);
    assert_int_equal(outcome.result, SV_PROMOTION_NONE);
    assert_holds(project.fd, "f", "new");
}

static void the_lock_admits_one(SV_UNUSED void **state)
{
    SV_AUTO_PROMOTION sv_promotion *second = NULL;
    assert_int_equal(sv_promotion_open(&project, SV_PROMOTION_TRY, &second, &err), -1);
    assert_int_equal(err.errnum, EBUSY);
    sv_promotion_free(&promotion);
    assert_int_equal(sv_promotion_open(&project, SV_PROMOTION_TRY, &second, &err), 0);
}

static void freeing_aborts(SV_UNUSED void **state)
{
    assert_int_equal(prepare(&(sv_plan_entry){"f", .mode = FILE_MODE, .source = "new"}, 1), 0);
    sv_promotion_free(&promotion);
    assert_files(0);
    assert_false(sv_promotion_pending(&project));
}

static void every_conflict_is_named(SV_UNUSED void **state)
{
    sv_plan_entry entries[] = {
        {"a", put("a", "old"), .mode = 0},
        {"b", .mode = FILE_MODE, .source = "new"},
        {"c", put("c", "old"), .mode = 0},
        {"d", {FILE_MODE, true, sv_hash_bytes("old", 3), .size = 3}, .mode = 0},
    };
    put("a", "mine");
    put("b", "mine");
    put("d", "OLD");
    assert_int_equal(prepare(entries, SV_COUNT(entries)), -1);
    assert_int_equal(err.status, SV_EXIT_CONFLICT);
    assert_non_null(strstr(err.message, "a, b, d"));
    assert_int_equal(sv_promotion_conflicts(promotion)->count, 3);
    assert_files(4);
    assert_false(sv_promotion_pending(&project));
}

static void a_bad_plan_writes_nothing(SV_UNUSED void **state)
{
    static const sv_plan_entry seconds[] = {
        {"", .mode = DIR_MODE},
        {"z/../../out", .mode = DIR_MODE},
        {"/z", .mode = DIR_MODE},
        {"a", .mode = DIR_MODE},
        {"m", .mode = DIR_MODE},
        {"m/inside", .mode = DIR_MODE},
        {"z", .mode = S_IFIFO | 0644},
        {"z", .mode = S_IFLNK | 0777},
        {"z", .mode = FILE_MODE, .same_contents = true},
        {"z", .mode = FILE_MODE, .source = NULL},
    };
    for (size_t i = 0; i < SV_COUNT(seconds); i++) {
        sv_plan_entry entries[] = {{"m", .mode = FILE_MODE, .source = "new"}, seconds[i]};
        assert_int_equal(prepare(entries, 2), -1);
        assert_int_equal(err.status, SV_EXIT_FAILED);
        assert_files(0);
        assert_false(sv_promotion_pending(&project));
    }
}

static void promote(const sv_plan_entry *entries, size_t count)
{
    assert_int_equal(prepare(entries, count), 0);
    assert_int_equal(sv_promotion_commit(promotion, &outcome, &err), 0);
    assert_int_equal(sv_promotion_acknowledge(promotion, &err), 0);
}

static void reverse(const char *record)
{
    SV_AUTO(sv_intent) intent = {0};
    SV_AUTO(sv_buf) kept = {0};
    SV_AUTO(sv_strings) contents = {0};
    SV_AUTO_CLOSE int dir = sv_path_open(project.state_fd, record, O_PATH, 0);
    assert_int_equal(sv_intent_read(dir, "completed", &intent, &err), 0);
    assert_int_equal(sv_file_read(dir, "old", SIZE_MAX, &kept), 0);
    SV_AUTO_FREE sv_plan_entry *entries = sv_alloc(intent.count * sizeof *entries);
    for (size_t i = 0; i < intent.count; i++) {
        const sv_step *step = &intent.steps[i];
        char *old = sv_memdup(kept.data + step->kept_at, step->old.hashed ? step->old.size : 0);
        sv_strings_take(&contents, old);
        entries[i] = (sv_plan_entry){step->path, step->now, step->old.mode, old, .source = old};
    }
    promote(entries, intent.count);
}

static void history_reverses_into_a_plan(SV_UNUSED void **state)
{
    sv_plan_entry first[] = {
        {"a", put("a", "old a"), S_IFLNK | 0777, .target = "b"},
        {"b", put("b", "old b"), .mode = DIR_MODE},
        {"b/c", .mode = FILE_MODE, .source = "new c"},
        {"d", put("d", "old d"), .mode = 0},
    };
    promote(first, SV_COUNT(first));
    promote(&(sv_plan_entry){"b/c", outcome.landed[2].state, FILE_MODE, .source = "newer"}, 1);
    reverse("promotion/history/0000000002");
    assert_holds(project.fd, "b/c", "new c");
    reverse("promotion/history/0000000001");
    assert_holds(project.fd, "a", "old a");
    assert_holds(project.fd, "b", "old b");
    assert_holds(project.fd, "d", "old d");
    assert_files(3);
}

static void temporary_names_are_recognised(SV_UNUSED void **state)
{
    assert_true(sv_promotion_is_temporary(".sentvibe-0123456789abcdef-12"));
    assert_false(sv_promotion_is_temporary(".sentvibe"));
    assert_false(sv_promotion_is_temporary(".sentvibe-0123456789abcdef-"));
    assert_false(sv_promotion_is_temporary(".sentvibe-0123456789abcdef-1.c"));
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(an_outcome_stays_until_acknowledged),
        TEST(the_lock_admits_one),
        TEST(freeing_aborts),
        TEST(every_conflict_is_named),
        TEST(a_bad_plan_writes_nothing),
        TEST(history_reverses_into_a_plan),
        cmocka_unit_test(temporary_names_are_recognised),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
