/* Trials of the kernel features that a jail is built from, one at a time.
 *
 * Each changes the calling process for good, and some return in a child of it, so call them in a
 * process that only reports the result and exits. `dir` is an empty directory to mount on.
 */
#pragma once

#include "lib/error.h"

int sv_probe_fuse_device(const char *dir, sv_error *err);
int sv_probe_user_namespace(const char *dir, sv_error *err);
int sv_probe_nested_namespace(const char *dir, sv_error *err);
int sv_probe_mount_namespace(const char *dir, sv_error *err);
int sv_probe_pid_namespace(const char *dir, sv_error *err);
int sv_probe_ipc_namespace(const char *dir, sv_error *err);
int sv_probe_network_namespace(const char *dir, sv_error *err);
int sv_probe_uts_namespace(const char *dir, sv_error *err);
int sv_probe_jailed_fuse(const char *dir, sv_error *err);
int sv_probe_mount_setattr(const char *dir, sv_error *err);
int sv_probe_proc(const char *dir, sv_error *err);
int sv_probe_pty(const char *dir, sv_error *err);
int sv_probe_seccomp(const char *dir, sv_error *err);
int sv_probe_socket_scope(const char *dir, sv_error *err);
int sv_probe_ptrace(const char *dir, sv_error *err);
