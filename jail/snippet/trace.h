/* Making a failure's report speak of the snippet's own lines. The text is the snippet's to choose,
 * so no verdict rests on it.
 */
#pragma once

#include "jail/snippet/launch.h"

bool sv_trace_mentions(const sv_buf *errors, sv_word_list signs);
/* Drops the runtime's noise and frames, and the scratch directory from the snippet's name. */
void sv_trace_tidy(const sv_snippet_language *language, sv_buf *errors);
/* Rewrites the errors of a run that failed by itself, and leaves any other's alone. Returns whether
 * it ran out of stack. */
bool sv_trace_explain(const sv_launcher *launcher, sv_strict_result *result);
