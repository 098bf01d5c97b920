/* Long output through $PAGER, or else less. */
#pragma once

#include "cli/output.h"

/* It should stop early once ferror(out) says that the reader has left. */
typedef int (*sv_pager_printer)(FILE *out, void *context, sv_error *err);

/* The rows that can be printed on `out` without a pager; SIZE_MAX if none is to be used. */
size_t sv_pager_room(FILE *out);
/* Pages what `print` prints, escaped and coloured as for the terminal that `out` is. If the pager
 * fails, it is printed again without one. Ctrl-C ends this process once the pager has left. */
int sv_pager_show(FILE *out, sv_pager_printer print, void *context, sv_error *err);
