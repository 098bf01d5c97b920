/* What is remembered of a change, so that it is recognised under another path, layout or intent.
 *
 * Each line that it added or removed leaves a mark: a 48-bit hash of the line without its white
 * space, whose lowest bit says "added". Flipping that bit gives the marks of its reversal.
 */
#pragma once

#include "lib/buf.h"
#include "scorer/source/lines.h"

/* Starts as {0}. Once settled it ascends, so its first items are a fair sample of it. */
typedef struct {
    uint64_t *items;
    size_t count;
} sv_marks;

uint64_t sv_mark_of(const void *data, size_t size, bool added);
void sv_marks_add(sv_marks *set, uint64_t mark);
/* Marks the lines that have more than brackets. Returns how many bytes went into the marks. */
size_t sv_marks_add_lines(sv_marks *set, const sv_lines *lines, bool added);
/* Sorts, and cancels each removal against an addition: that line only moved. */
void sv_marks_settle(sv_marks *set);
void sv_marks_free(sv_marks *set);

/* A sample is the first `limit` marks of a settled set, as text. */
char *sv_sample_take(const sv_marks *set, size_t limit);
size_t sv_sample_count(const char *sample);
/* The percentage of the sample that is in a settled set, rounded up. */
int sv_sample_share(const char *sample, const sv_marks *set, bool reversed);

/* Starts as {0}. The lists have a newline after each name, and stop at a few dozen. */
typedef struct {
    sv_marks lines;
    sv_marks path_marks; /* of all the paths */
    size_t bytes;        /* that went into the lines' marks */
    sv_buf paths;
    sv_buf symbols; /* whose definitions it adds, removes or alters */
} sv_imprint;

void sv_imprint_add(sv_imprint *imprint, const char *path, const sv_line_diff *diff);
void sv_imprint_settle(sv_imprint *imprint);
void sv_imprint_free(sv_imprint *imprint);

/* How many names of one such list are in another. */
size_t sv_names_shared(const char *names, const char *others);
