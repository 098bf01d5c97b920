/* One path, three ways: its base, the view, and the real tree as it is now. */
#pragma once

#include "gate/candidate.h"

/* No larger file is merged. */
#define SV_MERGE_MAX_FILE (64U << 20)

/* Fills in the sides of an entry that has its path and its change, or gives it a conflict. When
 * the sandbox has nothing to add to the real tree there, the sides are equal. */
int sv_merge_entry(const sv_candidate *candidate, sv_candidate_entry *entry, sv_error *err);
/* SV_EXIT_NO if either side of an entry was too large to merge or to hash. */
int sv_merge_check_sizes(const sv_candidate *candidate, sv_error *err);

/* Returns 1 with the result appended to out, or 0 if the two sides overlap. */
int sv_merge_texts(const char *path, const sv_buf *base, const sv_buf *ours, const sv_buf *theirs,
                   sv_buf *out, sv_error *err);

/* Says that a version of path cannot be read from the journal, and returns -1. */
int sv_merge_blame_journal(const char *path, int errnum, sv_error *err);

/* By type, permissions and contents. */
bool sv_side_equal(const sv_side *a, const sv_side *b);

/* What the real tree has at path now; mode 0 for nothing. Returns a negative errno on failure. */
int sv_merge_read_real(const sv_candidate *candidate, const char *path, sv_side *side);

/* Appends both sides of a conflict as one text with conflict markers, a deleted side counting as
 * empty. Appends nothing unless the conflict is between lines of text. */
int sv_merge_mark(const sv_candidate *candidate, const sv_candidate_entry *entry, sv_buf *out,
                  sv_error *err);
/* Sets *line to that of the first such marker that the entry would land with, or to 0. */
int sv_merge_find_marker(const sv_candidate *candidate, const sv_candidate_entry *entry, int *line,
                         sv_error *err);
