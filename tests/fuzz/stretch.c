/* Usage: stretch TARGET KIB COUNT SEED...
 *
 * Looks for time that grows faster than the input, which libFuzzer's short inputs never show. In
 * each seed, COUNT slices in turn are repeated to fill KIB, and then a quarter of that. An input
 * that takes over ten times as long as its quarter is kept as slow-TARGET-N.
 */
#include <time.h>

#include "lib/table.h"
#include "tests/fuzz/fuzz.h"

#define WORTH_NOTICE 0.05 /* seconds */
#define WORST_RATIO 10

typedef struct {
    const sv_buf *seed;
    size_t start;
    size_t size;
} slice;

/* By turns a few bytes, a few words, or whole lines. */
static slice choose(const sv_buf *seed, uint64_t number)
{
    static const size_t longest[] = {2, 12, 120};
    uint64_t chance = sv_table_hash_number(number + 1);
    size_t kind = number % SV_COUNT(longest);
    size_t start = chance % seed->size;
    size_t end = SV_MIN(start + 1 + (chance >> 32) % longest[kind], seed->size);
    while (kind == 2 && start && seed->data[start - 1] != '\n')
        start--;
    while (kind == 2 && end < seed->size && seed->data[end - 1] != '\n')
        end++;
    return (slice){seed, start, end - start};
}

static double time_stretched(const fuzz_target *target, slice part, size_t size, sv_buf *input)
{
    const char *data = part.seed->data;
    sv_buf_add(input, data, part.start);
    while (input->size < size)
        sv_buf_add(input, data + part.start, part.size);
    sv_buf_add(input, data + part.start, part.seed->size - part.start);
    clock_t started = clock();
    fuzz_target_run(target, input->data, input->size);
    return (double)(clock() - started) / CLOCKS_PER_SEC;
}

static bool is_slow(const fuzz_target *target, slice part, size_t size, int number)
{
    SV_AUTO(sv_buf) input = {0};
    SV_AUTO(sv_buf) quarter = {0};
    double seconds = time_stretched(target, part, size, &input);
    if (seconds < WORTH_NOTICE ||
        seconds < WORST_RATIO * time_stretched(target, part, size / 4, &quarter))
        return false;
    SV_AUTO_FREE char *name = sv_format("slow-%s-%d", target->name, number);
    SV_AUTO_CLOSE int here = open(".", O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    SV_AUTO(sv_buf) shown = {0};
    put_part(here, name, &input);
    sv_text_escape(&shown, part.seed->data + part.start, SV_MIN(part.size, 60), SV_TEXT_ONE_LINE);
    printf("%s: %.2f s, repeating '%s'\n", name, seconds, sv_buf_text(&shown));
    (void)fflush(stdout);
    return true;
}

int main(int argc, char **argv)
{
    const fuzz_target *target = argc > 4 ? fuzz_target_find(argv[1]) : NULL;
    require(target, "the arguments are TARGET KIB COUNT SEED...");
    size_t size = strtoul(argv[2], NULL, 10) << 10;
    int slow = 0;
    for (int i = 4; i < argc; i++) {
        SV_AUTO(sv_buf) seed = {0};
        SV_AUTO_CLOSE int fd = open(argv[i], O_RDONLY | O_CLOEXEC);
        require(sv_fd_read_all(fd, SIZE_MAX, &seed) == 0, "the seed is read");
        for (uint64_t n = strtoul(argv[3], NULL, 10); seed.size && n-- > 0;)
            slow += is_slow(target, choose(&seed, n), size, slow + 1);
    }
    return slow > 0;
}
