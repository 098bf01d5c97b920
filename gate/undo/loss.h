/* Whether a new version of a file edits a person's work or wipes it. The measure is words, in any
 * order, so that wrapping, indenting and sorting lose nothing. */
#pragma once

#include "lib/buf.h"

/* Whether `after` lacks most of the words that `real` has beyond `kept`, and those are a dozen or
 * more, or most of the file, or `after` is empty. */
bool sv_loss_is_grave(const sv_buf *kept, const sv_buf *real, const sv_buf *after);
/* False if that cannot be so, whatever is kept. */
bool sv_loss_is_possible(const sv_buf *real, const sv_buf *after);
