/* Environments for jailed commands, as lists of NAME=VALUE. */
#pragma once

#include "lib/buf.h"

#define SV_DEFAULT_PATH "/usr/local/bin:/usr/bin:/bin"

/* All of the caller's, with HOME, PWD and TMPDIR made true for the jail. */
void sv_environment_inherit(sv_strings *env, const char *home, const char *directory);
/* Of the caller's, only what says who they are and where their toolchains lie. */
void sv_environment_minimal(sv_strings *env, const char *home, const char *directory);
/* Puts a directory first on the PATH. */
void sv_environment_prefer(sv_strings *env, const char *directory);
/* Adds NAME=VALUE, in place of any earlier value. */
void sv_environment_put(sv_strings *env, const char *setting);
/* The value in a list that ends in NULL, or NULL. So is the list, if it is empty. */
const char *sv_environment_get(char *const *env, const char *name);
