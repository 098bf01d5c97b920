/* The trials of all that lies outside the jail's walls. Each is an sv_attempt. */
#pragma once

#include "lib/error.h"

/* host.c */
int sv_try_openat2(const char *dir, sv_error *err);
int sv_try_landlock(const char *dir, sv_error *err);
int sv_try_inotify(const char *dir, sv_error *err);
int sv_try_configuration(const char *dir, sv_error *err);
/* For these four, `dir` is on the state directory's filesystem. */
int sv_try_state(const char *dir, sv_error *err);
int sv_try_state_disk(const char *dir, sv_error *err);
int sv_try_state_space(const char *dir, sv_error *err);
int sv_try_exchange(const char *dir, sv_error *err);

/* tools.c */
int sv_try_fusermount(const char *dir, sv_error *err);
int sv_try_libgit2(const char *dir, sv_error *err);
int sv_try_libarchive(const char *dir, sv_error *err);
int sv_try_ctags(const char *dir, sv_error *err);

/* whole.c. The first leaves `dir` mounted if it is killed. */
int sv_try_mount(const char *dir, sv_error *err);
int sv_try_run(const char *dir, sv_error *err);
int sv_try_exec(const char *dir, sv_error *err);
int sv_try_runtimes(const char *dir, sv_error *err);

/* Says what a trial saw, and returns 0. */
#define SV_TRY_SAW(err, ...) (sv_error_set(err, SV_EXIT_YES, __VA_ARGS__), 0)
/* Says why the state directory is of no use, and returns -1. */
int sv_try_blame_state(const char *state, int errnum, sv_error *err);
