/* What a project says about the tools that should read one of its files. Each looks in the
 * directories above `path`, nearest first, and the caller frees the result.
 */
#pragma once

#include "scorer/rules/study.h"

/* The installed TypeScript package, or NULL. Only the real tree's counts, on either side. */
char *sv_toolchain_find_typescript(const sv_study *study, const char *path, bool after);
/* The Python virtual environment, or NULL; likewise. */
char *sv_toolchain_find_venv(const sv_study *study, const char *path, bool after);
/* The Rust edition, as Cargo would work it out. Never NULL. */
char *sv_toolchain_find_edition(const sv_study *study, const char *path, bool after);
