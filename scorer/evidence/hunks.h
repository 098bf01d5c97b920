/* A change to a text as its separate edits, and what kind of edit each is. */
#pragma once

#include "lib/buf.h"
#include "scorer/source/language.h"

/* Whole lines, with their line ends. */
typedef struct {
    const char *text;
    size_t size;
    int line; /* the first; when there are none, the one that follows */
    int lines;
} sv_stretch;

typedef struct {
    sv_stretch removed;
    sv_stretch added;
} sv_hunk;

typedef struct {
    sv_hunk *items; /* in the order of the text */
    size_t count;
} sv_hunks;

/* Fills *hunks, which starts as {0} and borrows from both versions. */
void sv_hunks_find(const char *before, const char *after, sv_hunks *hunks);
/* Drops those that lie in comments, which a few lines from the middle of one do not show. The texts
 * are those that the hunks were found in. */
void sv_hunks_keep_code(sv_hunks *hunks, const sv_language *language, const char *before,
                        const char *after);
void sv_hunks_free(sv_hunks *hunks);

/* A copy of `before` with those edits already made that only lay the same code out anew. */
char *sv_hunks_adopt_layout(const sv_language *language, const char *before, const char *after);

/* Whether the edit has the shape of a mutation: another operator or constant, an operand more or
 * less, two operands swapped. Unlike a refactoring, it is made to change what the code does. With
 * `before`, an operand with a name that it lacks is new code instead. */
bool sv_hunk_is_tweak(const sv_hunk *hunk, const sv_language *language, const char *before);
/* Whether both make one edit, to equal lines or to the arguments of one function. */
bool sv_hunks_alike(const sv_hunk *a, const sv_hunk *b, const sv_language *language);
/* Appends `after` without the edit at `index` and the later ones that are alike. The hunks point
 * into `found_in`, which is `after` or a copy of it with parts blanked. */
void sv_hunks_revert(const sv_hunks *hunks, size_t index, const sv_language *language,
                     const char *found_in, const char *after, sv_buf *out);
/* The line where statements were taken out, with nothing put in nearby and without their turning
 * up again, in `moved_to` or reworded in another hunk; or 0. There is nothing to mutate there. */
int sv_hunks_bare_removal(const sv_hunks *hunks, const sv_language *language, const char *moved_to);
