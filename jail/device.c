#include "jail/device.h"

#include <errno.h>
#include <fcntl.h>

#include "jail/obstacle.h"

int sv_device_open_fuse(sv_error *err)
{
    int fuse = open("/dev/fuse", O_RDWR | O_CLOEXEC);
    return fuse >= 0 ? fuse : sv_obstacle_explain_fuse(errno, err);
}
