/* The user's own configuration, $XDG_CONFIG_HOME/sentvibe/config.json, and paths as they write
 * them. Unlike a project's, these may run through symlinks. */
#pragma once

#include "lib/hook.h"

typedef struct {
    sv_strings paths; /* absolute, with ~ expanded; they need not exist */
    char *origin;     /* FILE:LINE: "KEY", for messages; NULL if the key is absent */
} sv_user_paths;

typedef struct {
    sv_user_paths allow_write;
    sv_user_paths allow_read;
    sv_hook reviewer;
    sv_hook on_verdict;
} sv_user_config;

/* As sv_config_load. */
int sv_user_config_load(sv_user_config *config, sv_error *err);
void sv_user_config_free(sv_user_config *config);

/* $HOME, else the account's, else NULL. It lasts until the next look-up of an account. */
const char *sv_user_home(void);

/* The caller frees what these return. */

/* The login name of this process, or "uid N". */
char *sv_user_name(void);
/* A file under $XDG_CONFIG_HOME, and our own there. NULL if there is no home to hold it. */
char *sv_user_config_file(const char *name);
char *sv_user_config_path(void);
/* Replaces a leading "~" or "~/". NULL if the result would not be absolute. */
char *sv_user_expand(const char *typed);
/* As realpath, for an absolute path whose last names may be missing. NULL if one of those is "..".
 */
char *sv_user_resolve(const char *path);
/* The same for a relative path too, and ".." after a missing name takes that name away. */
char *sv_user_resolve_loosely(const char *path);
