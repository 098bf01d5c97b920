/* A sparse file of any size costs nothing to make, so whatever reads every byte of one has a limit.
 * docs/limits.md has them for users.
 */
#pragma once

#include <stdint.h>

#define SV_GIB ((uint64_t)1 << 30)

/* Held in memory, for a patch or to be shown. git applies no larger patch. */
#define SV_SIZE_MAX_LOADED (1 * SV_GIB)
/* Hashed, which every look at a pending change does. */
#define SV_SIZE_MAX_HASHED (16 * SV_GIB)
/* Copied into the journal, once. */
#define SV_SIZE_MAX_COPIED (256 * SV_GIB)
