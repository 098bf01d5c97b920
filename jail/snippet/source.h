/* Text as people save it. */
#pragma once

#include "lib/buf.h"

/* Appends it as UTF-8, with LF ending each line and no byte-order mark. It may be UTF-8, or UTF-16
 * or UTF-32 with a mark. Anything else is SV_EXIT_USAGE, as "NAME:LINE: cause". */
int sv_source_decode(const char *name, const char *data, size_t size, sv_buf *out, sv_error *err);
