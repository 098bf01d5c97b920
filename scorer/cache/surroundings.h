/* What decides a check's outcome though it is no part of the project: installed dependencies,
 * toolchains and the environment. Files count by what stat says of them, and none is read.
 */
#pragma once

#include "lib/buf.h"
#include "lib/hash.h"

typedef enum {
    /* Only dependency folders, and only down to their packages, which an installer replaces. */
    SV_SURROUNDINGS_GLANCE,
    /* Every file that stays behind, so that an edit by hand shows too. */
    SV_SURROUNDINGS_FULL,
} sv_surroundings_depth;

/* `beside` names the real tree's symlinks, and the directories that stay behind. Where there is too
 * much to look at, the hash is one that never comes again. */
sv_hash sv_surroundings_hash(int base, const sv_strings *beside, sv_surroundings_depth depth);
