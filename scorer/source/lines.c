#include "scorer/source/lines.h"

#include <git2.h>
#include <string.h>

#include "lib/buf.h"
#include "lib/libgit2.h"

typedef struct {
    const sv_lines *before;
    const sv_lines *after;
    sv_line_diff *diff;
} comparison;

void sv_lines_split(const char *data, size_t size, sv_lines *lines)
{
    int number = 0;
    for (size_t at = 0; data && at < size;) {
        const char *newline = memchr(data + at, '\n', size - at);
        size_t length = newline ? (size_t)(newline - data) - at : size - at;
        bool crlf = length && data[at + length - 1] == '\r';
        *SV_APPEND(lines->items, lines->count) = (sv_line){data + at, length - crlf, ++number};
        at += length + 1;
    }
}

bool sv_lines_touch(const sv_lines *lines, int first, int last)
{
    size_t low = 0;
    size_t high = lines->count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (lines->items[middle].number < first)
            low = middle + 1;
        else
            high = middle;
    }
    return low < lines->count && lines->items[low].number <= last;
}

sv_line sv_line_trim(sv_line line)
{
    while (line.size && (line.text[0] == ' ' || line.text[0] == '\t')) {
        line.text++;
        line.size--;
    }
    while (line.size && (line.text[line.size - 1] == ' ' || line.text[line.size - 1] == '\t'))
        line.size--;
    return line;
}

void sv_lines_free(sv_lines *lines)
{
    free(lines->items);
    *lines = (sv_lines){0};
}

static void join(const sv_lines *lines, sv_buf *out)
{
    for (size_t i = 0; i < lines->count; i++) {
        sv_buf_add(out, lines->items[i].text, lines->items[i].size);
        sv_buf_add_char(out, '\n');
    }
}

static void copy_range(const sv_lines *from, size_t first, size_t count, sv_lines *to)
{
    for (size_t i = first; i < first + count && i < from->count; i++)
        *SV_APPEND(to->items, to->count) = from->items[i];
}

static int on_hunk(SV_UNUSED const git_diff_delta *delta, const git_diff_hunk *hunk, void *payload)
{
    comparison *c = payload;
    copy_range(c->before, (size_t)hunk->old_start - 1, (size_t)hunk->old_lines, &c->diff->removed);
    copy_range(c->after, (size_t)hunk->new_start - 1, (size_t)hunk->new_lines, &c->diff->added);
    return 0;
}

static bool compare(comparison *c)
{
    (void)sv_libgit2_start();

    SV_AUTO(sv_buf) old = {0};
    SV_AUTO(sv_buf) new = {0};
    join(c->before, &old);
    join(c->after, &new);
    git_diff_options options = {.version = GIT_DIFF_OPTIONS_VERSION,
                                .flags = GIT_DIFF_FORCE_TEXT | GIT_DIFF_INDENT_HEURISTIC};
    return git_diff_buffers(old.data, old.size, NULL, new.data, new.size, NULL, &options, NULL,
                            NULL, on_hunk, NULL, c) == 0;
}

static bool same_line(const sv_line *a, const sv_line *b)
{
    return a->size == b->size && memcmp(a->text, b->text, a->size) == 0;
}

/* Loading libgit2 costs more than reading a whole change. It is not needed where one line is
 * replaced, or lines come or go in one place and could not be said to do so in another. */
static bool compare_plainly(const comparison *c)
{
    const sv_lines *old = c->before;
    const sv_lines *new = c->after;
    size_t shorter = SV_MIN(old->count, new->count);
    size_t head = 0;
    size_t tail = 0;
    while (head < shorter && same_line(&old->items[head], &new->items[head]))
        head++;
    while (tail < shorter &&
           same_line(&old->items[old->count - 1 - tail], &new->items[new->count - 1 - tail]))
        tail++;
    if (head + tail + (old->count == new->count) != shorter)
        return false;
    copy_range(old, head, old->count - head - tail, &c->diff->removed);
    copy_range(new, head, new->count - head - tail, &c->diff->added);
    return true;
}

void sv_line_diff_compute(const char *before, size_t before_size, const char *after,
                          size_t after_size, sv_line_diff *diff)
{
    SV_AUTO(sv_lines) old = {0};
    SV_AUTO(sv_lines) new = {0};
    sv_lines_split(before, before_size, &old);
    sv_lines_split(after, after_size, &new);
    comparison both = {&old, &new, diff};
    if (old.count && new.count && (compare_plainly(&both) || compare(&both)))
        return;
    sv_line_diff_free(diff);
    copy_range(&old, 0, old.count, &diff->removed);
    copy_range(&new, 0, new.count, &diff->added);
}

void sv_line_diff_free(sv_line_diff *diff)
{
    sv_lines_free(&diff->added);
    sv_lines_free(&diff->removed);
}
