/* A sandbox's view at a mount point of the user's choice, outside any jail. */
#pragma once

#include "gate/watch/watch.h"
#include "lib/config.h"
#include "lib/sandbox.h"

typedef struct {
    const char *directory; /* as the user typed it */
    const char *options;   /* from -o, separated by commas; or NULL */
    bool foreground;
    const sv_watch_options *gate; /* of a gate that stands for as long as the mount; or NULL */
} sv_mount_options;

/* Mounts the view under a supervisor, which unmounts it on SIGTERM, SIGINT or SIGHUP. In the
 * background the supervisor is a daemon, and this returns when the view answers. In the foreground
 * the caller is the supervisor, and this returns when the view is gone. A bad mount point or
 * option is SV_EXIT_USAGE, and a sandbox in use SV_EXIT_NO. The caller must have a single thread.
 */
int sv_session_mount(const sv_sandbox *sandbox, const sv_config *config,
                     const sv_mount_options *options, sv_error *err);

/* Unmounts the view at `directory`, whichever sandbox it shows, or with a NULL directory the view
 * of `sandbox`; only then is `sandbox` needed. Returns once the journal is sealed and unlocked, and
 * the mount's own gate has ended. A busy mount, or none, is SV_EXIT_NO. A mount whose server was
 * killed is cleared. */
int sv_session_unmount(const sv_sandbox *sandbox, const char *directory, sv_error *err);

/* A mount's gate outlasts a killed server by a moment. Whoever is about to start another gate calls
 * this first, which ends such a one and waits for it. */
int sv_session_end_leftover_gate(const sv_sandbox *sandbox, sv_error *err);

/* Clears the mounts that a killed server of this sandbox left. Mount and run do so themselves. */
int sv_session_clear_stale(const sv_sandbox *sandbox, sv_error *err);
