#include <time.h>

#include "tests/unit/scratch.h"

#include "lib/text.h"
#include "scorer/cache/store.h"

#define ENTRY_SIZE (100U << 10)

static sv_hash key_of(int number)
{
    return sv_hash_bytes(&number, sizeof number);
}

static char *path_of(int number)
{
    sv_hash key = key_of(number);
    return sv_path_join(SV_STORE_DIRECTORY, sv_hash_format(&key).text);
}

static void put(int number, size_t size, time_t age)
{
    SV_AUTO(sv_buf) data = {0};
    memset(sv_buf_reserve(&data, size), number, size);
    sv_buf_resize(&data, size);
    sv_hash key = key_of(number);
    sv_store_put(scratch, &key, &data);
    SV_AUTO_FREE char *path = path_of(number);
    struct timespec then = {.tv_sec = time(NULL) - age};
    utimensat(scratch, path, (struct timespec[]){then, then}, 0);
}

static bool has(int number)
{
    SV_AUTO(sv_buf) data = {0};
    sv_hash key = key_of(number);
    return sv_store_get(scratch, &key, &data);
}

static void the_oldest_go_first(SV_UNUSED void **state)
{
    for (int i = 1; i <= 4; i++)
        put(i, ENTRY_SIZE, i);
    put(5, ENTRY_SIZE, SV_STORE_LIFETIME_SECONDS + 1);
    assert_int_equal(sv_store_trim(scratch, SV_STORE_BUDGET), ENTRY_SIZE + SV_HASH_SIZE);
    sv_store_trim(scratch, 5 * ENTRY_SIZE / 2);
    for (int i = 1; i <= 5; i++)
        assert_int_equal(has(i), i <= 2);
}

static void a_huge_entry_is_not_kept(SV_UNUSED void **state)
{
    put(1, SV_STORE_MAX_ENTRY, 0);
    put(2, SV_STORE_MAX_ENTRY + 1, 0);
    assert_true(has(1));
    assert_int_equal(sv_store_trim(scratch, 0), SV_STORE_MAX_ENTRY + SV_HASH_SIZE);
}

static void an_entry_answers_only_to_its_own_key(SV_UNUSED void **state)
{
    put(1, ENTRY_SIZE, 0);
    SV_AUTO_FREE char *from = path_of(1);
    SV_AUTO_FREE char *to = path_of(2);
    assert_int_equal(linkat(scratch, from, scratch, to, 0), 0);
    assert_true(has(1));
    assert_false(has(2));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SCRATCH_TEST(the_oldest_go_first),
        SCRATCH_TEST(a_huge_entry_is_not_kept),
        SCRATCH_TEST(an_entry_answers_only_to_its_own_key),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
