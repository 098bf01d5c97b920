/* What in a change's past should make its reviewer look twice. None of it moves the score. */
#pragma once

#include "gate/history/memo.h"
#include "gate/undo/holds.h"

/* The array that gate/history/history.h describes. `attempts` includes this submission. */
cJSON *sv_signals_make(const sv_candidate *candidate, const sv_memo *memo, size_t attempts);

/* Why the first of the candidate's paths that `set` holds is held, or NULL. */
const char *sv_signals_first_hold(const sv_candidate *candidate, const sv_hold_set *set);
