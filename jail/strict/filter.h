/* The strict jail's allow-list of system calls. */
#pragma once

#include "lib/error.h"

/* Binds this process and all that it starts. It must have no_new_privs, and a tracer that takes
 * seccomp events: each announces an mmap of anonymous shared memory. */
int sv_filter_load(sv_error *err);
