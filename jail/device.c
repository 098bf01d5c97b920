#include "jail/device.h"

#include <errno.h>
#include <fcntl.h>

int sv_device_open_fuse(sv_error *err)
{
    int fuse = open("/dev/fuse", O_RDWR | O_CLOEXEC);
    if (fuse >= 0)
        return fuse;
    sv_error_errno(err, errno, "cannot open /dev/fuse");
    if (err->errnum == EACCES)
        return sv_error_remedy(err, "install fuse3, or run `sudo chmod 666 /dev/fuse`");
    return sv_error_remedy(err, "run `sudo modprobe fuse`, or start the container with "
                                "`--device /dev/fuse`");
}
