/* One path, three ways: its base, the view, and the real tree as it is now. */
#pragma once

#include "gate/candidate.h"

/* Fills in the sides of an entry that has its path and its change, or gives it a conflict. When
 * the sandbox has nothing to add to the real tree there, the sides are equal. */
int sv_merge_entry(const sv_candidate *candidate, sv_candidate_entry *entry, sv_error *err);

/* By type, permissions and contents. */
bool sv_side_equal(const sv_side *a, const sv_side *b);
