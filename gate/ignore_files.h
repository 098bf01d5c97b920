/* Files of ignore rules on which libgit2 would never return. Each is SV_EXIT_USAGE, and must be
 * looked for before libgit2 is asked about a path that the file rules. */
#pragma once

#include "gate/repository.h"

/* The .gitignore of one of the project's directories. */
int sv_ignore_files_check(const sv_project *project, const char *dir, sv_error *err);
/* The others: the user's, the repository's, and those between its top and the project. */
int sv_ignore_files_check_outer(const sv_project *project, git_repository *repository,
                                sv_error *err);
