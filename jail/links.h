/* Files that two trees share through hard links, as a project does with a package store. */
#pragma once

#include "lib/buf.h"

/* A file beneath one of `trees` that `directory` holds too, or NULL; the caller frees it. The trees
 * are walked only if `directory` holds some file with several names. */
char *sv_links_find_shared(const char *directory, const sv_strings *trees);
