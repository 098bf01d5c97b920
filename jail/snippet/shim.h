/* What a shim of pyenv, nodenv, goenv or asdf would start. Running one takes many times as long as
 * a snippet, and runs the manager's hooks outside any jail, so its files are read instead.
 */
#pragma once

#include "jail/snippet/language.h"

/* The program behind `path`; NULL if that is no shim, or leaves the choice to the rest of PATH.
 * A project can only choose among the manager's own installations. The caller frees it. */
char *sv_shim_resolve(const char *path, const sv_shim_names *managers);

/* What follows `key`, blanks and an optional "=" on the first line of a small file that starts so.
 * Any line but a comment starts with the key "". NULL if there is none. The caller frees it. */
char *sv_shim_read_setting(const char *directory, const char *name, const char *key);
