/* Which paths are no part of the project: ignored ones, litter, and every .git.
 *
 * Rules and the list of tracked files come from the real tree alone, so a change cannot hide a
 * file by ignoring it. A project needs no repository for its .gitignore files to count.
 */
#pragma once

#include "journal/changes.h"
#include "lib/sandbox.h"

typedef enum {
    SV_STAYS_NOT,
    SV_STAYS_IGNORED,
    SV_STAYS_LITTER,
    SV_STAYS_GIT,
    SV_STAYS_SPECIAL,
} sv_stays;

typedef struct sv_ignore sv_ignore;

/* Reads nothing until it is first asked. The journal tells what new directories hold; it may be
 * NULL for the real tree alone. */
sv_ignore *sv_ignore_new(const sv_project *project, const sv_journal *journal);
void sv_ignore_free(sv_ignore *ignore);

/* Why a path of this type stays behind, by itself or through a directory above it. A tracked file
 * does not, nor does a directory that holds one. */
int sv_ignore_check(sv_ignore *ignore, const char *path, mode_t mode, sv_stays *why, sv_error *err);

/* Whether there is an index that libgit2 cannot read, so that any real file may be tracked. It
 * answers only once sv_ignore_check has given SV_STAYS_IGNORED or SV_STAYS_LITTER. */
bool sv_ignore_is_blind(const sv_ignore *ignore);

/* Whether a path is or lies in a .git, in any case, since a filesystem may fold it. */
bool sv_ignore_is_git(const char *path);
