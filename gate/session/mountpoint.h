/* Views in the caller's own mount namespace: attaching, finding and detaching them. */
#pragma once

#include "lib/mounts.h"

/* Mounts a view through libfuse, which asks fusermount3 for an ordinary user. Returns the
 * descriptor to serve. `options` are the user's, or NULL; an unknown one is SV_EXIT_USAGE. */
int sv_mountpoint_attach(const char *point, const char *source, const char *options, sv_error *err);
/* The options that it takes, from 0; NULL past the last. */
const char *sv_mountpoint_option_at(size_t index);

typedef enum {
    SV_DETACH_IF_IDLE, /* a busy mount is SV_EXIT_NO */
    SV_DETACH_NOW,
} sv_detach_mode;

int sv_mountpoint_detach(const char *point, sv_detach_mode mode, sv_error *err);

/* As realpath, but it also works on a mount whose server is gone. */
char *sv_mountpoint_resolve(const char *typed);
/* The view that shows at exactly this path, or NULL. */
const sv_mount *sv_mountpoint_find(const sv_mounts *mounts, const char *point);
/* Detaches a view whose server is gone. Returns 1 if it did, and 0 if the server lives. */
int sv_mountpoint_clear_stale(const char *point, sv_error *err);
