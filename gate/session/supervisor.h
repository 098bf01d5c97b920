/* The process that stays with a mounted view. The server is confined and cannot unmount, so its
 * supervisor does. When the server is killed the mount is left in place, where every operation
 * fails: without it, an agent would carry on in the directory underneath.
 */
#pragma once

#include "gate/session/mount.h"

/* As sv_session_mount, at a point that has been resolved and checked. */
int sv_supervisor_run(const sv_sandbox *sandbox, const sv_config *config, const char *point,
                      const sv_mount_options *options, sv_error *err);
/* Has the sandbox's supervisor stop walking ahead, which keeps the mount busy. */
void sv_supervisor_quiet(const sv_sandbox *sandbox);
