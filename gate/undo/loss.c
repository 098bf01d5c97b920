#include "gate/undo/loss.h"

#include <ctype.h>

#include "lib/table.h"

#define MIN_WORDS 12

typedef struct {
    uint64_t *items; /* hashes, ascending */
    size_t count;
} words;

static void words_free(words *self)
{
    free(self->items);
}

static int compare_words(const void *a, const void *b)
{
    uint64_t x = *(const uint64_t *)a;
    uint64_t y = *(const uint64_t *)b;
    return (x > y) - (x < y);
}

/* A character of three bytes or more is a word by itself: such scripts may have no spaces. */
static void read_words(const sv_buf *text, words *out)
{
    uint64_t word = 0;
    for (size_t i = 0; i <= text->size; i++) {
        unsigned char c = i < text->size ? (unsigned char)text->data[i] : 0;
        bool letter = isalnum(c) || c >= 0x80;
        if (word && (!letter || c >= 0xe0)) {
            *SV_APPEND(out->items, out->count) = word;
            word = 0;
        }
        if (letter)
            word = sv_table_hash_number(word + c) | 1;
    }
    if (out->count)
        qsort(out->items, out->count, sizeof *out->items, compare_words);
}

/* Steps to the first word beyond `word`, and returns how often that one came. */
static size_t take(const words *list, size_t *at, uint64_t word)
{
    size_t count = 0;
    for (; *at < list->count && list->items[*at] <= word; ++*at)
        count += list->items[*at] == word;
    return count;
}

typedef struct {
    size_t all;
    size_t unkept;
    size_t lost; /* of those */
} tally;

static tally count_loss(const sv_buf *kept_text, const sv_buf *real_text, const sv_buf *after_text)
{
    SV_AUTO(words) kept = {0};
    SV_AUTO(words) real = {0};
    SV_AUTO(words) after = {0};
    read_words(kept_text, &kept);
    read_words(real_text, &real);
    read_words(after_text, &after);
    tally sum = {.all = real.count};
    for (size_t in_real = 0, in_kept = 0, in_after = 0; in_real < real.count;) {
        uint64_t word = real.items[in_real];
        size_t now = take(&real, &in_real, word);
        size_t safe = take(&kept, &in_kept, word);
        size_t later = take(&after, &in_after, word);
        sum.unkept += now - SV_MIN(now, safe);
        sum.lost += now - SV_MIN(now, SV_MAX(safe, later));
    }
    return sum;
}

static bool is_sizeable(tally sum)
{
    return sum.lost >= MIN_WORDS || 2 * sum.lost > sum.all;
}

bool sv_loss_is_grave(const sv_buf *kept, const sv_buf *real, const sv_buf *after)
{
    tally sum = count_loss(kept, real, after);
    /* A file that goes takes every uncommitted word along, however few. */
    return 2 * sum.lost > sum.unkept && (is_sizeable(sum) || !after->size);
}

bool sv_loss_is_possible(const sv_buf *real, const sv_buf *after)
{
    return is_sizeable(count_loss(&(sv_buf){0}, real, after));
}
