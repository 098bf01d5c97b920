/* The FUSE device, which both a jail and a plain mount need. */
#pragma once

#include "lib/error.h"

/* Returns a descriptor of /dev/fuse, or -1 with the remedy for this machine. */
int sv_device_open_fuse(sv_error *err);
