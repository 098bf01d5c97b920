/* The lines that differ between two versions of a text. */
#pragma once

#include "lib/mem.h"

typedef struct {
    const char *text; /* into the version that has it; without LF or CRLF */
    size_t size;
    int number; /* in that version, from 1 */
} sv_line;

typedef struct {
    sv_line *items; /* ascending */
    size_t count;
} sv_lines;

typedef struct {
    sv_lines added;
    sv_lines removed;
} sv_line_diff;

/* Fills *diff, which starts as {0} and borrows from both versions. NULL is an empty version. A
 * line whose only change is between LF and CRLF is unchanged. If libgit2 fails, every line counts
 * as changed. */
void sv_line_diff_compute(const char *before, size_t before_size, const char *after,
                          size_t after_size, sv_line_diff *diff);
void sv_line_diff_free(sv_line_diff *diff);

/* Appends every line of data. */
void sv_lines_split(const char *data, size_t size, sv_lines *lines);
/* Whether the list has a line numbered from first to last. */
bool sv_lines_touch(const sv_lines *lines, int first, int last);
/* The line without white space at either end. */
sv_line sv_line_trim(sv_line line);
void sv_lines_free(sv_lines *lines);
