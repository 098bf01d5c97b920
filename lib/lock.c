#include "lib/lock.h"

#include <errno.h>
#include <fcntl.h>

#include "lib/mem.h"
#include "lib/path.h"

int sv_lock_directory(int root, const char *path, int how)
{
    SV_AUTO_CLOSE int fd = sv_path_open(root, path, O_RDONLY | O_DIRECTORY, 0);
    if (fd < 0)
        return fd;
    while (flock(fd, how) < 0)
        if (errno != EINTR)
            return -errno;
    return sv_fd_steal(&fd);
}
