/* Taking from the view's server every means of changing the real tree. */
#pragma once

#include "lib/error.h"

/* From here on, the process can write files only beneath `writable`, where the kernel has Landlock.
 * On any kernel it cannot change a mode, owner, time or extended attribute, start a program, mount
 * or open a socket. Call it before starting threads. */
int sv_confine_server(int writable, sv_error *err);
