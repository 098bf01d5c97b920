/* Telling an index that was only refreshed from one in which something was staged. */
#pragma once

#include "lib/buf.h"

/* Whether two index files list the same paths, modes, stages and contents. In doubt, they do not.
 * libgit2 would be slow to start, and reads neither a sparse index nor one in memory. */
bool sv_git_index_same(const sv_buf *a, const sv_buf *b);
